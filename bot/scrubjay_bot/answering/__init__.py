"""From a question to quotes that answer it, or to a named silence, in three steps.

`search` gathers passages, a reader chooses among them, and `quotes` verifies what it chose.
"""

import logging
from collections.abc import Iterator

from scrubjay_bot.answer import MOST_CITATIONS, MOST_NEAREST, Answer, Claim, Page, Question, Status
from scrubjay_bot.answering import quotes
from scrubjay_bot.answering.builtin_reader import BuiltinReader
from scrubjay_bot.answering.query import Query, understand
from scrubjay_bot.answering.reading import Reader, Reading
from scrubjay_bot.answering.search import MOST_GATHERED, Gathered, by_keyword, gather
from scrubjay_bot.text.follow_ups import speaks_of_someone
from scrubjay_bot.text.names import names
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Refused, Unavailable
from scrubjay_storage.search import Passage

log = logging.getLogger(__name__)


def answer(
    question: Question, actor: Actor, builtin: BuiltinReader, reader: Reader | None = None
) -> Answer:
    query = understand(question)
    if query.small_talk:
        return Answer(Status.UNKNOWN, query.language, small_talk=query.small_talk)
    try:
        gathered = gather_for(query, actor, builtin)
        reading = (reader or builtin).read(gathered)
        return _verified(gathered, reading, actor)
    except (Refused, Unavailable):
        raise
    except Exception:
        # Whatever failed, it must not read as "nothing is known".
        log.exception("A search stage failed")
        matches = map(quotes.whole, _keyword_matches(query, actor))
        return Answer(Status.DEGRADED, query.language, tuple(matches))


def gather_for(
    query: Query, actor: Actor, builtin: BuiltinReader, most: int = MOST_GATHERED
) -> Gathered:
    """A follow-up's "she" is whoever the answer before it named, so that is looked up first."""
    person = ""
    if query.earlier and speaks_of_someone(query.text):
        before = understand(Question(query.earlier[-1], query.earlier[:-1]))
        for choice in builtin.read(gather(before, actor, builtin.models)).answers[:1]:
            person = next(iter(names(f"by {choice.words}")), "")
    return gather(query, actor, builtin.models, person, most)


def _verified(gathered: Gathered, reading: Reading, actor: Actor) -> Answer:
    query, explanation = gathered.query, (*_found(gathered), "", *reading.reasons)
    cited = quotes.verified(query, reading.answers, actor, reading.chances)[:MOST_CITATIONS]
    if cited:
        return Answer(
            Status.ANSWERED,
            query.language,
            tuple(citation for _, citation in cited),
            claims=tuple(Claim(t, n) for n, (choice, _) in enumerate(cited) for t in choice.claims),
            disagree=reading.disagree and len(cited) > 1,
            explanation=explanation,
        )
    if gathered.unseen:
        return Answer(
            Status.INDEXING, query.language, waiting=gathered.unseen, explanation=explanation
        )
    nearest = quotes.verified(query, reading.related, actor, reading.chances)[:MOST_NEAREST]
    records = (p for choice, _ in nearest if (p := choice.candidate.passage).record_id)
    return Answer(
        Status.UNKNOWN,
        query.language,
        nearest=tuple(citation for _, citation in nearest),
        pages=tuple(dict.fromkeys(Page(p.title, p.source, p.url, p.scope) for p in records)),
        explanation=explanation,
    )


def _keyword_matches(query: Query, actor: Actor) -> list[Passage]:
    try:
        return [candidate.passage for candidate in by_keyword(query, actor, MOST_CITATIONS)]
    except (Refused, Unavailable):
        raise
    except Exception:
        log.exception("The search by keyword failed too")
        return []


def _found(gathered: Gathered) -> Iterator[str]:
    query = gathered.query
    yield f'Searched {gathered.passages:,} passages for "{query.text}".'
    if query.names:
        yield f"It names: {', '.join(query.names)}."
    yield "meaning  keywords  passage"
    for c in gathered.candidates:
        yield f"{c.similarity:7.2f}  {c.keywords:8.2f}  {c.place}  {c.words[:60]}"
