"""Step three verifies. Whichever reader chose, a quote is cut here from what Postgres still shows
the asker, and takes its source, kind and standing from there."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from scrubjay_bot.answer import LONGEST_QUOTE, Citation
from scrubjay_bot.answering import exchanges
from scrubjay_bot.answering.query import Query
from scrubjay_bot.answering.reading import Choice
from scrubjay_bot.text import line_links
from scrubjay_bot.text.markdown import plain
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import terms
from scrubjay_storage import search
from scrubjay_storage.database import Actor
from scrubjay_storage.search import Passage, Surroundings

_PARAGRAPH = re.compile(r"\S(?:.|\n(?!\s*\n))*")
_POINTS_BACK = re.compile(
    r"\b(?:it|its|this|that|these|those|they|their|them|he|she|such|then|there|however|but|also"
    r"|otherwise|instead|jednak|wtedy|wówczas|ponadto|ten|ta|tego|však|pak|tento|tato|toto)\b",
    re.IGNORECASE,
)
_QUALIFIES = re.compile(
    r"\b(?:if|unless|except\w*|only|not|never|no longer|provided|until|must|appl(?:y|ies)"
    r"|jeśli|jeżeli|tylko|wyłącznie|oprócz|dotycz\w+|pokud|pouze|jen|kromě|platí)\b|:$|\[ \]",
    re.IGNORECASE,
)


def whole(passage: Passage) -> Citation:
    return _citation(passage, passage.text, passage.line)


def verified(
    query: Query, choices: Sequence[Choice], actor: Actor, chances: Mapping[int, float]
) -> list[tuple[Choice, Citation]]:
    """Without what has gone or been closed to the asker meanwhile, or is in an earlier quote."""
    cited: list[tuple[Choice, Citation]] = []
    covered: list[tuple[int | None, range]] = []
    with actor.transaction() as tx:
        current = {p.id: p for p in search.passages(tx, [c.candidate.passage.id for c in choices])}
        for choice in choices:
            if (passage := current.get(choice.candidate.passage.id)) is None:
                continue
            middle = passage.start + len(passage.text) // 2
            repeats = any(of == passage.record_id and middle in part for of, part in covered)
            citation = whole(passage)
            around = search.surroundings(tx, passage.id, 3 * LONGEST_QUOTE)
            if around and not citation.headers:
                if passage.speaker:
                    start, end = exchanges.extent(choice.candidate, around, chances)
                else:
                    start, end = _extent(query, choice, around)
                covered.append((passage.record_id, range(around.start + start, around.start + end)))
                own = passage.start - around.start
                lines = around.text.count("\n", 0, start) - around.text.count("\n", 0, own)
                citation = _citation(passage, around.text[start:end], passage.line + lines)
                ids = (
                    i
                    for i, a, b in around.spans
                    if a < around.start + end and b > around.start + start
                )
                citation = replace(citation, passage_ids=tuple(ids))
            repeats |= any(citation.quote == other.quote for _, other in cited)
            if choice.claims or not repeats:
                cited.append(
                    (
                        choice,
                        replace(
                            citation, superseded=choice.superseded, words=_answering(query, choice)
                        ),
                    )
                )
    return cited


def _answering(query: Query, choice: Choice) -> str:
    """With no span to go by, the sentence that shares the most words with the question."""
    if choice.words or choice.likeliest:
        return choice.words or choice.likeliest
    text, language = choice.candidate.passage.text, choice.candidate.language
    asked = set(terms(query.text, query.language))
    said = [plain(text[a:b]) for a, b in sentences(text, 0, len(text))]
    shared = [len(asked.intersection(terms(sentence, language))) for sentence in said]
    return said[shared.index(max(shared))] if any(shared) or len(said) == 1 else ""


def _extent(query: Query, choice: Choice, around: Surroundings) -> tuple[int, int]:
    """Offsets into `around.text`."""
    text, passage = around.text, choice.candidate.passage
    own = passage.start - around.start
    start, end = own + _preamble(query, choice), own + len(passage.text)
    # Conditions and exceptions tend to follow.
    for _, first, last in around.spans:
        first, last = first - around.start, last - around.start
        if end < last <= len(text) and not text[end:first].strip():
            stops = (stop for _, stop in sentences(text, first, last))
            end = max([end, *(stop for stop in stops if stop - start <= LONGEST_QUOTE)])
    return start, end


def _preamble(query: Query, choice: Choice) -> int:
    """How much comes before the answer and has no bearing on it."""
    passage, language = choice.candidate.passage, choice.candidate.language
    text, asked = passage.text, set(terms(query.text, query.language))
    heading = set(terms(passage.heading, language))
    if "row" in (passage.place or {}):
        return 0
    if choice.words:
        spans = list(sentences(text, 0, len(text)))
        holding = [choice.words in plain(text[a:b]) for a, b in spans]
    elif query.language == language != "en" and asked.isdisjoint(heading):
        # With no span reader to go by: the first paragraph that shares a word with the question.
        spans = [paragraph.span() for paragraph in _PARAGRAPH.finditer(text)]
        holding = [not asked.isdisjoint(terms(text[a:b], language)) for a, b in spans]
    else:
        return 0
    index = holding.index(True) if any(holding) else 0
    asked -= heading | set(terms(text[slice(*spans[index])], language))
    while index and _POINTS_BACK.search(" ".join(text[slice(*spans[index])].split()[:6])):
        index -= 1
    for start, end in spans[:index]:
        if _QUALIFIES.search(text[start:end]) or asked.intersection(
            terms(text[start:end], language)
        ):
            return start
    return spans[index][0]


def _citation(passage: Passage, quote: str, line: int) -> Citation:
    place = passage.place or {}
    if passage.kind == "conversation" or place or not passage.line:
        # A whole turn or row is cited by the line that it starts on; 0 is for none.
        line = passage.line
    return Citation(
        quote=quote,
        source=passage.source,
        line=None if passage.record_id is None else line or None,
        url=line_links.at_line(passage.url, line),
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
        page=place.get("page"),
        sheet=place.get("sheet"),
        row=place.get("row"),
        channel=place.get("channel"),
        subject=place.get("subject"),
        ocr=place.get("ocr", False),
        headers=tuple(place.get("headers", ())),
        title=passage.title,
        heading=passage.heading,
        passage_ids=(passage.id,),
    )
