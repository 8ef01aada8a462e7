"""What a gateway keeps up while it runs: its pulse, its place in time, and the directory."""

import logging
import threading
import time
from collections import deque
from datetime import UTC, datetime, timedelta

from scrubjay_bot.chat.roster import Roster
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_storage import blockers, chat, health
from scrubjay_storage.errors import Unavailable

log = logging.getLogger(__name__)

CATCH_UP = timedelta(hours=24)
# Longer than the catch-up, which relies on knowing what was already answered.
_KEEP_EVENTS = timedelta(days=3)
_REREAD_DIRECTORY = 900
_TICK = 5
# A connection that has died quietly still looks well for a while. Counted in ticks rather than by
# the clock, which jumps when the machine has slept.
_TICKS_TO_BE_SURE = 36


class Presence:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._reread_at: float | None = None

    def connected(self) -> datetime | None:
        """Returns from when events may have been missed."""
        platform = self._roster.platform
        with self._roster.reader.transaction() as tx:
            caught_up = chat.mark_connected(tx)
            health.pulse(tx, platform)
            blockers.clear_trouble(tx, f"connect:{platform}", "It is connected again.")
        log.info("Connected to %s", platform)
        # The first reading gives the names in missed messages. None need wait for a later one.
        if self._reread_at is None:
            self._reread_directory()
        else:
            self._reread_at = 0
        return caught_up and max(caught_up, datetime.now(UTC) - CATCH_UP)

    def keep_pulse(self, closed: threading.Event) -> None:
        link, well = self._roster.gateway.link, deque[datetime](maxlen=_TICKS_TO_BE_SURE)
        while not closed.wait(_TICK):
            up = link.up.is_set()
            well.append(datetime.now(UTC))
            if not (up and link.caught_up.is_set()):
                well.clear()
            try:
                with self._roster.reader.transaction() as tx:
                    # A restore must notice this process even while it is not connected.
                    health.pulse(tx, "gateway")
                    if up:
                        health.pulse(tx, self._roster.platform)
                    if len(well) == well.maxlen:
                        chat.mark_caught_up(tx, well[0])
            except Unavailable:
                well.clear()

    def keep_directory(self, closed: threading.Event) -> None:
        while not closed.wait(0.5):
            if self._reread_at is not None and time.monotonic() > self._reread_at:
                self._reread_directory()

    def _reread_directory(self) -> None:
        self._reread_at = time.monotonic() + _REREAD_DIRECTORY
        try:
            self._roster.reread()
            with self._roster.reader.transaction() as tx:
                chat.forget_old(tx, _KEEP_EVENTS)
        except Exception as error:
            known = isinstance(error, DeliveryError | Unavailable)
            log.warning(
                "Could not read the directory: %s", error if known else "", exc_info=not known
            )
            self._reread_at = time.monotonic() + 30
