"""One attempt at replying to one event."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from scrubjay_bot.actions import preferences
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.cards.card import Card
from scrubjay_bot.chat.gateway import Event, Gateway
from scrubjay_bot.chat.groups import Groups
from scrubjay_bot.chat.phrasebook import Phrasebook
from scrubjay_bot.chat.roster import Roster
from scrubjay_bot.chat.signs import Signs
from scrubjay_bot.delivery.courier import Destination, Message
from scrubjay_storage import chat
from scrubjay_storage.chat import StoredEvent
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid
from scrubjay_storage.preferences import Preferences


@dataclass(frozen=True)
class OwedReply:
    card: Card
    at_home: bool = False


@dataclass(frozen=True)
class ReplyAttempt:
    event: Event
    stored: StoredEvent
    gateway: Gateway
    roster: Roster
    groups: Groups
    answerer: Answerer
    phrasebook: Phrasebook
    signs: Signs
    owed: list[OwedReply] = field(default_factory=list)
    _drawn: Counter[str] = field(default_factory=Counter)

    @cached_property
    def person(self) -> Actor:
        return self.roster.reader.as_person(self.roster.person(self.event.account))

    @cached_property
    def own(self) -> Actor:
        """The person, narrowed as the channel is bound."""
        return self.person.within(self.bound_scope)

    @cached_property
    def preferences(self) -> Preferences:
        """By the platform's last word on whose account it is, so that it costs no call."""
        return preferences.own(self.roster.reader.as_person(self.roster.known(self.event.account)))

    @property
    def received_at(self) -> datetime:
        return datetime.now(UTC) - self.stored.age

    @property
    def beginning(self) -> dict[str, Any] | None:
        """Where to say how the matter ends, if others can see that it began there."""
        event = self.event
        if event.kind not in ("mention", "overheard", "dm"):
            return None
        return {"platform": self.roster.platform, **asdict(event.place), "direct": event.direct}

    @cached_property
    def bound_scope(self) -> str | None:
        with self.roster.reader.transaction() as tx:
            return chat.bound_scope(tx, self.roster.platform, self.event.place.channel)

    @property
    def key(self) -> str:
        """Short enough for a button, and the same on every attempt."""
        return _digest(f"{self.roster.platform} {self.event.id}")

    def picked(self, account: str) -> int:
        """The person behind an account that was picked or mentioned."""
        if (person := self.roster.person(account)) is None:
            raise Invalid("I do not know that account as one of this team.")
        return person

    def note_quoted(
        self, scope: str, memory: str | None = None, record: int | None = None, to_all: bool = False
    ) -> None:
        """Kept for a warning about guests, and for the list of what an erasure cannot reach."""
        with self.person.transaction() as tx:
            chat.note_quoted(tx, self.event.place.channel or "home", to_all, scope, memory, record)

    def tell(self, card: Card, *, at_home: bool = False) -> None:
        """For the person alone, once all is done, so that failing to send repeats nothing."""
        # Whoever was only overheard has asked the bot nothing, and needs no word of a fault.
        if self.event.kind != "overheard":
            self.owed.append(OwedReply(card, at_home))

    def send_owed(self) -> None:
        for reply in self.owed:
            if reply.at_home:
                self.gateway.show_home(self.event.account, reply.card)
            else:
                self.whisper(reply.card, "owed")

    def post(self, card: Card, manner: str = "post", place: Destination | None = None) -> None:
        """Now, for everyone to see. By default where a reply to the event belongs."""
        for key, message in self._unsent(manner, card):
            where = place or self.gateway.reply_place(self.event)
            self.gateway.post(where, message, key, maybe_sent=self.stored.attempts > 1)
            if where.thread and place is None:
                self.signs.ended(self.event)

    def whisper(self, card: Card, manner: str = "whisper") -> None:
        """Now, for the person alone."""
        if self.event.kind == "dm":
            self.post(card, manner)
            return
        for key, message in self._unsent(manner, card):
            self.gateway.whisper(self.event, message, key, maybe_sent=self.stored.attempts > 1)

    def _unsent(self, manner: str, card: Card) -> Iterator[tuple[str, Message]]:
        """Each message that no attempt has sent, marked as sent when the caller comes back."""
        for message in self.gateway.render(card):
            self._drawn[manner] += 1
            key = _digest(f"{self.event.id} {manner} {self._drawn[manner]}")
            if key not in self.stored.sent:
                yield key, message
                with self.roster.reader.transaction() as tx:
                    chat.mark_sent(tx, self.event.id, key)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
