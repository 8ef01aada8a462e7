"""Keeps captured channels in step with the platform: by events, and by passes over history."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta

from scrubjay_bot.chat.gateway import ChannelMessage, Gateway, unhurried
from scrubjay_bot.client import redact
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers.chat_messages import origin_of
from scrubjay_bot.text.record_passages import cut_record
from scrubjay_storage import blockers, captures, records
from scrubjay_storage.captures import Pass
from scrubjay_storage.database import Actor, Transaction
from scrubjay_storage.errors import Refused

log = logging.getLogger(__name__)

# Channels take turns, so that one long history does not keep the others waiting.
_TURN = 20
_LEASE = timedelta(minutes=2)
_LOOK_AT_CHANNELS = 60
_FAILURES_UNTOLD = 5


class ChannelCapture:
    def __init__(
        self, platform: str, gateway: Gateway, reader: Actor, regrouped: Callable[[str], None]
    ) -> None:
        self._platform = platform
        self._gateway = gateway
        self._reader = reader
        self._regrouped = regrouped

    def holds(self, channel: str) -> bool:
        with self._reader.transaction() as tx:
            return channel in captures.names(tx)

    def heard(self, channel: str, said: ChannelMessage, *, public: bool) -> None:
        if not public:
            self._close(channel)
        try:
            with self._reader.transaction() as tx:
                self._keep(tx, channel, [said], None)
        except Refused as refusal:
            with self._reader.transaction() as tx:
                summary = (
                    f"A message in the {self._platform} channel {channel} was not kept: {refusal}"
                )
                blockers.report_trouble(tx, f"keep:{self._platform}:{channel}", summary)

    def deleted(self, channel: str, messages: Iterable[str]) -> None:
        with self._reader.transaction() as tx:
            for message in messages:
                records.delete_message(tx, origin_of(self._platform, channel, message))

    def thread_deleted(self, channel: str, thread: str) -> None:
        with self._reader.transaction(long=True) as tx:
            captures.forget_thread(tx, channel, thread)

    def mend(self) -> None:
        """Events may have been missed."""
        with self._reader.transaction() as tx:
            captures.want_passes(tx)

    @unhurried()
    def run(self, closed: threading.Event) -> None:
        look_at = time.monotonic() + _LOOK_AT_CHANNELS
        while not closed.is_set():
            try:
                if time.monotonic() > look_at:
                    try:
                        self._look_at_channels()
                    finally:
                        look_at = time.monotonic() + _LOOK_AT_CHANNELS
                with self._reader.transaction() as tx:
                    due = captures.lease(tx, _LEASE)
                if due:
                    self._take_turn(due)
                    continue
            except Exception:
                log.exception("Captured channels have to wait")
            closed.wait(1)

    def _look_at_channels(self) -> None:
        """Slack sends no event when a channel is made private."""
        with self._reader.transaction() as tx:
            channels = captures.names(tx)
        for channel in channels:
            try:
                self._look_at(channel)
            except DeliveryError as error:
                # One that is hidden from the bot can no longer be taken for public.
                if error.permanent:
                    self._close(channel)

    def _look_at(self, channel: str) -> None:
        now = self._gateway.channel(channel)
        with self._reader.transaction() as tx:
            captures.rename(tx, channel, now.name)
        if not now.public:
            self._close(channel)

    def _close(self, channel: str) -> None:
        with self._reader.transaction(long=True) as tx:
            moved = captures.went_private(tx, channel)
        if moved:
            self._regrouped(channel)

    def _take_turn(self, due: Pass) -> None:
        topic = f"capture:{self._platform}:{due.channel}"
        try:
            self._look_at(due.channel)
            finished = self._read(due)
        except Exception as error:
            failure = error if isinstance(error, DeliveryError) else None
            cause = failure or f"an internal error ({type(error).__name__})"
            log.warning("Could not read %s: %s", due.channel, cause, exc_info=not failure)
            limited = failure and failure.retry_after
            pause = timedelta(seconds=limited or min(4 ** min(due.failures, 6), 3600))
            with self._reader.transaction() as tx:
                captures.rest(tx, due, pause, failed=not limited)
                if (failure and failure.permanent) or due.failures >= _FAILURES_UNTOLD:
                    blockers.report_trouble(
                        tx,
                        topic,
                        f"The captured {self._platform} channel {due.channel} cannot be read: "
                        f'{cause}. If it is gone, say "capture off {due.channel}".',
                    )
            return
        with self._reader.transaction(long=True) as tx:
            captures.rest(tx, due, timedelta(0))
            if finished:
                captures.finish(tx, due)
                blockers.clear_trouble(tx, topic, "It can be read again.")

    def _read(self, due: Pass) -> bool:
        until = time.monotonic() + _TURN
        for cursor, page in self._gateway.history(due.channel, due.since, due.cursor):
            oldest = min((said.message.at for said in page), default=None)
            with self._reader.transaction() as tx:
                if not captures.advance(tx, due, cursor, oldest):
                    return False
                # Oldest first, so that a reply finds what it answers and is indexed once.
                self._keep(tx, due.channel, sorted(page, key=lambda s: s.message.at), due)
            if time.monotonic() > until:
                return False
        return True

    def _keep(
        self, tx: Transaction, channel: str, page: list[ChannelMessage], during: Pass | None
    ) -> None:
        name = captures.names(tx).get(channel, channel)
        for said in page:
            message = replace(said.message, channel_name=name, text=redact(said.message.text))
            if said.is_source:
                cut = cut_record(message.record())
                captures.keep(tx, channel, message.id, message.thread_id, cut, during)
            elif message.edited_at:
                # It may have been a source before its edit.
                records.delete_message(tx, origin_of(self._platform, channel, message.id))
