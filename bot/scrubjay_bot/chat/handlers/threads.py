"""Reading the room: the question above a mention, and questions that mention nobody."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from scrubjay_bot.answer import LONGEST_QUESTION, Question, Status
from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.gateway import ChannelMessage
from scrubjay_bot.chat.handlers import browsing, questions, undo
from scrubjay_bot.chat.handlers.admin import as_admin, here
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.client import redact
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.text.follow_ups import asks, leans_on_earlier
from scrubjay_bot.text.language import spoken_in
from scrubjay_bot.text.words import fold
from scrubjay_bot.translations import locale, say, switch_to
from scrubjay_storage import chat
from scrubjay_storage.errors import Invalid

log = logging.getLogger(__name__)

_STILL_IN_SIGHT = timedelta(hours=12)
_CALLED = re.compile(r"^\W*(\w+)\s*[,:]|,\s*(\w+)\W*$")


def before(attempt: ReplyAttempt) -> list[ChannelMessage]:
    """What stands above the event's message, oldest first."""
    event = attempt.event
    try:
        return attempt.gateway.above(event) if event.kind in ("mention", "overheard") else []
    except DeliveryError as error:
        if not error.permanent:
            raise
        raise Invalid(f"I cannot read the messages here. {error}.") from None


def _pointed_at(attempt: ReplyAttempt, above: Sequence[ChannelMessage]) -> str | None:
    said = [one.message for one in above if one.by == "person" and one.message.text.strip(" ?")]
    if replied := [m for m in said if m.id == attempt.event.reply_to]:
        return replied[0].text
    if not attempt.event.in_thread:
        said = [m for m in said if m.at > attempt.received_at - _STILL_IN_SIGHT]
    said = [m for m in said if not attempt.phrasebook.understand(m.text)]
    asked = [m for m in said if asks(m.text)] or said
    return asked[-1].text if asked else None


def answer_above(attempt: ReplyAttempt) -> None:
    if attempt.event.forwards:
        questions.answer(attempt, questions.question_of(attempt))
    elif text := _pointed_at(attempt, before(attempt)):
        text = redact(text)[-LONGEST_QUESTION:]
        with attempt.roster.reader.transaction() as tx:
            chat.reword(tx, attempt.event.id, text)
        if not attempt.preferences.language_chosen and (language := spoken_in(text)):
            switch_to(language)
        questions.answer(attempt, questions.question_of(attempt, text))
    else:
        browsing.show_help(attempt)


def answer(attempt: ReplyAttempt) -> None:
    """Called into people's thread with "and for interns?", it reads what they had asked."""
    question = questions.question_of(attempt)
    if attempt.event.in_thread and not question.earlier and leans_on_earlier(question.text):
        try:
            if earlier := _pointed_at(attempt, before(attempt)):
                question = replace(question, earlier=(redact(earlier)[-LONGEST_QUESTION:],))
        except (DeliveryError, Invalid) as error:
            log.warning("Answering without the thread: %s", error)
    questions.answer(attempt, question)


def overhear(attempt: ReplyAttempt) -> bool:
    """False if it kept quiet. Nobody called the bot, so it never speaks only to report a fault."""
    event = attempt.event
    question = questions.question_of(attempt)
    if questions.is_busy(attempt) or len(question.text) > LONGEST_QUESTION:
        return False
    with attempt.roster.reader.transaction() as tx:
        follows_up = event.in_thread and chat.takes_part(tx, event.conversation)
    above = before(attempt) if follows_up else []
    if _for_someone_else(attempt, above) or not (room := questions.room_of(attempt)):
        return False
    if expected := follows_up and _expects_reply(attempt, question, above):
        attempt.signs.show(event, locale().language)
    shown = attempt.answerer.ask(room.reader, question)
    sure = shown.status is Status.ANSWERED and not shown.disagree
    if shown.small_talk or not (sure or expected):
        return False
    if questions.post(attempt, room, question, shown) and follows_up:
        fuller = attempt.answerer.beyond(shown, room.reader, attempt.own, question)
        questions.whisper_more(attempt, question, fuller)
    return True


def _for_someone_else(attempt: ReplyAttempt, above: Sequence[ChannelMessage]) -> bool:
    event = attempt.event
    if any(one.message.id == event.reply_to and one.by != "us" for one in above):
        return True
    authors = {fold(word) for one in above for word in (one.message.author or "").split()}
    called = {fold(name) for found in _CALLED.findall(event.text) for name in found if name}
    return (
        bool(called & authors)
        or attempt.phrasebook.understand(event.text, event.named, overheard=True) is not None
    )


def _expects_reply(
    attempt: ReplyAttempt, question: Question, above: Sequence[ChannelMessage]
) -> bool:
    """So that even "I don't know" is worth saying: the bot spoke last, or only they have since."""
    others = [one for one in above if one.message.account != attempt.event.account]
    return "?" in question.text and bool(others) and others[-1].by == "us"


def auto_answer(attempt: ReplyAttempt, request: Request) -> None:
    admin, channel, on = as_admin(attempt), here(attempt), request.intent == "auto_answer_on"
    try:
        if on:
            attempt.gateway.check_capture()
    except DeliveryError as error:
        if not error.permanent:
            raise
        raise Invalid(f"I cannot read the messages here. {error}.") from None
    with admin.managing() as tx:
        was = chat.answers_unasked(tx, channel)
        chat.set_answers_unasked(tx, channel, on)
    undo.keep(attempt, "auto-answer", channel=channel, on=was)
    said = (
        say("I now answer questions here without a mention, in a thread, when I am sure.")
        if on
        else say("I now answer here only when I am mentioned.")
    )
    attempt.tell(notice(said, undo.button(attempt)))
