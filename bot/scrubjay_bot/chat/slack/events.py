"""Slack's payloads as the dispatcher's events."""

import time

from scrubjay_bot.chat.gateway import Attachment, Event, Inbox
from scrubjay_bot.chat.slack.api import Json, WebApi
from scrubjay_bot.chat.slack.channels import Channels
from scrubjay_bot.chat.slack.markup import addresses_others, mentions, named, plain
from scrubjay_bot.chat.slack.people import People
from scrubjay_bot.delivery.courier import DeliveryError, Destination
from scrubjay_bot.importers.chat_markup import (
    SLACK_ITSELF,
    from_slack,
    slack_forwards,
    slack_shares,
)

# The other subtypes are edits, deletions, bots and notices such as "has joined the channel".
_WRITTEN_BY_A_PERSON = (None, "file_share", "me_message", "thread_broadcast")


class Translator:
    def __init__(self, api: WebApi, people: People, channels: Channels) -> None:
        self._api = api
        self._people = people
        self._channels = channels

    @property
    def _bot(self) -> str:
        return self._api.identity.user

    def known_name(self, id_: str) -> str | None:
        if id_.startswith(("C", "G")):
            return self._channels.public_name(id_)
        return self._people.known_name(id_)

    def _name_or_id(self, id_: str) -> str | None:
        return self.known_name(id_) or (id_ if id_.startswith(("U", "W")) else None)

    def by_a_person(self, message: Json) -> bool:
        author = message.get("user")
        if not author or author in (self._bot, *SLACK_ITSELF):
            return False
        # What a person posts through an app carries that app's id too.
        by_app = message.get("bot_id") and not self._people.is_human(author)
        return message.get("subtype") in _WRITTEN_BY_A_PERSON and not by_app

    def message(self, channel: str, message: Json, inbox: Inbox) -> Event | None:
        """None unless a person may have written it to the bot. History has the same shape."""
        text, thread = message.get("text") or "", thread_of(message)
        direct = channel.startswith("D")
        place = Destination(channel, thread if direct else thread or message["ts"])
        called = direct or mentions(text, self._bot)
        if not called and (addresses_others(text) or message.get("files")):
            return None
        if not ((called or inbox.attends(place, text)) and self.by_a_person(message)):
            return None
        return Event(
            id=f"{channel}:{message['ts']}",
            kind="dm" if direct else "mention" if called else "overheard",
            account=message["user"],
            place=place,
            text=plain(text, self._bot, self._name_or_id),
            named=named(text, self._bot, self._name_or_id),
            in_thread=bool(thread),
            files=tuple(
                self._attachment(file)
                for holder in (message, *slack_shares(message))
                for file in holder.get("files") or ()
            ),
            forwards=slack_forwards(message, self.known_name),
        )

    def _attachment(self, file: Json) -> Attachment:
        # A file from another organisation comes as little more than its id.
        if file.get("file_access") == "check_file_info":
            try:
                file = self._api.call("files.info", file=file["id"])["file"]
            except DeliveryError as error:
                if not error.permanent:
                    raise
        name, url = file.get("name") or "a file", file.get("url_private_download") or ""
        size, kind = file.get("size") or 0, file.get("mimetype") or ""
        return Attachment(name, url, size, kind, file.get("permalink"))

    def command(self, body: Json) -> Event:
        return Event(
            id=body["trigger_id"],
            kind="command",
            account=body["user_id"],
            place=Destination(body["channel_id"]),
            text=plain(body.get("text") or "", self._bot, self._name_or_id),
            named=named(body.get("text") or "", self._bot, self._name_or_id),
            in_dm=body["channel_id"].startswith("D"),
            reply_token=reply_token(body.get("response_url") or ""),
        )

    def shortcut(self, body: Json) -> Event:
        message = body["message"]
        place = Destination(body["channel"]["id"], thread_of(message))
        workspace = f"https://{body['team']['domain']}.slack.com"
        return Event(
            id=body["trigger_id"],
            kind="shortcut",
            account=body["user"]["id"],
            place=place,
            text=from_slack(message.get("text") or "", self._name_or_id),
            reply_token=reply_token(body.get("response_url") or ""),
            url=permalink(workspace, place.channel, place.thread, message["ts"]),
            author=message["user"] if self.by_a_person(message) else "",
            forwards=slack_forwards(message, self.known_name),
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


def permalink(workspace: str, channel: str, thread: str | None, ts: str) -> str:
    """Built here because `chat.getPermalink` does not know conversations closed to the bot."""
    url = f"{workspace.rstrip('/')}/archives/{channel}/p{ts.replace('.', '')}"
    return f"{url}?thread_ts={thread}&cid={channel}" if thread else url


def thread_of(message: Json) -> str | None:
    """A parent gains its own `thread_ts` with its first reply, yet stays outside the thread."""
    thread: str | None = message.get("thread_ts")
    return None if thread == message["ts"] else thread
