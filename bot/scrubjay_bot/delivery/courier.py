"""What delivery needs from a chat platform."""

from collections.abc import Set
from dataclasses import dataclass
from typing import Any, Protocol

from scrubjay_bot.cards.card import Card

Message = dict[str, Any]
"""One rendered message, in the platform's own shape."""


class DeliveryError(Exception):
    """A platform or route did not take a message. The text names the cause and holds no secret."""

    def __init__(
        self, reason: str, *, permanent: bool = False, retry_after: float | None = None
    ) -> None:
        super().__init__(reason)
        self.permanent = permanent
        self.retry_after = retry_after


class Untrusted(DeliveryError):
    """A platform's certificate. It says nothing of the person or the channel, so it is not
    permanent, but the wait is long enough to send a card on by its next route."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, retry_after=900)


@dataclass(frozen=True)
class Destination:
    channel: str
    thread: str | None = None


@dataclass(frozen=True)
class Audience:
    """Who can see a message in a channel."""

    accounts: frozenset[str]
    """Every human who can see it now, guests and outsiders included."""
    public: bool
    """Any member of the team could look in without being invited."""


class Courier(Protocol):
    """Calls block, are safe from any thread and raise only `DeliveryError`.

    A long rate limit is raised with `retry_after` rather than slept through.
    """

    def render(self, card: Card) -> list[Message]:
        """The whole card in as few messages as fit, controls in the last."""

    def open_dm(self, account: str) -> Destination: ...

    def post(self, place: Destination, message: Message, key: str, *, maybe_sent: bool) -> str:
        """Return the message's id. `key` (at most 25 characters) is the same on every attempt.

        With `maybe_sent`, an earlier attempt may have arrived: find it rather than post twice.
        """

    def edit(self, place: Destination, message_id: str, message: Message) -> None: ...

    def audience(self, place: Destination, inside: Set[str] = frozenset()) -> Audience | None:
        """None when the platform will not say. A passing fault is raised.

        The accounts `inside` are known to be the team's people, and need no looking up.
        """
