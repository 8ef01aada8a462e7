"""Keeps the people in the database in step with a platform's accounts."""

import logging
from collections.abc import Set
from dataclasses import asdict, dataclass, replace

from scrubjay_bot.actions import validators
from scrubjay_bot.chat.gateway import Account, Gateway
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination
from scrubjay_storage import blockers, chat
from scrubjay_storage.database import Actor

log = logging.getLogger(__name__)

_MOST_LOOKUPS = 20


@dataclass(frozen=True)
class Roster:
    platform: str
    gateway: Gateway
    reader: Actor

    def observe(self, account: Account) -> int | None:
        named = replace(account, name=validators.handle(account.name))
        with self.reader.transaction() as tx:
            return chat.observe(tx, self.platform, asdict(named))

    def reread(self) -> None:
        # Read first, so that someone who joins during the listing is not taken to have left.
        with self.reader.transaction() as tx:
            missing = chat.accounts_inside(tx, self.platform)
        for account in self.gateway.directory():
            self.observe(account)
            missing.discard(account.id)
        for account_id in missing:
            self.observe(Account(account_id, "", "gone"))

    def person(self, account: str) -> int | None:
        """Whose the account is, by the platform's word now or, failing that, its last."""
        try:
            return self.observe(self.gateway.account(account))
        except DeliveryError as error:
            log.warning("Could not look up %s: %s", account, error)
            return self.known(account)

    def known(self, account: str) -> int | None:
        with self.reader.transaction() as tx:
            return chat.account_owner(tx, self.platform, account)

    def sync_groups(self) -> None:
        """A followed group whose members cannot be established has none until they can."""
        with self.reader.transaction() as tx:
            groups = chat.groups_followed(tx, self.platform)
        for kind, address in groups:
            if kind == "role":
                accounts = self.gateway.role_holders(address)
            else:
                audience = self.audience(Destination(address))
                accounts = audience.accounts if audience and not audience.public else None
            topic = f"follow:{self.platform}:{address}"
            with self.reader.transaction() as tx:
                chat.set_followers(tx, self.platform, kind, address, accounts or ())
                if accounts is None:
                    blockers.report_trouble(
                        tx,
                        topic,
                        f"A scope follows the {self.platform} {kind} {address}, but it is public "
                        "or its members cannot be read. Nobody gets the scope through it for now.",
                    )
                else:
                    blockers.clear_trouble(tx, topic, "Its members can be read again.")

    def warn_of_guests(self, changed: Set[str | None]) -> None:
        """In these channels, or with None among them in every one that holds answers."""
        with self.reader.transaction() as tx:
            channels = chat.channels_with_answers(tx) if changed else set()
        for channel in channels if None in changed else channels.intersection(changed):
            if audience := self.audience(Destination(channel)):
                with self.reader.transaction() as tx:
                    chat.warn_of_guests(tx, self.platform, channel, audience.accounts)

    def audience(self, place: Destination) -> Audience | None:
        """Accounts that are not known as inside are asked after: a join may have been missed."""
        audience = self.gateway.audience(place)
        if audience is None:
            return None
        with self.reader.transaction() as tx:
            strangers = audience.accounts - chat.accounts_inside(tx, self.platform)
        closed = set()
        for account_id in sorted(strangers)[:_MOST_LOOKUPS]:
            try:
                account = self.gateway.account(account_id)
            except DeliveryError:
                return None
            self.observe(account)
            if account.status == "gone":
                closed.add(account_id)
        return replace(audience, accounts=audience.accounts - closed)
