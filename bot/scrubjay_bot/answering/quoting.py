"""Turns passages into citations: the answering sentence, and what stands around it."""

import re
from collections.abc import Sequence

from scrubjay_bot.answer import LONGEST_QUOTE, MOST_CITATIONS, Citation
from scrubjay_bot.answering import exchanges
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.text.markdown import plain
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import terms
from scrubjay_storage import search
from scrubjay_storage.database import Actor
from scrubjay_storage.search import Passage, Surroundings

_SURE_MARGIN = 3.0
_PARAGRAPH = re.compile(r"\S(?:.|\n(?!\s*\n))*")
_POINTS_BACK = re.compile(
    r"\b(?:it|its|this|that|these|those|they|their|them|he|she|such|then|there|however|but|also"
    r"|otherwise|instead|jednak|wtedy|wówczas|ponadto|ten|ta|tego|však|pak|tento|tato|toto)\b",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"\b(?:if|unless|except\w*|only|not|never|no longer|provided|until|must|appl(?:y|ies)"
    r"|jeśli|jeżeli|tylko|wyłącznie|oprócz|dotycz\w+|pokud|pouze|jen|kromě|platí)\b|:$",
    re.IGNORECASE,
)


def whole(passage: Passage) -> Citation:
    return _citation(passage, passage.text, passage.line)


def cite(query: Query, chosen: Sequence[Candidate], reader: Actor) -> tuple[Citation, ...]:
    """A passage that an earlier quote mostly covers is not quoted again."""
    citations: list[Citation] = []
    unquoted = list(chosen)
    with reader.transaction() as tx:
        while unquoted and len(citations) < MOST_CITATIONS:
            candidate = unquoted.pop(0)
            passage = candidate.passage
            around = search.surroundings(tx, passage.id, 3 * LONGEST_QUOTE)
            if around is None:
                citation = whole(passage)
            else:
                if passage.speaker:
                    start, end = exchanges.extent(candidate, around, unquoted)
                else:
                    start, end = _extent(query, candidate, around)
                quoted = range(around.start + start, around.start + end)
                unquoted = [c for c in unquoted if not _lies_in(c.passage, passage, quoted)]
                own = passage.start - around.start
                lines = around.text.count("\n", 0, start) - around.text.count("\n", 0, own)
                citation = _citation(passage, around.text[start:end], passage.line + lines)
            if all(citation.quote != other.quote for other in citations):
                citations.append(citation)
    return tuple(citations)


def _lies_in(passage: Passage, cited: Passage, quoted: range) -> bool:
    return passage.record_id == cited.record_id and passage.start + len(passage.text) // 2 in quoted


def _extent(query: Query, candidate: Candidate, around: Surroundings) -> tuple[int, int]:
    """Offsets into `around.text`."""
    text, passage = around.text, candidate.passage
    own = passage.start - around.start
    start, end = own + _preamble(query, candidate), own + len(passage.text)
    # Conditions and exceptions tend to follow.
    for _, first, last in around.spans:
        first, last = first - around.start, last - around.start
        if end < last <= len(text) and not text[end:first].strip():
            stops = (stop for _, stop in sentences(text, first, last))
            end = max([end, *(stop for stop in stops if stop - start <= LONGEST_QUOTE)])
    return start, end


def _preamble(query: Query, candidate: Candidate) -> int:
    """How much comes before the answering sentence and has no bearing on it."""
    text, span = candidate.passage.text, candidate.span
    if "row" in (candidate.passage.place or {}):
        return 0
    if not span:
        return _other_paragraphs(query, candidate) if query.language == candidate.language else 0
    if span.margin < _SURE_MARGIN:
        return 0
    spans = list(sentences(text, 0, len(text)))
    wanted = candidate.answering_sentence(query.text)
    index = next((i for i, (a, b) in enumerate(spans) if plain(text[a:b]) == wanted), 0)
    asked = set(terms(query.text)) - set(terms(f"{candidate.passage.heading} {wanted}"))
    while index and _POINTS_BACK.search(" ".join(text[slice(*spans[index])].split()[:6])):
        index -= 1
    for earlier, (start, end) in enumerate(spans[:index]):
        if _QUALIFIES.search(text[start:end]) or asked.intersection(terms(text[start:end])):
            return spans[earlier][0]
    return spans[index][0]


def _other_paragraphs(query: Query, candidate: Candidate) -> int:
    """With no reader to go by: the opening paragraphs that share no word with the question."""
    asked, skipped = set(terms(query.text)), 0
    if not asked.isdisjoint(terms(candidate.passage.heading)):
        return 0
    for paragraph in _PARAGRAPH.finditer(candidate.passage.text):
        if asked.intersection(terms(paragraph[0])):
            opening = " ".join(paragraph[0].split()[:6])
            return skipped if _POINTS_BACK.search(opening) else paragraph.start()
        if _QUALIFIES.search(paragraph[0]):
            return paragraph.start()
        skipped = paragraph.start()
    return 0


def _citation(passage: Passage, quote: str, line: int) -> Citation:
    if passage.kind == "conversation" or passage.place or not passage.line:
        # A whole turn or row is cited by the line that it starts on; 0 is for none.
        line = passage.line
    return Citation(
        quote=quote,
        source=passage.source,
        line=None if passage.record_id is None else line or None,
        url=passage.url,
        author=passage.author,
        date=passage.date,
        date_is_import=passage.date_is_import,
        scope=passage.scope,
        kind=passage.kind,
        standing=passage.standing,
        memory_id=passage.memory_id,
        record_id=passage.record_id,
        valid_until=passage.valid_until,
        outside=passage.outside,
        official=passage.official,
        **(passage.place or {}),
    )
