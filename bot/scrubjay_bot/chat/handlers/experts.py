"""Who knows about a subject, as far as the audience may know."""

from collections.abc import Sequence

from scrubjay_bot.actions.experts import Known, who_knows
from scrubjay_bot.actions.questions import readable_scopes
from scrubjay_bot.answer import LONGEST_QUESTION
from scrubjay_bot.cards.answers import cited
from scrubjay_bot.cards.card import Block, Card, Heading, Note, notice
from scrubjay_bot.cards.format import joined
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import questions
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.translations import say


def name_them(attempt: ReplyAttempt, request: Request) -> None:
    subject, models = request.text.strip("?!. ")[:LONGEST_QUESTION], attempt.answerer.models
    room = questions.room_of(attempt) if attempt.event.kind == "mention" else None
    if room is None:
        attempt.tell(_card(attempt, who_knows(attempt.own, models, subject)))
        return
    attempt.post(_card(attempt, who_knows(room.reader, models, subject), to_all=True))
    further = set(readable_scopes(attempt.own)) - set(readable_scopes(room.reader))
    own = who_knows(attempt.own, models, subject) if further else []
    if more := [known for known in own if known.citation.scope in further]:
        card = _card(attempt, more)
        attempt.tell(Card(card.summary, (Note(questions.only_you()), *card.blocks)))


def _card(attempt: ReplyAttempt, found: Sequence[Known], *, to_all: bool = False) -> Card:
    if not found:
        return notice(say("I don't know. I found nothing on that with a name to it."))
    blocks: list[Block] = []
    for known in found:
        citation = known.citation
        attempt.note_quoted(citation.scope, citation.memory_id, citation.record_id, to_all)
        wrote = (say("{name} wrote", name=name) for name in known.wrote)
        approved = (say("{name} approved", name=name) for name in known.approved)
        blocks += [Heading(joined(*wrote, *approved)), *cited(citation)]
    names = ", ".join(name for known in found for name in (*known.wrote, *known.approved))
    lead = say("Try {names}.", names=names)
    return Card(lead, (*notice(lead).blocks, *blocks))
