"""A channel's messages, for capture."""

import time
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Final

from scrubjay_bot.chat.gateway import MOST_ABOVE, Channel, ChannelMessage
from scrubjay_bot.chat.slack.api import Json, Refusal, WebApi
from scrubjay_bot.chat.slack.events import Translator, permalink, thread_of
from scrubjay_bot.chat.slack.markup import mentions
from scrubjay_bot.chat.slack.people import People
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers.chat_markup import from_slack, slack_forwards
from scrubjay_bot.importers.chat_messages import Message, credited


class History:
    def __init__(self, api: WebApi, people: People, translator: Translator) -> None:
        self._api = api
        self._people = people
        self._translator = translator

    def channel(self, channel: str) -> Channel:
        info = self._api.call("conversations.info", channel=channel)["channel"]
        if info.get("is_im") or info.get("is_mpim"):
            raise DeliveryError("It is a direct message", permanent=True)
        return Channel(info["name"], public=not info.get("is_private"))

    def said(self, channel: str, message: Json) -> ChannelMessage:
        us, text, ts = self._api.identity, message.get("text") or "", message["ts"]
        thread, edited = thread_of(message), message.get("edited")
        human = self._translator.by_a_person(message)
        is_source = human and not mentions(text, us.user)
        author = self._people.recall(message["user"]) if human else None
        # Deleting a message that has replies leaves this in its place.
        deleted = message.get("subtype") == "tombstone"
        names = self._translator.known_name
        own = Message(
            "slack",
            channel,
            "",
            ts,
            thread,
            (author.display_name or author.name) if author else None,
            _moment(ts),
            from_slack(text, names),
            permalink(us.url, channel, thread, ts),
            account=message.get("user"),
            edited_at=_moment(edited["ts"]) if edited else _moment(ts) if deleted else None,
            outside="other" if author and author.status == "outsider" else None,
        )
        whole = credited(own, slack_forwards(message, names), self._people.is_inside)
        by: Final = "person" if human else "us" if message.get("user") == us.user else "other"
        return ChannelMessage(whole, is_source and bool(whole.text), by)

    def above(self, channel: str, thread: str | None, ts: str) -> list[ChannelMessage]:
        if thread:
            pages = self._read("conversations.replies", channel, ts=thread, latest=ts)
            found = list(deque((message for page in pages for message in page), MOST_ABOVE))
        else:
            found = next(self._read("conversations.history", channel, latest=ts, limit=10))[::-1]
        return [self.said(channel, message) for message in found if message["ts"] != ts]

    def pages(
        self, channel: str, since: datetime | None, cursor: str | None
    ) -> Iterator[tuple[str, list[ChannelMessage]]]:
        """Newest first. The cursor is the last parent whose thread has been given whole."""
        oldest = f"{since.timestamp():.6f}" if since else None
        # Given only `oldest`, Slack would page forward.
        latest = cursor or f"{time.time() + 86400:.6f}"
        for parents in self._read("conversations.history", channel, oldest=oldest, latest=latest):
            page = []
            for parent in parents:
                # A reply that was also sent to the channel comes with its thread.
                if thread_of(parent) is None:
                    page.append(self.said(channel, parent))
                if parent.get("reply_count"):
                    page += (self.said(channel, m) for m in self._replies(channel, parent["ts"]))
                if parent.get("reply_count") or parent is parents[-1]:
                    yield parent["ts"], page
                    page = []

    def _replies(self, channel: str, ts: str) -> Iterator[Json]:
        try:
            for page in self._read("conversations.replies", channel, ts=ts):
                yield from (reply for reply in page if reply["ts"] != ts)
        except Refusal as refusal:
            if refusal.code != "thread_not_found":
                raise

    def _read(self, method: str, channel: str, **arguments: Any) -> Iterator[list[Json]]:
        return self._api.pages(method, "messages", channel=channel, **arguments)


def _moment(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)
