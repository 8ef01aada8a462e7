"""Stores each chat event before it is acknowledged, and sees that it gets its reply once."""

import logging
import queue
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.attempt import OwedReply, ReplyAttempt
from scrubjay_bot.chat.channel_capture import ChannelCapture
from scrubjay_bot.chat.gateway import Account, Event, Gateway
from scrubjay_bot.chat.handlers import clicks, commands, contributions, questions, review, uploads
from scrubjay_bot.chat.roster import Roster
from scrubjay_bot.client import redact
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.translations import say
from scrubjay_storage import blockers, chat
from scrubjay_storage.chat import StoredEvent
from scrubjay_storage.database import Database, from_json
from scrubjay_storage.errors import Refused, Unavailable

log = logging.getLogger(__name__)

_LEASE = timedelta(seconds=10)
_CATCH_UP = timedelta(hours=24)
# Longer than the catch-up, which relies on knowing what was already answered.
_KEEP_EVENTS = timedelta(days=3)
_REREAD_DIRECTORY = 900
_DONE = "done"
_REPLY_LOST = "I dealt with that, but lost my reply in a restart. Please check before repeating it."


class Dispatcher:
    def __init__(
        self, platform: str, gateway: Gateway, database: Database, answerer: Answerer
    ) -> None:
        self._platform = platform
        self._gateway = gateway
        self._reader = database.on_platform(platform)
        self._roster = Roster(platform, gateway, self._reader)
        self._answerer = answerer
        self.captures = ChannelCapture(platform, gateway, self._reader, self.regrouped)
        # Clicks have their own thread, so a queue of questions or files cannot hold one up.
        self._arrived = {False: threading.Event(), True: threading.Event()}
        self._in_hand: set[str] = set()
        # Not in the database, since a reply may hold a token.
        self._owed: dict[str, list[OwedReply]] = {}
        self._renewal = threading.Lock()
        self._reread_at: float | None = None
        self._regrouped: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        self.has_connected = threading.Event()

    def serve(self) -> None:
        """Until the gateway stops listening."""
        for quick in (False, False, True):
            threading.Thread(target=self._work, args=[quick], daemon=True).start()
        for chore in (self._keep_leases, self._keep_directory, self._keep_groups):
            threading.Thread(target=chore, daemon=True).start()
        threading.Thread(target=self.captures.run, args=[self._closed], daemon=True).start()
        try:
            self._gateway.listen(self)
        finally:
            self._closed.set()

    def accept(self, event: Event) -> None:
        event = replace(event, text=redact(_storable(event.text)))
        asks = event.kind in ("mention", "dm") and not commands.recognise(event.text)
        talk = f"{event.place.channel}/{event.place.thread or ''}" if asks else None
        quick = event.kind == "click" and not clicks.is_slow(event.action)
        with self._reader.transaction() as tx:
            chat.store(tx, event.id, talk, asdict(event), quick=quick)
        self._arrived[quick].set()

    def observe(self, account: Account) -> None:
        self._roster.observe(account)

    def regrouped(self, channel: str | None) -> None:
        self._regrouped.put(channel)

    def form_text(self, account: str, action: str) -> str:
        try:
            return clicks.form_text(self._reader.as_person(self._roster.known(account)), action)
        except Refused:
            return ""

    def connected(self) -> datetime | None:
        with self._reader.transaction() as tx:
            first = chat.mark_connected(tx)
            blockers.clear_trouble(tx, f"connect:{self._platform}", "It is connected again.")
        log.info("Connected to %s", self._platform)
        self._reread_directory()
        self.regrouped(None)
        self.captures.mend()
        self.has_connected.set()
        return first and max(first, datetime.now(UTC) - _CATCH_UP)

    def _reread_directory(self) -> None:
        try:
            self._roster.reread()
            with self._reader.transaction() as tx:
                chat.forget_old(tx, _KEEP_EVENTS)
            self._reread_at = time.monotonic() + _REREAD_DIRECTORY
        except (DeliveryError, Unavailable) as error:
            log.warning("Could not read the %s directory: %s", self._platform, error)
            self._reread_at = time.monotonic() + 30

    def _keep_directory(self) -> None:
        while not self._closed.wait(5):
            if self._reread_at is not None and time.monotonic() > self._reread_at:
                self._reread_directory()

    def _keep_groups(self) -> None:
        """On each change, and every minute for groups that an operator has begun to follow."""
        changed: set[str | None] = set()
        while not self._closed.is_set():
            with suppress(queue.Empty):
                changed.add(self._regrouped.get(timeout=5 if changed else 60))
                while True:
                    changed.add(self._regrouped.get_nowait())
            try:
                self._roster.sync_groups()
                self._roster.warn_of_guests(changed)
                changed.clear()
            except Exception:
                log.exception("Could not follow a change of members")

    def _keep_leases(self) -> None:
        """Leases are short so that a crash costs seconds, and renewed so that slowness is safe."""
        while not self._closed.wait(2):
            try:
                with self._renewal:
                    if self._in_hand:
                        with self._reader.transaction() as tx:
                            chat.postpone(tx, self._in_hand, _LEASE)
            except Unavailable as error:
                log.warning("%s", error)

    def _work(self, quick: bool) -> None:
        while not self._closed.is_set():
            self._arrived[quick].clear()
            try:
                if not self._take_one(quick):
                    self._arrived[quick].wait(0.5)
            except Exception:
                # The event stays stored, and is taken again when its lease runs out.
                log.exception("A chat event has to wait")
                time.sleep(1)

    def _take_one(self, quick: bool) -> bool:
        with self._renewal:
            with self._reader.transaction() as tx:
                stored = chat.lease(tx, _LEASE, quick=quick)
            if stored is None or stored.id in self._in_hand:
                return False
            self._in_hand.add(stored.id)
        try:
            retry_in = self._attempt(stored)
        finally:
            with self._renewal:
                self._in_hand.discard(stored.id)
        with self._reader.transaction() as tx:
            if retry_in is None:
                chat.finish(tx, stored.id)
                self._owed.pop(stored.id, None)
            else:
                chat.postpone(tx, [stored.id], timedelta(seconds=retry_in))
        return True

    def _attempt(self, stored: StoredEvent) -> float | None:
        """Returns in how many seconds to try again, or None when the event is dealt with."""
        attempt = ReplyAttempt(
            from_json(Event, stored.event), stored, self._gateway, self._roster, self._answerer
        )
        try:
            if _DONE in stored.sent:
                attempt.owed.extend(self._owed.get(stored.id, [OwedReply(notice(_REPLY_LOST))]))
            else:
                self._respond(attempt)
                self._keep(attempt)
            attempt.send_owed()
        except DeliveryError as error:
            log.warning("Could not reply to %s: %s", stored.id, error)
            if not error.permanent and stored.age < _CATCH_UP:
                return error.retry_after or min(2.0 ** min(stored.attempts - 1, 10), 120)
            self._report("reply", f"Someone on {self._platform} did not get a reply: {error}.")
        return None

    def _keep(self, attempt: ReplyAttempt) -> None:
        if attempt.owed:
            self._owed[attempt.event.id] = attempt.owed
            with self._reader.transaction() as tx:
                chat.mark_sent(tx, attempt.event.id, _DONE)

    def _respond(self, attempt: ReplyAttempt) -> None:
        try:
            if attempt.event.kind == "click":
                clicks.respond(attempt)
            elif attempt.event.kind == "home":
                review.show_queue(attempt)
            elif attempt.event.kind == "shortcut":
                contributions.remember_message(attempt)
            elif not (uploads.offer(attempt) or commands.obey(attempt)):
                questions.answer(attempt)
        except Refused as refusal:
            attempt.tell(notice(str(refusal)))
        except (DeliveryError, Unavailable):
            raise
        except Exception as error:
            log.exception("Could not handle %s", attempt.event.id)
            self._report(
                "chat",
                f"Scrubjay failed to handle a {attempt.event.kind} on {self._platform} "
                f"({type(error).__name__}). The log has the details.",
            )
            attempt.tell(notice(say("broken")))

    def _report(self, topic: str, summary: str) -> None:
        with self._reader.transaction() as tx:
            blockers.report_trouble(tx, f"{topic}:{self._platform}", summary)


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()
