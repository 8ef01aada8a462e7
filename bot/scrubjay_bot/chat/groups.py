"""Follows who is in channels and roles: for the scopes that follow them, and to warn of guests."""

import logging
import queue
import threading
import time
from contextlib import suppress

from scrubjay_bot.chat.gateway import unhurried
from scrubjay_bot.chat.roster import Roster
from scrubjay_bot.delivery.courier import DeliveryError, Destination
from scrubjay_storage import blockers, chat

log = logging.getLogger(__name__)

_RELIST = 10
_RETRY = 20
# Events bring changes at once. This is for those that have none, such as a channel made public.
_REREAD = 900
KEEP_LAST_LIST = 300


class Groups:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._changed: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._kinds: dict[str, str] = {}
        self._with_answers: set[str] = set()
        self._list_at = 0.0
        self._due: dict[str, float] = {}
        self._failing_since: dict[str, float] = {}
        # Or an older reading could be stored over a newer one.
        self._syncing = threading.Lock()

    def changed(self, channel: str | None) -> None:
        """With None, any channel or role may have."""
        self._changed.put(channel)

    def run(self, closed: threading.Event) -> None:
        while not closed.is_set():
            try:
                self._step()
            except Exception:
                log.exception("Could not follow a change of members")
                closed.wait(5)

    def sync(self, kind: str, address: str) -> bool:
        """False if its members are unknown. It then has none, unless the fault soon passes."""
        roster = self._roster
        with self._syncing:
            try:
                accounts = self._members(kind, address)
                self._failing_since.pop(address, None)
            except DeliveryError as error:
                log.warning("Could not read the members of %s: %s", address, error)
                since = self._failing_since.setdefault(address, time.monotonic())
                if time.monotonic() - since < KEEP_LAST_LIST:
                    return False
                accounts = None
            topic = f"follow:{roster.platform}:{address}"
            with roster.reader.transaction() as tx:
                chat.set_followers(tx, roster.platform, kind, address, accounts or ())
                if accounts is None:
                    blockers.report_trouble(
                        tx,
                        topic,
                        f"A scope follows the {roster.platform} {kind} {address}, but it is public "
                        "or its members cannot be read. Nobody gets the scope through it for now.",
                    )
                else:
                    blockers.clear_trouble(tx, topic, "Its members can be read again.")
        return accounts is not None

    def _members(self, kind: str, address: str) -> frozenset[str] | None:
        if kind == "role":
            return self._roster.gateway.role_holders(address)
        audience = self._roster.audience(Destination(address))
        return audience.accounts if audience and not audience.public else None

    def _step(self) -> None:
        """Every channel that an event has named, then one of the rest that is due."""
        changed: set[str | None] = set()
        idle = min(self._due.values(), default=float("inf")) > time.monotonic()
        with suppress(queue.Empty):
            changed.add(self._changed.get(timeout=1 if idle else 0))
            while True:
                changed.add(self._changed.get_nowait())
        try:
            if changed or time.monotonic() > self._list_at:
                self._relist(everything=None in changed)
        except Exception:
            for channel in changed:
                self._changed.put(channel)
            raise
        named = [channel for channel in changed if channel]
        self._due |= dict.fromkeys(named, 0)
        for channel in named:
            self._look_at(channel)
        first = min(self._due, key=self._due.__getitem__, default=None)
        if first and self._due[first] <= time.monotonic():
            with unhurried():
                self._look_at(first)

    def _relist(self, *, everything: bool) -> None:
        with self._roster.reader.transaction() as tx:
            followed = chat.groups_followed(tx, self._roster.platform)
            self._with_answers = chat.channels_with_answers(tx)
        self._kinds = {address: kind for kind, address in followed}
        self._list_at = time.monotonic() + _RELIST
        for address in self._kinds:
            if everything or address not in self._due:
                self._due[address] = 0
        if everything:
            self._due = dict.fromkeys(self._with_answers, 1.0) | self._due

    def _look_at(self, address: str) -> None:
        self._due[address] = time.monotonic() + _RETRY
        kind = self._kinds.get(address)
        synced = not kind or self.sync(kind, address)
        warned = address not in self._with_answers or self._warn_of_guests(address)
        if not (synced and warned):
            return
        if kind:
            self._due[address] = time.monotonic() + _REREAD
        else:
            del self._due[address]

    def _warn_of_guests(self, channel: str) -> bool:
        try:
            audience = self._roster.audience(Destination(channel))
        except DeliveryError as error:
            log.warning("Could not read the members of %s: %s", channel, error)
            return False
        if audience:
            with self._roster.reader.transaction() as tx:
                chat.warn_of_guests(tx, self._roster.platform, channel, audience.accounts)
        return True
