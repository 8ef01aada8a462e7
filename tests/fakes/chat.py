"""How a test drives a local chat server, so that one journey runs on every platform."""

from dataclasses import dataclass, field
from typing import Any, Protocol


@dataclass(frozen=True)
class Seen:
    """A bot's message as a person saw it at one moment. It can be clicked after it changes."""

    id: str
    text: str
    """Everything readable in it, with the platform's escaping undone."""
    controls: tuple[str, ...]
    """Labels of its buttons and pickers."""
    thread: str | None
    """The message whose thread it is in."""
    pings: tuple[str, ...]
    """Whom the platform would notify because of its text."""
    raw: Any = field(default=None, repr=False, compare=False)
    stressed: tuple[str, ...] = ()
    """The words of its quotes that are bold."""
    links: tuple[str, ...] = ()


class ChatServer(Protocol):
    """A context manager. Its methods are synchronous and return without waiting for the bot."""

    name: str
    """`slack` or `discord`."""
    env: dict[str, str]
    """The `SCRUBJAY_*` settings that point Scrubjay at this server."""
    violations: list[str]
    """Requests refused as malformed or over a limit. A healthy bot leaves this empty."""

    limits: Any
    """The platform's rate limits: `speed` is how fast their clock runs, `refused` whom they hit."""

    def calls_made(self) -> list[str]:
        """The method or route of every request so far."""

    def wait_connected(self, timeout=60):
        """Until the bot can receive messages and commands."""

    def add_user(self, name, status="member") -> str:
        """`member`, `guest` or `outsider`. A connected bot hears of it as it really would."""

    def remove_user(self, user): ...

    def add_channel(self, name, members, *, private=False) -> str:
        """The bot is in it. On Discord a public channel is open to members, not to guests."""

    def join(self, channel, user): ...

    def mention(self, user, channel, text, thread=None) -> str: ...

    def dm(self, user, text) -> str: ...

    def write(self, user, channel, text, thread=None) -> str:
        """A message that is not for the bot."""

    def forward(self, user, channel, author, text, comment="") -> str:
        """`user` forwards `author`'s words; with no channel, to the bot. Discord has no comment."""

    def edit(self, channel, message, text): ...

    def delete(self, channel, message): ...

    def make_private(self, channel):
        """Those who have written in it stay."""

    def drop_file(self, user, name, data, content_type=...):
        """In a DM to the bot."""

    def command(self, user, channel, text): ...

    def click(self, user, seen, label, value=""):
        """`value` fills the form that the button opens, or is the account or label to pick.

        Returns the text that the form started with, if one opened.
        """

    def shortcut(self, user, channel, author, text) -> str:
        """`author` says `text`, and `user` picks "Remember this" on it. Returns its permalink."""

    def leave(self, channel, user): ...

    def public(self, channel) -> list[Seen]:
        """The bot's messages in a channel and its threads as they now read, oldest first."""

    def private(self, user) -> list[Seen]:
        """The bot's DMs and ephemeral messages to one person, oldest first."""

    def signs_of_work(self) -> list[str]:
        """The channel of each time that the bot has shown that a reply was coming."""

    def rate_limit_posts(self, count, retry_after):
        """Answer the next `count` posts with 429."""

    def lose_reply_to_next_post(self):
        """Take the next post, then drop the connection without answering."""

    def redeliver_last_event(self): ...

    def drop_connection(self): ...

    def freeze(self, frozen=True):
        """The connection for events stays open and says nothing, while the API goes on."""

    def close_dms(self, user):
        """DMs to this person fail for good, while the account stays listed."""

    def hide_members(self, channel):
        """The bot can no longer establish who sees this channel."""
