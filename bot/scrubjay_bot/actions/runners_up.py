"""More passages for a language model to draw on than a quoted answer shows."""

from datetime import datetime

from scrubjay_bot.answer import Answer, Citation, Question
from scrubjay_bot.answering import judging, quoting, retrieval, subjects
from scrubjay_bot.answering.query import understand
from scrubjay_bot.models import ModelError, Models
from scrubjay_storage.database import Actor
from scrubjay_storage.search import Passage

_RERANKED = 8
_MOST = 3


def runners_up(question: Question, quoted: Answer, reader: Actor, models: Models) -> list[Citation]:
    """Those that the reranker finds more likely relevant than not, best first."""
    query = understand(question, datetime.now().astimezone())
    try:
        found = retrieval.retrieve(query, reader, models).candidates
        found = [c for c in subjects.with_identifiers(query, found) if _may_add(c.passage, quoted)]
        found = subjects.on_subject(query, judging.shortlist(query, found), reader, models)
        found = found[:_RERANKED]
        english = all(query.language == c.language == "en" for c in found)
        scores = models.rerank(query.text, [c.text for c in found], english=english)
    except ModelError:
        return []
    ranked = sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0])
    return [quoting.whole(c.passage) for score, c in ranked[:_MOST] if score > 0]


def _may_add(passage: Passage, quoted: Answer) -> bool:
    shown = any(c.quote in passage.text or passage.text in c.quote for c in quoted.citations)
    # An unreviewed record may be the very thing that an approved memory corrects.
    outranked = passage.standing == "unreviewed" != quoted.citations[0].standing
    # A reranker does not notice that a chat line is about someone else.
    return not (shown or outranked or passage.speaker)
