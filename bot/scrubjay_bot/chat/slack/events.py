"""Slack's payloads as the dispatcher's events."""

import time
from collections.abc import Callable

from scrubjay_bot.chat.gateway import Attachment, Event
from scrubjay_bot.chat.slack.api import Json
from scrubjay_bot.chat.slack.markup import as_read, mentions, plain
from scrubjay_bot.chat.slack.people import SLACKBOT
from scrubjay_bot.delivery.courier import Destination

# The other subtypes are edits, deletions, bots and notices such as "has joined the channel".
_WRITTEN_BY_A_PERSON = (None, "file_share", "me_message", "thread_broadcast")


class Translator:
    def __init__(self, bot: str, name_of: Callable[[str], str]) -> None:
        self._bot = bot
        self._name_of = name_of

    def message(self, channel: str, message: Json) -> Event | None:
        """None unless a person wrote it to the bot. Live events and history share this shape."""
        text = message.get("text") or ""
        if not by_a_person(message, self._bot):
            return None
        direct = channel.startswith("D")
        if not direct and not mentions(text, self._bot):
            return None
        thread = thread_of(message)
        return Event(
            id=f"{channel}:{message['ts']}",
            kind="dm" if direct else "mention",
            account=message["user"],
            place=Destination(channel, thread if direct else thread or message["ts"]),
            text=plain(text, self._bot, self._name_of),
            files=tuple(map(_attachment, message.get("files") or ())),
        )

    def command(self, body: Json) -> Event:
        return Event(
            id=body["trigger_id"],
            kind="command",
            account=body["user_id"],
            place=Destination(body["channel_id"]),
            text=plain(body.get("text") or "", self._bot, self._name_of),
            reply_token=reply_token(body.get("response_url") or ""),
        )

    def shortcut(self, body: Json) -> Event:
        message = body["message"]
        place = Destination(body["channel"]["id"], thread_of(message))
        workspace = f"https://{body['team']['domain']}.slack.com"
        author = message.get("user") or ""
        by_bot = author in (self._bot, SLACKBOT) or message.get("bot_id")
        return Event(
            id=body["trigger_id"],
            kind="shortcut",
            account=body["user"]["id"],
            place=place,
            text=as_read(message.get("text") or "", self._name_of),
            reply_token=reply_token(body.get("response_url") or ""),
            url=permalink(workspace, place.channel, place.thread, message["ts"]),
            author="" if by_bot else author,
        )


def home_opened(event: Json) -> Event:
    return Event(
        id=f"home:{event['user']}:{event['event_ts']}",
        kind="home",
        account=event["user"],
        place=Destination(""),
    )


def click(body: Json) -> Event:
    action, container = body["actions"][0], body["container"]
    # A click on an ephemeral message comes without the message.
    message = body.get("message") or {**container, "ts": container.get("message_ts")}
    at_home = container["type"] == "view"
    picked = action.get("selected_option") or {}
    return Event(
        id=body["trigger_id"],
        kind="click",
        account=body["user"]["id"],
        place=Destination("")
        if at_home
        else Destination(container["channel_id"], thread_of(message)),
        text=action.get("selected_user") or picked.get("value") or "",
        action=action["action_id"],
        reply_token=reply_token(body.get("response_url") or ""),
        at_home=at_home,
    )


def reply_token(response_url: str) -> str:
    """With the time of arrival, which tells later whether the person is still looking."""
    return f"{time.time():.0f} {response_url}"


def read_token(event: Event) -> tuple[float, str]:
    """When an interaction arrived, and its response URL."""
    arrived, _, response_url = event.reply_token.partition(" ")
    return float(arrived or 0), response_url


def message_ts(event: Event) -> str:
    """The timestamp of a mention or a DM, which is also its id within the channel."""
    return event.id.rpartition(":")[2]


def by_a_person(message: Json, bot: str) -> bool:
    human = message.get("user") not in (None, "", bot, SLACKBOT) and not message.get("bot_id")
    return human and message.get("subtype") in _WRITTEN_BY_A_PERSON


def _attachment(file: Json) -> Attachment:
    name, url = file.get("name") or "a file", file.get("url_private_download") or ""
    return Attachment(name, url, file.get("size") or 0, file.get("mimetype") or "")


def permalink(workspace: str, channel: str, thread: str | None, ts: str) -> str:
    """Built here because `chat.getPermalink` does not know conversations closed to the bot."""
    url = f"{workspace.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
    return f"{url}?thread_ts={thread}&cid={channel}" if thread else url


def thread_of(message: Json) -> str | None:
    """A parent gains its own `thread_ts` with its first reply, yet stays outside the thread."""
    thread: str | None = message.get("thread_ts")
    return None if thread == message["ts"] else thread
