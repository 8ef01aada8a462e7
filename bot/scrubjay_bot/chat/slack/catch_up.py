"""Finds the mentions and DMs that were sent while nothing was listening."""

import logging
import threading
import time
from collections.abc import Iterator
from typing import Any

from scrubjay_bot.chat.gateway import Inbox, Link, unhurried
from scrubjay_bot.chat.slack.api import LONG_WAIT_SECONDS, Json, Refusal, WebApi
from scrubjay_bot.chat.slack.events import Translator
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_storage.errors import Unavailable

log = logging.getLogger(__name__)

# History lists a thread under its parent's date, so new replies are found through older parents.
OLDEST_THREAD_SECONDS = 7 * 24 * 3600
OLDER_PARENTS = 100
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0
MOST_FAILURES = 12
_GAVE_UP = "Some questions asked on Slack during an outage may have been missed: {}."


class _Stopped(Exception):
    pass


class CatchUp:
    """Works on its own thread, one pass at a time. A pass that fails goes on where it was."""

    def __init__(self, api: WebApi, translator: Translator, inbox: Inbox, link: Link) -> None:
        self._api = api
        self._translator = translator
        self._inbox = inbox
        self._link = link
        self._wanted = threading.Event()
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        self._owed_since: float | None = None
        self._heard: dict[str, float] = {}
        self._began = time.time()

    def start(self) -> None:
        threading.Thread(target=self._run, name="slack-catch-up", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()

    def heard_in(self, channel: str) -> None:
        self._heard[channel] = time.time()

    def request(self, since: float | None = None) -> None:
        """Ask for a pass that goes back at least to `since`."""
        with self._lock:
            self._owed_since = _earliest(self._owed_since, since)
            self._link.caught_up.clear()
            self._wanted.set()

    @unhurried()
    def _run(self) -> None:
        while self._wanted.wait() and not self._stopped.is_set():
            with self._lock:
                self._wanted.clear()
                since, self._owed_since = self._owed_since, None
            try:
                self._make_pass(since)
            except _Stopped:
                return
            with self._lock:
                if not self._wanted.is_set():
                    self._link.caught_up.set()

    def _make_pass(self, since: float | None) -> None:
        unread, failures, delay = None, 0, FIRST_RETRY_SECONDS
        cause: object = None
        while True:
            try:
                if failures >= MOST_FAILURES:
                    self._inbox.report("catch-up", _GAVE_UP.format(cause))
                    return
                if unread is None:
                    last_heard = self._inbox.connected()
                    since = _earliest(since, last_heard.timestamp() if last_heard else None)
                    unread = [] if since is None else self._likeliest_first()
                self._read_all(unread, since or 0)
                return
            except _Stopped:
                raise
            except Exception as error:
                cause = error if isinstance(error, DeliveryError) else type(error).__name__
                log.warning("Could not catch up with Slack, and will try again: %s", cause)
                # Nothing can be stored or reported until the database is back.
                failures += not isinstance(error, Unavailable | ConnectionError)
            if self._stopped.wait(delay):
                raise _Stopped
            delay = min(delay * 2, LAST_RETRY_SECONDS)

    def _likeliest_first(self) -> list[str]:
        """A large workspace takes minutes. Slack's `updated` dates only a channel's settings."""
        kinds = "public_channel,private_channel,mpim,im"
        listed = self._read(
            "users.conversations", "channels", types=kinds, exclude_archived=True, limit=999
        )
        places = enumerate(reversed(self._inbox.recent_places()), 1)
        spoken_to = {place.channel: rank for rank, place in places}

        def likelihood(channel: Json) -> tuple[float, ...]:
            id_, updated = channel["id"], channel.get("updated", 0) / 1000
            # A channel that has just been made is as likely as one that has just been heard.
            return max(self._heard.get(id_, self._began), updated), spoken_to.get(id_, 0), updated

        ordered = sorted(listed, key=likelihood, reverse=True)
        return [channel["id"] for channel in ordered if not channel.get("is_user_deleted")]

    def _read_all(self, unread: list[str], since: float) -> None:
        refusal = None
        for channel in list(unread):
            if self._wanted.is_set():
                # The busy channels must not wait for the quiet ones of an earlier gap.
                self.request(since)
                return
            try:
                for message in sorted(self._messages(channel, since), key=lambda m: float(m["ts"])):
                    if event := self._translator.message(channel, message, self._inbox):
                        self._inbox.accept(event)
            except Refusal as error:
                # One channel's trouble must not hold up the others.
                refusal = error
            else:
                unread.remove(channel)
        if refusal:
            raise refusal

    def _messages(self, channel: str, since: float) -> Iterator[Json]:
        def after(moment: float, method: str, **arguments: str) -> Iterator[Json]:
            oldest = f"{max(moment, 0):.6f}"
            return self._read(method, "messages", channel=channel, oldest=oldest, **arguments)

        # Given only `oldest`, Slack would page forward.
        latest, older = f"{time.time() + 86400:.6f}", 0
        for parent in after(since - OLDEST_THREAD_SECONDS, "conversations.history", latest=latest):
            if float(parent["ts"]) > since:
                yield parent
            elif (older := older + 1) > OLDER_PARENTS:
                return
            if float(parent.get("latest_reply", 0)) > since:
                replies = after(since, "conversations.replies", ts=parent["ts"])
                yield from (reply for reply in replies if reply["ts"] != parent["ts"])

    def _read(self, method: str, field: str, **arguments: Any) -> Iterator[Json]:
        try:
            for page in self._api.pages(method, field, patience=LONG_WAIT_SECONDS, **arguments):
                if self._stopped.is_set():
                    raise _Stopped
                yield from page
        except DeliveryError as error:
            # A channel or thread that has gone holds nothing to answer.
            if not error.permanent:
                raise


def _earliest(*moments: float | None) -> float | None:
    return min((moment for moment in moments if moment is not None), default=None)
