"""Finds the mentions and DMs that were sent while nothing was listening."""

import logging
import threading
from collections.abc import Iterator
from typing import Any

from scrubjay_bot.chat.gateway import Inbox
from scrubjay_bot.chat.slack.api import LONG_WAIT_SECONDS, Json, Refusal, WebApi
from scrubjay_bot.chat.slack.events import Translator
from scrubjay_bot.delivery.courier import DeliveryError

log = logging.getLogger(__name__)

# History lists a thread under its parent's date, so new replies are found through old parents.
OLDEST_THREAD_SECONDS = 7 * 24 * 3600
# Slack allows 50 history calls a minute, and deliveries need some to look for earlier attempts.
UNPACED_CALLS = 30
PACE_SECONDS = 1.5
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0


class _Stopped(Exception):
    pass


class CatchUp:
    """Works on its own thread, one pass at a time, and repeats a pass that fails."""

    def __init__(self, api: WebApi, translator: Translator, inbox: Inbox) -> None:
        self._api = api
        self._translator = translator
        self._inbox = inbox
        self._wanted = threading.Event()
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        self._owed_since: float | None = None
        self._calls = 0

    def start(self) -> None:
        threading.Thread(target=self._run, name="slack-catch-up", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()

    def request(self, since: float | None = None) -> None:
        """Ask for a pass that goes back at least to `since`."""
        with self._lock:
            self._owed_since = _earliest(self._owed_since, since)
        self._wanted.set()

    def _run(self) -> None:
        delay = FIRST_RETRY_SECONDS
        while self._wanted.wait() and not self._stopped.is_set():
            self._wanted.clear()
            with self._lock:
                since, self._owed_since = self._owed_since, None
            try:
                last_heard = self._inbox.connected()
                since = _earliest(since, last_heard.timestamp() if last_heard else None)
                if since is not None:
                    self._read_everything(since)
                delay = FIRST_RETRY_SECONDS
            except _Stopped:
                return
            except Exception as error:
                cause = error if isinstance(error, DeliveryError) else type(error).__name__
                log.warning("Could not catch up with Slack, and will try again: %s", cause)
                # The inbox may name a later time when it is next asked.
                self.request(since)
                self._stopped.wait(delay)
                delay = min(delay * 2, LAST_RETRY_SECONDS)

    def _read_everything(self, since: float) -> None:
        self._calls = 0
        kinds = "public_channel,private_channel,mpim,im"
        listed = self._read("users.conversations", "channels", types=kinds, exclude_archived=True)
        refusals = []
        # A large workspace takes minutes, so the likeliest places come first.
        channels = sorted(listed, key=lambda c: -c.get("updated", 0))
        for channel in [c["id"] for c in channels if not c.get("is_user_deleted")]:
            try:
                messages = sorted(self._messages(channel, since), key=lambda m: float(m["ts"]))
            except Refusal as refusal:
                # One channel's trouble must not hold up the others.
                refusals.append(refusal)
                continue
            for message in messages:
                if event := self._translator.message(channel, message):
                    self._inbox.accept(event)
        if refusals:
            raise refusals[0]

    def _messages(self, channel: str, since: float) -> Iterator[Json]:
        def after(moment: float, method: str, ts: str | None = None) -> Iterator[Json]:
            oldest = f"{max(moment, 0):.6f}"
            return self._read(method, "messages", channel=channel, ts=ts, oldest=oldest)

        for parent in after(since - OLDEST_THREAD_SECONDS, "conversations.history"):
            if float(parent["ts"]) > since:
                yield parent
            if float(parent.get("latest_reply", 0)) > since:
                replies = after(since, "conversations.replies", parent["ts"])
                yield from (reply for reply in replies if reply["ts"] != parent["ts"])

    def _read(self, method: str, field: str, **arguments: Any) -> Iterator[Json]:
        try:
            for page in self._api.pages(method, field, patience=LONG_WAIT_SECONDS, **arguments):
                self._calls += 1
                if self._stopped.wait(PACE_SECONDS if self._calls > UNPACED_CALLS else 0):
                    raise _Stopped
                yield from page
        except DeliveryError as error:
            # A channel or thread that has gone holds nothing to answer.
            if not error.permanent:
                raise


def _earliest(*moments: float | None) -> float | None:
    return min((moment for moment in moments if moment is not None), default=None)
