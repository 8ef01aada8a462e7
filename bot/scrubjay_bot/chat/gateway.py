"""The contract between a chat platform's adapter and the dispatcher."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from scrubjay_bot.cards.card import Card
from scrubjay_bot.delivery.courier import Courier, Destination, Message
from scrubjay_bot.importers import chat_messages
from scrubjay_bot.importers.chat_messages import Forward
from scrubjay_storage.chat import RecentPlace

ABOUT_A_PERSON = re.compile(r"(?i)[\s`]*(grant|revoke|deactivate|reactivate|erase|make)\b")
"""In these commands a mention stays an id, since a name would not identify anyone for certain."""

MOST_ABOVE = 200
"""Of a thread's messages."""

LARGE = 200
"""Past this many members, a list is kept up to date by events, not read for each question."""

UNHURRIED = ContextVar("unhurried", default=False)


@contextmanager
def unhurried() -> Iterator[None]:
    """Nobody waits for the block's calls, so they leave some of each rate limit to those who do."""
    token = UNHURRIED.set(True)
    try:
        yield
    finally:
        UNHURRIED.reset(token)


@dataclass(frozen=True)
class Link:
    """The state of the connection that brings events."""

    up: threading.Event = field(default_factory=threading.Event)
    caught_up: threading.Event = field(default_factory=threading.Event)
    """What was missed has been read. After a gap, it is cleared before `up` is set."""


@dataclass(frozen=True)
class Account:
    """A human's account, as the platform reports it now."""

    id: str
    name: str
    """A handle to derive the person's name from."""
    status: Literal["member", "guest", "outsider", "gone"]
    display_name: str | None = None
    email: str | None = None
    time_zone: str | None = None


@dataclass(frozen=True)
class Attachment:
    name: str
    url: str
    size: int
    content_type: str
    link: str | None = None
    """Where a person opens it."""


@dataclass(frozen=True)
class Channel:
    name: str
    public: bool
    forum: bool = False


@dataclass(frozen=True)
class ChannelMessage:
    """A message in a channel, as it now reads."""

    message: chat_messages.Message
    is_source: bool
    """False for a notice, a bot's message, or one addressed to this bot."""
    by: Literal["person", "us", "other"] = "person"


@dataclass(frozen=True)
class Mention:
    shown: str
    """As it stands in the text, with its @ or #."""
    id: str


@dataclass(frozen=True)
class Event:
    """Something a person did that is owed a reply."""

    id: str
    """The platform's id of the message or interaction: equal on a retry and on catching up."""
    kind: Literal["mention", "dm", "overheard", "command", "click", "shortcut", "home"]
    """Overheard is a question in a channel that mentions nobody; a shortcut is "Remember this" on
    a message; home is opening the bot's own page."""
    account: str
    place: Destination
    """`channel` is what a binding names (a thread's parent). For a mention, `thread` is where
    the reply belongs, even if that thread is yet to be started."""
    text: str = ""
    """Plain text without the bot's mention; for a click, what was typed or picked; for a
    shortcut, the words of the message."""
    action: str = ""
    reply_token: str = ""
    """The adapter's own means to answer an interaction."""
    url: str = ""
    """For a shortcut, the message's permalink."""
    author: str = ""
    """For a shortcut, the account that wrote the message; empty for a bot."""
    at_home: bool = False
    """The click was made on the bot's own page, so it has no channel."""
    files: tuple[Attachment, ...] = ()
    forwards: tuple[Forward, ...] = ()
    """They are someone else's words, and so never a command."""
    named: tuple[Mention, ...] = ()
    """The people and channels in its text, other than the bot."""
    in_thread: bool = False
    """Its message was written inside a thread."""
    reply_to: str | None = None
    """The message that a Discord reply names."""
    in_dm: bool = False
    """For a command or a click."""
    language: str | None = None
    """Of the person's app, where the platform says."""

    @property
    def direct(self) -> bool:
        return self.kind == "dm" or self.in_dm or self.at_home

    @property
    def conversation(self) -> str:
        return conversation_at(self.place)


def conversation_at(place: Destination) -> str:
    return f"{place.channel}/{place.thread or ''}"


class CaptureSink(Protocol):
    """Of captured channels. For a message in a Discord thread, `channel` is the parent."""

    def holds(self, channel: str) -> bool: ...

    def heard(self, channel: str, said: ChannelMessage, *, public: bool) -> None:
        """A message was written or edited."""

    def deleted(self, channel: str, messages: Iterable[str]) -> None: ...

    def thread_deleted(self, channel: str, thread: str) -> None: ...


class Inbox(Protocol):
    """Calls block on the database and raise when it is away: then do not acknowledge."""

    @property
    def captures(self) -> CaptureSink: ...

    def accept(self, event: Event) -> None:
        """Store the event, once however often it arrives. The reply follows on another thread."""

    def attends(self, place: Destination, text: str) -> bool:
        """Whether a message that mentions nobody may be for the bot. If so, it is overheard."""

    def observe(self, account: Account) -> None:
        """Someone joined, left or changed."""

    def regrouped(self, channel: str | None) -> None:
        """Who is in a channel may have changed; with None, any channel or role. Never blocks."""

    def form_text(self, account: str, action: str) -> str:
        """What a prefilled form starts with; empty if the person may not have it."""

    def connected(self) -> datetime | None:
        """Call whenever events may have been missed. Returns from when to catch up."""

    def recent_places(self) -> list[RecentPlace]:
        """Where a missed message is likeliest, the latest first."""

    def report(self, topic: str, summary: str) -> None:
        """Tell the admins of something that was given up."""

    def advise(self, topic: str, words: str) -> None:
        """Tell the admins of something to put right that holds nothing up."""


class Gateway(Courier, Protocol):
    link: Link

    def account(self, account: str) -> Account:
        """As the platform has it now, so a removal counts from the next question."""

    def directory(self) -> Iterable[Account]:
        """Every human in the workspace or server; raises rather than return a part."""

    def reply_place(self, event: Event) -> Destination:
        """Where to answer a mention or a DM, starting the thread if need be."""

    def whisper(self, event: Event, message: Message, key: str, *, maybe_sent: bool) -> None:
        """Show a message to the event's person alone: in place if possible, else by DM."""

    def show_working(self, event: Event, working: bool) -> bool:
        """The platform's sign that a reply is coming. True if it outlasts a post in the thread."""

    def above(self, event: Event) -> list[ChannelMessage]:
        """What stands before a message, oldest first: its thread, or the channel's last few."""

    def show_home(self, account: str, card: Card) -> None:
        """Draw the bot's own page for one person, on a platform that has one."""

    def role_holders(self, role: str) -> frozenset[str] | None:
        """None when the platform will not say, or has no roles. A passing fault is raised."""

    def channel(self, channel: str) -> Channel:
        """Raises for one of a kind that cannot be captured."""

    def check_capture(self) -> None:
        """Raises if the app may not read what messages say."""

    def history(
        self, channel: str, since: datetime | None, cursor: str | None
    ) -> Iterator[tuple[str, list[ChannelMessage]]]:
        """Pages of messages, threads included, each with the cursor that resumes after it."""

    def download_headers(self, url: str) -> dict[str, str] | None:
        """None unless the address is the platform's own."""

    def listen(self, inbox: Inbox) -> None:
        """Receive events until the process is told to stop, reconnecting as needed."""
