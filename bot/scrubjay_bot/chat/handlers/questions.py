"""What the bot says to a question, and who gets to see it."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from scrubjay_bot.actions import errands, reports
from scrubjay_bot.actions.questions import Answerer, readable_scopes
from scrubjay_bot.answer import LONGEST_QUESTION, Answer, Question, Status
from scrubjay_bot.cards.answers import answer_card, ask_a_person, with_controls
from scrubjay_bot.cards.card import Card, Note, Quote, Text, notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.gateway import Event
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.monitoring import metrics
from scrubjay_bot.text.follow_ups import asks
from scrubjay_bot.translations import say
from scrubjay_storage import chat
from scrubjay_storage import errands as held
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Busy, Conflict, Forbidden

log = logging.getLogger(__name__)

_MOST_WAITING = 50


@dataclass(frozen=True)
class Room:
    """A channel, as far as a reply there goes."""

    reader: Actor
    """Reads only what everyone there may."""
    public: bool


def room_of(attempt: ReplyAttempt) -> Room | None:
    """None if who sees it cannot be established."""
    try:
        audience = attempt.roster.audience(attempt.event.place)
    except DeliveryError as error:
        # A private answer now is worth more than a public one in a minute.
        log.warning("Cannot tell who sees %s: %s", attempt.event.place.channel, error)
        return None
    if audience is None:
        return None
    accounts = audience.accounts | {attempt.event.account}
    reader = attempt.own.before(attempt.roster.platform, accounts, public=audience.public)
    return Room(reader, audience.public)


def is_busy(attempt: ReplyAttempt) -> bool:
    if busy := attempt.stored.behind > _MOST_WAITING:
        metrics.BUSY.inc()
    return busy


def question_of(attempt: ReplyAttempt, text: str | None = None) -> Question:
    event = attempt.event
    # A DM has no threads to mark where one subject ends, so time does.
    within = timedelta(days=1) if event.place.thread else timedelta(minutes=10)
    with attempt.roster.reader.transaction() as tx:
        earlier = chat.earlier_questions(tx, event.id, within, 3)
    before = tuple(asked[:LONGEST_QUESTION] for asked in earlier if asked)
    return Question(text or _asked(event), before)


def _asked(event: Event) -> str:
    """A forwarded message is the story, and the person's own words are the question on it."""
    room = max(LONGEST_QUESTION - len(event.text) - 1, 0)
    forwarded = "\n".join(forward.text for forward in event.forwards)[:room]
    return f"{forwarded}\n{event.text}".strip()


def answer(attempt: ReplyAttempt, question: Question) -> None:
    if is_busy(attempt):
        raise Busy("I have too many questions waiting just now. Please ask again in a minute.")
    if attempt.event.kind != "mention":
        attempt.whisper(_own_answer(attempt, attempt.answerer, question))
        return
    room = room_of(attempt)
    if room and post(attempt, room, question, shown := attempt.answerer.ask(room.reader, question)):
        whisper_more(
            attempt, question, attempt.answerer.beyond(shown, room.reader, attempt.own, question)
        )
        return
    why = say("I am answering privately, because I could not answer safely in that channel.")
    try:
        # For all that is known, the channel is a private one.
        attempt.whisper(_own_answer(attempt, attempt.answerer.on_server(), question, why))
    except DeliveryError as error:
        if not error.permanent:
            raise
        # This does not depend on what was found, so it hints at nothing.
        cannot = say(
            "I can only answer you privately here, and I can't message you. Please use /scrubjay."
        )
        attempt.post(notice(cannot))


def post(attempt: ReplyAttempt, room: Room, question: Question, shown: Answer) -> bool:
    """Before anything more is looked for, so that not even its timing is a hint. False if the
    channel cannot be answered in."""
    try:
        attempt.post(_card(attempt, question, shown, room=room))
    except DeliveryError as error:
        if not error.permanent:
            raise
        log.warning("Could not post in %s: %s", attempt.event.place.channel, error)
        return False
    return True


def only_you() -> str:
    return say(
        "Only you can see this. It comes from sources that not everyone in that channel may read."
    )


def whisper_more(attempt: ReplyAttempt, question: Question, fuller: Answer | None) -> None:
    if fuller:
        attempt.whisper(_card(attempt, question, fuller, only_you(), key=f"{attempt.key}p"))


def _own_answer(
    attempt: ReplyAttempt, answerer: Answerer, question: Question, preface: str | None = None
) -> Card:
    if not readable_scopes(attempt.person):
        raise Forbidden(
            "You have not been given access to anything in this team's memory. "
            "One of its admins can change that."
        )
    found = answerer.ask(attempt.own, question)
    sharable = attempt.event.kind == "command" and bool(_room_for(attempt, found))
    return _card(attempt, question, found, preface, sharable=sharable)


def _room_for(attempt: ReplyAttempt, found: Answer) -> Room | None:
    """The channel, if everyone there may read all that the answer quotes."""
    if (
        found.status is not Status.ANSWERED
        or attempt.event.direct
        or not (room := room_of(attempt))
    ):
        return None
    return room if {c.scope for c in found.citations} <= set(readable_scopes(room.reader)) else None


def share(attempt: ReplyAttempt, key: str) -> None:
    """It is asked afresh for the channel, whose members may have changed since."""
    question = Question(errands.held(attempt.person, key, "question")["text"])
    with attempt.person.transaction() as tx:
        if attempt.stored.attempts == 1 and held.holds(tx, f"{key}s"):
            raise Conflict("That has been shared already.")
    room = room_of(attempt)
    found = room and attempt.answerer.ask(room.reader, question)
    if not (room and found and found.status is Status.ANSWERED):
        raise Forbidden("I cannot share that: not everyone in this channel may read it now.")
    card = _card(attempt, question, found, room=room, key=f"{key}s")
    asker = attempt.gateway.account(attempt.event.account)
    lead = Text(say("{name} asked:", name=asker.display_name or asker.name))
    try:
        attempt.post(Card(card.summary, (lead, Quote(question.text), *card.blocks)))
    except DeliveryError as error:
        if not error.permanent:
            raise
        raise Forbidden("I cannot write in this channel. Invite me to it first.") from None


def thumb(attempt: ReplyAttempt, key: str, *, up: bool) -> None:
    reports.give_thumb(attempt.person, key[:24], up)
    if up:
        attempt.tell(notice(say("Thank you.")))
    else:
        said = say("Thank you. If a quote is wrong, “This is wrong” gets it mended.")
        attempt.tell(notice(said, ask_a_person(key)))


def _card(
    attempt: ReplyAttempt,
    question: Question,
    found: Answer,
    preface: str | None = None,
    *,
    room: Room | None = None,
    key: str | None = None,
    sharable: bool = False,
) -> Card:
    """Also keeps what the card's buttons, a warning about guests or an erasure will need.

    With `room`, everyone there sees it. `key` is for a further card on the same question.
    """
    key = key or attempt.key
    if not found.small_talk:
        reports.hold_question(
            *(attempt.person, key, question.text, found, attempt.answerer.models),
            public_in=(attempt.bound_scope or "system") if room and room.public else None,
            place=attempt.beginning if room or attempt.event.kind == "dm" else None,
        )
        reports.count_question(attempt.person, key[:24], found)
    for cited in (*found.citations, *found.nearest):
        attempt.note_quoted(cited.scope, cited.memory_id, cited.record_id, bool(room))
    card = answer_card(found, preface)
    if found.status is Status.UNKNOWN and not found.small_talk and not asks(question.text):
        hint = Note(say("If you wanted me to do something, say “help” to see what I understand."))
        card = Card(card.summary, (*card.blocks, hint))
    return with_controls(card, found, key, sharable=sharable)
