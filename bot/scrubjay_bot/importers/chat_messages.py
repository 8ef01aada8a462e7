"""Chat messages, whether from an export or a live channel. Each is a record of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from scrubjay_bot.importers.charsets import storable
from scrubjay_bot.text.record_passages import cut_record
from scrubjay_bot.translations import stored
from scrubjay_storage import records
from scrubjay_storage.database import Database
from scrubjay_storage.records import MessageLinks, Record

NOTICES = stored("notices, such as that someone joined")
NO_WORDS = stored("messages with no words")
OWN_TALK = stored("messages to or from Scrubjay")


@dataclass(frozen=True)
class Forward:
    """Someone else's message inside this one. Discord does not say whose."""

    text: str
    author: str | None = None
    account: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Message:
    platform: str
    channel_id: str
    """In Discord, a thread's own id for a message inside one."""
    channel_name: str
    id: str
    """In Slack, its `ts`."""
    thread_id: str | None
    """The id of its thread's first message: Slack's `thread_ts`, or a Discord thread's id."""
    author: str | None
    at: datetime
    text: str
    """Plain, with mentions as names."""
    permalink: str | None
    account: str | None = None
    """The author's id on the platform, by which an erased person is kept out."""
    edited_at: datetime | None = None
    """So that an older export cannot undo an edit."""
    reply_to: str | None = None
    """The id of the message that a Discord reply names."""
    outside: str | None = None

    def record(self) -> Record:
        def origin(message: str) -> str:
            return origin_of(self.platform, self.channel_id, message)

        thread = self.thread_id if self.thread_id != self.id else None
        parent = self.reply_to or thread
        conversation = origin(thread) if thread else f"{self.platform}#{self.channel_id}"
        title = "#" + _line(self.channel_name)
        return Record(
            origin(self.id),
            f"{self.platform}/{title}",
            title,
            storable(self.text).strip(),
            "thread",
            url=self.permalink,
            author=_line(self.author or "") or None,
            dated_at=self.at,
            outside=self.outside,
            said=MessageLinks(
                conversation, parent and origin(parent), self.account, self.edited_at
            ),
        )


def with_forwards(text: str, forwards: Sequence[Forward]) -> str:
    quoted = (f"Forwarded{f' from {f.author}' if f.author else ''}: {f.text}" for f in forwards)
    return "\n\n".join(filter(None, [text, *quoted]))


def credited(
    message: Message, forwards: Sequence[Forward], inside: Callable[[str], bool]
) -> Message:
    """With the words that it forwards, which are the team's own only if their author is inside."""
    if not all(forward.account and inside(forward.account) for forward in forwards):
        message = replace(message, outside="other")
    match forwards:
        case [only] if only.author and not message.text:
            account = only.account or message.account
            return replace(message, text=only.text, author=only.author, account=account)
    return replace(message, text=with_forwards(message.text, forwards))


def is_own_bot(name: str) -> bool:
    """An export does not say which bot is this one, so it goes by the name."""
    return "scrubjay" in name.casefold()


def origin_of(platform: str, channel_id: str, message_id: str) -> str:
    # Discord's ids are unique alone, and a thread's first message lies in another channel.
    return (
        f"discord:{message_id}"
        if platform == "discord"
        else (f"{platform}:{channel_id}/{message_id}")
    )


def store(importer: Database, scope: str, message: Message) -> str:
    """Adds or edits. Returns `added`, `changed`, `unchanged`, or `deleted` if it was before."""
    return _store(importer, scope, message)


def edit(importer: Database, message: Message) -> str:
    """In whichever scopes hold it, if any."""
    return _store(importer, None, message)


def delete(importer: Database, platform: str, channel_id: str, message_id: str) -> bool:
    """From every scope and for good. True if one held it."""
    with importer.transaction() as tx:
        return records.delete_message(tx, origin_of(platform, channel_id, message_id)) > 0


def _store(importer: Database, scope: str | None, message: Message) -> str:
    cut = cut_record(message.record())
    with importer.transaction() as tx:
        return records.store(tx, scope, cut)


def _line(name: str) -> str:
    return " ".join(storable(name).split())[:100]
