"""Keeps the people in the database in step with a platform's accounts."""

import logging
import time
from dataclasses import asdict, dataclass, field, replace

from scrubjay_bot.actions import validators
from scrubjay_bot.chat.gateway import Account, Gateway
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination
from scrubjay_storage import chat
from scrubjay_storage.database import Actor

log = logging.getLogger(__name__)

_MOST_LOOKUPS = 20
_REMEMBER_OUTSIDERS = 600


@dataclass(frozen=True)
class Roster:
    platform: str
    gateway: Gateway
    reader: Actor
    _outside_until: dict[str, float] = field(default_factory=dict)

    def observe(self, account: Account) -> int | None:
        named = replace(account, name=validators.handle(account.name))
        with self.reader.transaction() as tx:
            return chat.observe(tx, self.platform, asdict(named))

    def reread(self) -> None:
        # Read first, so that someone who joins during the listing is not taken to have left.
        with self.reader.transaction() as tx:
            stored = chat.account_statuses(tx, self.platform)
        for account in self.gateway.directory():
            if stored.pop(account.id, "gone") != account.status:
                self.observe(account)
        for account_id, status in stored.items():
            if status in ("member", "guest"):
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

    def audience(self, place: Destination) -> Audience | None:
        """Accounts that are not known as inside are asked after: a join may have been missed."""
        with self.reader.transaction() as tx:
            inside = chat.accounts_inside(tx, self.platform)
        if (audience := self.gateway.audience(place, inside)) is None:
            return None
        now, closed = time.monotonic(), set()
        strangers = [a for a in audience.accounts - inside if self._outside_until.get(a, 0) < now]
        for account_id in sorted(strangers)[:_MOST_LOOKUPS]:
            account = self.gateway.account(account_id)
            person = self.observe(account)
            if account.status == "gone":
                closed.add(account_id)
            elif person is None:
                self._outside_until[account_id] = now + _REMEMBER_OUTSIDERS
        return replace(audience, accounts=audience.accounts - closed)
