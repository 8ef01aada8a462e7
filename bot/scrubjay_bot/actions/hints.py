"""What a proposal seems to repeat or contradict, for its approver's card."""

from contextlib import suppress
from dataclasses import dataclass, field
from heapq import nlargest

from scrubjay_bot.answer import LONGEST_QUESTION
from scrubjay_bot.answering.query import Query
from scrubjay_bot.answering.search import gather
from scrubjay_bot.hints.relations import relate
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.markdown import plain
from scrubjay_bot.text.terms import terms
from scrubjay_storage import documents, proposals
from scrubjay_storage.database import Actor, Transaction
from scrubjay_storage.proposals import Hint, MemoryVersion

_NEAREST = 5
_EXAMINED = 2
_SAME_SUBJECT = 0.5
_DENIED = 2.0


@dataclass(frozen=True)
class Found:
    memories: list[Hint] = field(default_factory=list)
    official_passages: list[int] = field(default_factory=list)


def find_hints(
    reader: Actor, scope: str, text: str, models: Models | None, but: str | None = None
) -> Found:
    """Sought in the scope and `system`. Each card shows only those that its audience may read."""
    if models is None:
        return Found()
    reader, official = reader.within(scope), []
    with suppress(ModelError):
        official = _among_official(reader, text[:LONGEST_QUESTION], models)
    return Found(_among_memories(reader, scope, text, models, but), official)


def add_hints(tx: Transaction, proposal: MemoryVersion, found: Found) -> None:
    proposals.add_hints(tx, proposal, found.memories)
    if found.official_passages:
        proposals.add_official_hints(tx, proposal, found.official_passages)


def _among_memories(
    reader: Actor, scope: str, text: str, models: Models, but: str | None
) -> list[Hint]:
    vector = None
    with suppress(ModelError):
        vector = models.embed_passages([text])[0].tolist()
    words = terms(text)
    with reader.transaction() as tx:
        near = proposals.nearest(tx, words, models.embedder_name, vector, _NEAREST)
        waiting = proposals.lately_proposed(tx, scope)
    # One that waits is hinted at only once it has been approved.
    near += nlargest(_NEAREST, waiting, key=lambda other: len(set(words) & set(terms(other.text))))
    near = [other for other in near if other.id != but]
    relations = relate(text, [other.text for other in near], models) if near else []
    hints = [Hint(how, other) for how, other in zip(relations, near, strict=True) if how]
    return sorted(hints, key=lambda hint: (hint.other.status, hint.relation))


def _among_official(reader: Actor, text: str, models: Models) -> list[int]:
    with reader.transaction() as tx:
        if not documents.any_official(tx):
            return []
    query = Query(text, detect(text))
    near = [c for c in gather(query, reader, models).candidates if c.passage.official][:_NEAREST]
    relations = relate(text, [plain(c.passage.text) for c in near], models)
    denying = [c for c, how in zip(near, relations, strict=True) if how == "contradiction"]
    # A handbook seldom words a rule as a proposal does, so the nearest are also read.
    close = [c for c in near[:_EXAMINED] if c.language == "en" and c.similarity >= _SAME_SUBJECT]
    if close and query.english and not denying:
        read = models.examine([c.text for c in close], [text] * len(close))
        denying = [
            c
            for c, e in zip(close, read, strict=True)
            if e.denied - max(e.follows, e.open) > _DENIED
        ]
    return [c.passage.id for c in denying]
