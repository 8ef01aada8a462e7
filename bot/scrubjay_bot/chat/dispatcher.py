"""Stores each chat event before it is acknowledged, and sees that it gets its reply once."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime, timedelta

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.attempt import OwedReply, ReplyAttempt
from scrubjay_bot.chat.channel_capture import ChannelCapture
from scrubjay_bot.chat.gateway import Account, Event, Gateway, conversation_at
from scrubjay_bot.chat.groups import Groups
from scrubjay_bot.chat.handlers import browsing, clicks, commands, contributions, messages
from scrubjay_bot.chat.phrasebook import Phrasebook
from scrubjay_bot.chat.presence import CATCH_UP, Presence
from scrubjay_bot.chat.roster import Roster
from scrubjay_bot.chat.signs import Signs
from scrubjay_bot.client import redact
from scrubjay_bot.delivery.courier import DeliveryError, Destination
from scrubjay_bot.text.courtesies import strip_courtesies
from scrubjay_bot.text.follow_ups import asks, continues
from scrubjay_bot.text.language import detect
from scrubjay_bot.translations import later, say, translated, written_for
from scrubjay_storage import blockers, chat, errands, identity
from scrubjay_storage.chat import RecentPlace, StoredEvent
from scrubjay_storage.database import Database, from_json
from scrubjay_storage.errors import Refused, Unavailable

log = logging.getLogger(__name__)

_LEASE = timedelta(seconds=10)
_MOST_STUMBLES = 5
_DONE = "done"
_REPLY_LOST = later(
    "I dealt with that, but could not get my reply to you. Please check before repeating it."
)
_BROKEN = later(
    "Something went wrong on my side, and the admins have been told. Please try again later."
)


class Dispatcher:
    def __init__(
        self, platform: str, gateway: Gateway, database: Database, answerer: Answerer
    ) -> None:
        self._platform = platform
        self._gateway = gateway
        self._reader = database.on_platform(platform)
        self._roster = Roster(platform, gateway, self._reader)
        self._answerer = answerer
        self._phrasebook = Phrasebook(answerer.models)
        self._signs = Signs(gateway)
        self._presence = Presence(self._roster)
        self._groups = Groups(self._roster)
        self.captures = ChannelCapture(platform, gateway, self._reader, self.regrouped)
        # Clicks have their own thread, so a queue of questions or files cannot hold one up.
        self._arrived = {False: threading.Event(), True: threading.Event()}
        self._in_hand: set[str] = set()
        # Not in the database, since a reply may hold a token. With the access it was made under.
        self._owed: dict[str, tuple[list[OwedReply], str]] = {}
        self._renewal = threading.Lock()
        self._closed = threading.Event()

    def serve(self) -> None:
        """Until the gateway stops listening."""
        for quick in (False, False, False, True):
            threading.Thread(target=self._work, args=[quick], daemon=True).start()
        threading.Thread(target=self._keep_leases, daemon=True).start()
        threading.Thread(target=self._phrasebook.warm_up, daemon=True).start()
        presence = self._presence
        for chore in (
            presence.keep_pulse,
            presence.keep_directory,
            self._groups.run,
            self.captures.run,
        ):
            threading.Thread(target=chore, args=[self._closed], daemon=True).start()
        try:
            self._gateway.listen(self)
        finally:
            self._closed.set()

    def accept(self, event: Event) -> None:
        forwards = tuple(replace(f, text=_storable(f.text)) for f in event.forwards)
        event = replace(event, text=_storable(event.text), forwards=forwards)
        spoken = event.kind in ("mention", "dm")
        may_ask = event.kind == "overheard" or (spoken and not commands.recognise(event.text))
        talk = event.conversation if may_ask else None
        quick = event.kind == "click" and not clicks.is_slow(event.action)
        try:
            with self._reader.transaction() as tx:
                fresh = chat.store(tx, event.id, talk, asdict(event), quick=quick)
                if spoken:
                    chat.note_place(tx, event.place.channel, direct=event.kind == "dm")
                if spoken and fresh:
                    self._signs.show(event, detect(event.text))
        except Refused as refusal:
            # Left unacknowledged, it would come again and fail again.
            self.report("store", f"A message on {self._platform} could not be stored: {refusal}")
        self._arrived[quick].set()

    def attends(self, place: Destination, text: str) -> bool:
        words = strip_courtesies(text[:4000])[0]
        if not (asks(words) or continues(words)):
            return False
        with self._reader.transaction() as tx:
            if asks(words) and chat.answers_unasked(tx, place.channel):
                return True
            return chat.takes_part(tx, conversation_at(place))

    def observe(self, account: Account) -> None:
        self._roster.observe(account)

    def regrouped(self, channel: str | None) -> None:
        self._groups.changed(channel)

    def form_text(self, account: str, action: str) -> str:
        try:
            return clicks.form_text(self._reader.as_person(self._roster.known(account)), action)
        except Refused:
            return ""

    def connected(self) -> datetime | None:
        since = self._presence.connected()
        self.regrouped(None)
        self.captures.mend()
        return since

    def recent_places(self) -> list[RecentPlace]:
        with self._reader.transaction() as tx:
            return chat.recent_places(tx)

    def report(self, topic: str, summary: str) -> None:
        with self._reader.transaction() as tx:
            blockers.report_trouble(tx, f"{topic}:{self._platform}", summary[:2000])

    def advise(self, topic: str, words: str) -> None:
        with self._reader.transaction() as tx:
            errands.tell_admins(tx, f"{topic}:{self._platform}", words)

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
                if self._closed.is_set():
                    return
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
                chat.try_later(tx, stored.id, timedelta(seconds=retry_in))
        return True

    def _attempt(self, stored: StoredEvent) -> float | None:
        """Returns in how many seconds to try again, or None when the event is dealt with."""
        if stored.stumbles > _MOST_STUMBLES:
            self._give_up(stored)
            return None
        attempt = self._begin(stored)
        known = attempt.preferences
        try:
            with written_for(known.language or attempt.event.language, known.time_zone):
                return self._reply(attempt)
        finally:
            self._signs.hide(attempt.event)

    def _reply(self, attempt: ReplyAttempt) -> float | None:
        stored = attempt.stored
        try:
            if _DONE in stored.sent:
                replies, mark = self._owed.get(stored.id, ([], None))
                still_fit = mark == _access_mark(attempt)
                attempt.owed.extend(replies if still_fit else [OwedReply(notice(say(_REPLY_LOST)))])
            else:
                self._respond(attempt)
                self._keep(attempt)
            attempt.send_owed()
        except DeliveryError as error:
            log.warning("Could not reply to %s: %s", stored.id, error)
            if not error.permanent and stored.age < CATCH_UP:
                return error.retry_after or min(2.0 ** min(stored.attempts - 1, 10), 120)
            self.report("reply", f"Someone on {self._platform} did not get a reply: {error}.")
        return None

    def _begin(self, stored: StoredEvent) -> ReplyAttempt:
        event = from_json(Event, stored.event)
        shared = (self._roster, self._groups, self._answerer, self._phrasebook, self._signs)
        return ReplyAttempt(event, stored, self._gateway, *shared)

    def _give_up(self, stored: StoredEvent) -> None:
        self.report(
            "chat",
            f"Scrubjay gave up on a {stored.event.get('kind')} on {self._platform}, after "
            f"{_MOST_STUMBLES} attempts were cut short. The log has the details.",
        )
        # The event itself may be what cannot be read.
        with suppress(DeliveryError, ValueError):
            if (attempt := self._begin(stored)).event.kind != "overheard":
                attempt.whisper(notice(say(_BROKEN)), "given up")

    def _keep(self, attempt: ReplyAttempt) -> None:
        if attempt.owed:
            self._owed[attempt.event.id] = attempt.owed, _access_mark(attempt)
            with self._reader.transaction() as tx:
                chat.mark_sent(tx, attempt.event.id, _DONE)

    def _respond(self, attempt: ReplyAttempt) -> None:
        try:
            if attempt.event.kind == "click":
                clicks.respond(attempt)
            elif attempt.event.kind == "home":
                browsing.home(attempt)
            elif attempt.event.kind == "shortcut":
                contributions.remember_message(attempt)
            else:
                messages.respond(attempt)
        except Refused as refusal:
            attempt.tell(notice(translated(str(refusal), refusal=True)))
        except (DeliveryError, Unavailable):
            raise
        except Exception as error:
            log.exception("Could not handle %s", attempt.event.id)
            self.report(
                "chat",
                f"Scrubjay failed to handle a {attempt.event.kind} on {self._platform} "
                f"({type(error).__name__}). The log has the details.",
            )
            attempt.tell(notice(say(_BROKEN)))


def _access_mark(attempt: ReplyAttempt) -> str:
    with attempt.person.transaction() as tx:
        return identity.access_mark(tx)


def _storable(text: str) -> str:
    return redact(text.replace("\0", "").encode(errors="replace").decode())
