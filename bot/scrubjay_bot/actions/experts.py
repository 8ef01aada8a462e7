"""Who has written or approved something on a subject."""

from dataclasses import dataclass, field

from scrubjay_bot.answer import Citation, Question
from scrubjay_bot.answering import quotes
from scrubjay_bot.answering.query import understand
from scrubjay_bot.answering.search import gather
from scrubjay_bot.models import Models
from scrubjay_storage import documents, proposals
from scrubjay_storage.database import Actor, Transaction

_WEIGHED = 20
_MOST_PEOPLE = 5
_HOLDS_THE_WORDS = 0.7
_CLOSE = 0.45
_RELEVANT = 0.0


@dataclass
class Known:
    """A quote, and who stands behind it."""

    citation: Citation
    wrote: list[str] = field(default_factory=list)
    approved: list[str] = field(default_factory=list)


def who_knows(reader: Actor, models: Models, subject: str) -> list[Known]:
    """Each person once, with their nearest quote. Asking about a thing is not knowing it."""
    query = understand(Question(subject))
    if query.small_talk:
        return []
    found = gather(query, reader, models).candidates[:_WEIGHED]
    found = [c for c in found if not (c.passage.outside or c.words.rstrip().endswith("?"))]
    scores = models.rerank(subject, [c.text for c in found], english=query.english) if found else []
    known, named = list[Known](), set[str | None]([None])
    with reader.transaction() as tx:
        for score, c in sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0]):
            if score < _RELEVANT and c.keywords < _HOLDS_THE_WORDS and c.similarity < _CLOSE:
                continue
            citation = quotes.whole(c.passage)
            writer, approver = _behind(tx, citation)
            entry = Known(citation)
            for name, names in ((writer, entry.wrote), (approver, entry.approved)):
                if name and name not in named and len(named) <= _MOST_PEOPLE:
                    names.append(name)
                    named.add(name)
            if entry.wrote or entry.approved:
                known.append(entry)
    return known


def _behind(tx: Transaction, citation: Citation) -> tuple[str | None, str | None]:
    if citation.record_id:
        approver, uploader = documents.approver_and_uploader(tx, citation.record_id)
        return citation.author or uploader, approver
    versions = proposals.history(tx, citation.memory_id or "")
    held = next(version for version in reversed(versions) if version.status == "approved")
    return held.proposed_by if proposals.by_a_person(tx, held.id) else None, held.decided_by
