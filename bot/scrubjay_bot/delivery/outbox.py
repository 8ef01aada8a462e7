"""Sending what the outbox holds: lease, send, then mark."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from scrubjay_bot.cards.blockers import blocker_card, digest_card
from scrubjay_bot.cards.card import Card, notice
from scrubjay_bot.cards.errands import errand_card
from scrubjay_bot.cards.proposals import proposal_card, waiting_card
from scrubjay_bot.delivery.courier import Courier, DeliveryError, Destination
from scrubjay_bot.delivery.pagerduty import is_incident
from scrubjay_bot.network import deadline
from scrubjay_bot.translations import later, say, stored, written_for
from scrubjay_storage import blockers, chat, deliveries
from scrubjay_storage.database import Database, Transaction
from scrubjay_storage.deliveries import Delivery
from scrubjay_storage.errors import Unavailable

log = logging.getLogger(__name__)

Sender = Callable[[Delivery, Card], None]
"""A one-way route. Raises `DeliveryError`."""

_MARK_PATIENCE = 40
_WITHHELD = later("This card is no longer shown here, because who may read it has changed.")


@dataclass
class _Progress:
    channel: str | None
    messages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outbox:
    database: Database
    couriers: Mapping[str, Courier]
    senders: Mapping[str, Sender]
    base_url: str = ""
    seconds: float = 15
    """For a whole send by a one-way route, however it trickles."""

    def deliver_one(self, on_lease: Callable[[], object] = lambda: None) -> bool:
        """False when nothing is due. `on_lease` can start another sender, as this one may hang."""
        with self.database.transaction() as tx:
            delivery = deliveries.lease(tx)
        if delivery is None:
            return False
        on_lease()
        progress = _Progress(delivery.channel, list(delivery.message_ids))
        try:
            with written_for(delivery.language, delivery.time_zone):
                self._send(delivery, progress)
        except Exception as error:
            self._record_failure(delivery, progress, error)
        else:
            self._mark(
                lambda tx: deliveries.finish(tx, delivery, progress.channel, progress.messages)
            )
        return True

    def _send(self, delivery: Delivery, progress: _Progress) -> None:
        if courier := self.couriers.get(delivery.route):
            self._send_in_chat(courier, delivery, progress)
        elif sender := self.senders.get(delivery.route):
            if delivery.proposals > 1:
                with self.database.transaction() as tx:
                    delivery = replace(delivery, digested=deliveries.digested(tx, delivery))
            try:
                with deadline(self.seconds):
                    sender(delivery, _card(delivery, self.base_url, whole=True))
            except TimeoutError as error:
                raise DeliveryError(f"the receiver gave {error}") from None
        else:
            raise DeliveryError(f"{delivery.route} is not set up on this server", permanent=True)

    def _send_in_chat(self, courier: Courier, delivery: Delivery, progress: _Progress) -> None:
        if delivery.person is None:
            progress.channel = delivery.address
            has_words = delivery.errand or (delivery.proposal and not delivery.proposal.erased)
            if has_words and (fault := self._channel_fault(courier, delivery)):
                if progress.messages:
                    self._draw(courier, delivery, notice(say(_WITHHELD)), progress)
                raise DeliveryError(fault, permanent=True)
        self._draw(courier, delivery, _card(delivery, self.base_url, whole=False), progress)

    def _draw(self, courier: Courier, delivery: Delivery, card: Card, progress: _Progress) -> None:
        place = (
            Destination(progress.channel, delivery.thread)
            if progress.channel
            else courier.open_dm(delivery.address)
        )
        progress.channel = place.channel

        messages = courier.render(card)
        while len(messages) < len(progress.messages):
            messages += courier.render(notice(say("(Nothing more.)")))
        repeated = delivery.attempts > 1
        for index, message in enumerate(messages):
            fresh = index == len(progress.messages)
            if fresh:
                key = f"{delivery.id}-{index}"
                progress.messages.append(courier.post(place, message, key, maybe_sent=repeated))
            # A retry may have found an earlier attempt, drawn before the subject changed.
            if not fresh or (repeated and delivery.revision):
                courier.edit(place, progress.messages[index], message)

    def _channel_fault(self, courier: Courier, delivery: Delivery) -> str | None:
        with self.database.transaction() as tx:
            inside = chat.accounts_inside(tx, delivery.route)
        place = Destination(delivery.address, delivery.thread)
        if (audience := courier.audience(place, inside)) is None:
            return "who is in it could not be established"
        with self.database.transaction() as tx:
            if deliveries.fit_for_channel(tx, delivery, audience.accounts, public=audience.public):
                return None
        return "someone who can see it may not read the scope, or it holds no approver"

    def _record_failure(self, delivery: Delivery, progress: _Progress, error: Exception) -> None:
        if isinstance(error, DeliveryError):
            failure = error
        else:
            log.error("Delivery %s broke", delivery.id, exc_info=error)
            failure = DeliveryError(f"internal error ({type(error).__name__})")
        log.warning("Delivery %s by %s failed: %s", delivery.id, delivery.route, failure)

        def record(tx: Transaction) -> None:
            deliveries.fail(
                *(tx, delivery, progress.channel, progress.messages, str(failure)),
                permanent=failure.permanent,
                retry_after=failure.retry_after,
            )
            # An outcome that cannot be said in its thread goes by DM, which is no trouble.
            to_channel = delivery.person is None and not delivery.errand
            if failure.permanent and to_channel and delivery.status == "pending":
                channel = f"{delivery.route}#{delivery.address}"
                blockers.report_trouble(
                    tx,
                    f"channel:{channel}",
                    f"A card could not go to the channel {channel}: {failure}. "
                    "It went on to people directly.",
                )
            elif failure.permanent and delivery.status == "sent" and is_incident(delivery):
                blockers.report_trouble(
                    tx,
                    "pagerduty",
                    stored(
                        'A PagerDuty incident of "{0}" could not be closed: {1}. Close it there, '
                        "and check their Apprise URL.",
                        delivery.person,
                        failure,
                    ),
                )

        self._mark(record)

    @retry(
        retry=retry_if_exception_type(Unavailable),
        wait=wait_fixed(0.2),
        stop=stop_after_delay(_MARK_PATIENCE),
        reraise=True,
    )
    def _mark(self, record: Callable[[Transaction], None]) -> None:
        """Outlasts a database restart, since a send left unmarked would be made again."""
        with self.database.transaction() as tx:
            record(tx)


def _card(delivery: Delivery, base_url: str, *, whole: bool) -> Card:
    if not (delivery.blockers or delivery.with_content):
        waiting = say("Something in the team's memory is waiting for you.")
        return notice(say(_WITHHELD) if delivery.status == "sent" else waiting)
    if delivery.proposals > 1:
        return waiting_card(delivery.proposals)
    if delivery.proposal:
        return proposal_card(
            delivery.proposal,
            delivery.hints,
            delivery.official_hints,
            changed_to=delivery.changed_to,
            reminder=delivery.round > 0,
        )
    if delivery.errand:
        link = f"{base_url}/drafts/{delivery.link_token}"
        return errand_card(delivery.errand, link, reminder=delivery.round > 0)
    if len(delivery.blockers) == 1:
        return blocker_card(delivery.blockers[0])
    return digest_card(delivery.id, delivery.blockers, whole=whole)
