"""What the bot says to a question, and who gets to see it."""

import logging
from datetime import timedelta

from scrubjay_bot.actions import errands
from scrubjay_bot.actions.questions import Answerer, readable_scopes
from scrubjay_bot.answer import LONGEST_QUESTION, Answer, Question, Status
from scrubjay_bot.cards.answers import answer_card, with_controls
from scrubjay_bot.cards.card import Card, notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.gateway import Event
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.monitoring import metrics
from scrubjay_bot.text.language import detect
from scrubjay_bot.translations import say
from scrubjay_storage import chat
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Busy

log = logging.getLogger(__name__)

_MOST_WAITING = 50


def answer(attempt: ReplyAttempt) -> None:
    event = attempt.event
    if attempt.stored.behind > _MOST_WAITING:
        metrics.BUSY.inc()
        raise Busy(say("busy", detect(event.text)))
    # A DM has no threads to mark where one subject ends, so time does.
    within = timedelta(days=1) if event.place.thread else timedelta(minutes=10)
    with attempt.roster.reader.transaction() as tx:
        earlier = chat.earlier_questions(tx, event.id, within, 3)
    question = Question(_asked(event), tuple(text[:LONGEST_QUESTION] for text in earlier if text))
    own = attempt.person.within(attempt.bound_scope)
    if event.kind != "mention":
        attempt.whisper(_own_answer(attempt, attempt.answerer, own, question))
    elif not _answer_in_channel(attempt, own, question):
        try:
            # For all that is known, the channel is a private one.
            attempt.whisper(
                _own_answer(attempt, attempt.answerer.on_server(), own, question, "in_private")
            )
        except DeliveryError as error:
            if not error.permanent:
                raise
            # This does not depend on what was found, so it hints at nothing.
            attempt.post(notice(say("cannot_whisper", detect(question.text))))


def _asked(event: Event) -> str:
    """A forwarded message is the story, and the person's own words are the question on it."""
    room = max(LONGEST_QUESTION - len(event.text) - 1, 0)
    forwarded = "\n".join(forward.text for forward in event.forwards)[:room]
    return f"{forwarded}\n{event.text}".strip()


def _own_answer(
    attempt: ReplyAttempt,
    answerer: Answerer,
    own: Actor,
    question: Question,
    preface: str | None = None,
) -> Card:
    if not readable_scopes(attempt.person):
        return notice(say("no_access", detect(question.text)))
    return _card(attempt, answerer.ask(own, question), preface)


def _answer_in_channel(attempt: ReplyAttempt, own: Actor, question: Question) -> bool:
    """False if the channel cannot be answered in."""
    try:
        audience = attempt.roster.audience(attempt.event.place)
    except DeliveryError as error:
        # A private answer now is worth more than a public one in a minute.
        log.warning("Cannot tell who sees %s: %s", attempt.event.place.channel, error)
        return False
    if audience is None:
        return False
    accounts = audience.accounts | {attempt.event.account}
    shared = own.before(attempt.roster.platform, accounts, public=audience.public)
    shown = attempt.answerer.ask(shared, question)
    try:
        # Posted before anything more is looked for, so that not even its timing is a hint.
        attempt.post(_card(attempt, shown, to_all=True, public=audience.public))
    except DeliveryError as error:
        if not error.permanent:
            raise
        log.warning("Could not post in %s: %s", attempt.event.place.channel, error)
        return False
    if fuller := attempt.answerer.beyond(shown, shared, own, question):
        attempt.whisper(_card(attempt, fuller, "only_you"))
    return True


def _card(
    attempt: ReplyAttempt,
    found: Answer,
    preface: str | None = None,
    *,
    to_all: bool = False,
    public: bool = False,
) -> Card:
    """Also keeps what the card's buttons, a warning about guests or an erasure will need."""
    if found.status is Status.UNKNOWN and not found.small_talk:
        errands.hold_question(
            attempt.person, attempt.key, _asked(attempt.event), attempt.bound_scope, public=public
        )
    for cited in (*found.citations, *found.nearest):
        attempt.note_quoted(cited.scope, cited.memory_id, cited.record_id, to_all)
    return with_controls(answer_card(found, preface), found, attempt.key)
