"""Which of the passages that answer are shown, and in what order."""

import re
from collections.abc import Sequence

from scrubjay_bot.answer import MOST_CITATIONS, Page
from scrubjay_bot.answering import speakers, turns
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.text.names import names
from scrubjay_bot.text.terms import terms

_ALSO_WITHIN = 12.0
_SHARE = 0.5
_SURE = 15.0
_LONGEST_VALUE = 4
_WEEKDAYS = set(terms("Monday Tuesday Wednesday Thursday Friday Saturday Sunday"))
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def choose(query: Query, answers: Sequence[Candidate]) -> tuple[list[Candidate], bool]:
    """Best first, and whether the first two disagree. Only near-equals follow the best."""
    if query.wants_digest:
        return sorted(answers, key=lambda c: not c.is_approved), False
    best = max(answers, key=lambda c: c.confidence)
    related = [c for c in answers if c is best or _is_related(c, best)]
    first, *rest = sorted(related, key=lambda c: (-_rank(c, best), -c.confidence))
    rival = next((c for c in rest if _disagree(query, first, c)), None)
    if rival:
        return sorted([first, rival], key=lambda c: (_rank(c, best), _date(c)), reverse=True), True
    return [first, *(c for c in rest if _is_as_good(query, c, first))], False


def pages(query: Query, candidates: Sequence[Candidate]) -> tuple[Page, ...]:
    """Records on the question's topic."""
    near = [c for c in candidates if not c.is_memory and _is_on_topic(query, c)]
    near.sort(key=lambda c: -c.relevance - 20 * c.similarity)
    found = (Page(p.title, p.source, p.url, p.scope) for p in (c.passage for c in near))
    return tuple(dict.fromkeys(found))[:MOST_CITATIONS]


def _is_on_topic(query: Query, candidate: Candidate) -> bool:
    is_english = query.language == candidate.language == "en"
    if candidate.doubt:
        return candidate.nearness >= 0.45 and (is_english or candidate.relevance > -3)
    if is_english:
        return candidate.nearness >= (0.35 if candidate.keywords else 0.45)
    # Across languages, both the cosine and the reranker run lower.
    cosine, relevance = (0.45, -4) if candidate.language == query.language else (0.4, -6)
    return candidate.nearness >= cosine and candidate.relevance > relevance


def _is_related(candidate: Candidate, best: Candidate) -> bool:
    """A passage that shares no word with the question or its best answer is likely a fluke."""
    return (
        candidate.keywords > 0
        or candidate.similarity >= best.similarity
        or candidate.language != best.language
        or not set(terms(candidate.text)).isdisjoint(terms(best.text))
    )


def _rank(candidate: Candidate, best: Candidate) -> int:
    """Approved comes first, then an official source, as long as they do answer."""
    trust = 2 if candidate.is_approved else int(candidate.passage.official)
    return trust if _is_credible(candidate, best) else 0


def _is_credible(candidate: Candidate, best: Candidate) -> bool:
    """Sure in its own right, or about as sure as the best."""
    return candidate.confidence > min(_SURE, best.confidence - _ALSO_WITHIN)


def _date(candidate: Candidate) -> float:
    """The day of import says nothing about which is newer."""
    return 0.0 if candidate.passage.date_is_import else candidate.passage.date.timestamp()


def _is_as_good(query: Query, candidate: Candidate, first: Candidate) -> bool:
    if first.language == query.language != candidate.language:
        return False
    if not query.language == candidate.language == "en":
        # No verifier has seen it, so a low confidence means only that it is on the topic.
        return candidate.confidence > max(
            first.confidence - _ALSO_WITHIN, _SHARE * first.confidence
        )
    are_turns = candidate.passage.speaker and first.passage.speaker
    within = turns.ALSO_CITED_WITHIN if are_turns else _ALSO_WITHIN
    return candidate.confidence > first.confidence - within


def _disagree(query: Query, one: Candidate, other: Candidate) -> bool:
    """Two sources that speak of the same thing, and give it different values."""
    if one.passage.record_id == other.passage.record_id and not one.is_memory:
        return False
    if one.passage.id == other.passage.id or not _is_credible(other, one):
        return False
    if any(
        c.passage.speaker and query.language == c.language == "en" and not c.phrase
        for c in (one, other)
    ):
        return False
    said = [speakers.claim(c, query) for c in (one, other)]
    values = [_values(c, text, query) for c, text in zip((one, other), said, strict=True)]
    if not (values[0] - values[1] and values[1] - values[0]):
        return False
    if max(map(len, values)) > _LONGEST_VALUE:
        return False
    # The rule for Canada does not contradict the rule for the US.
    about = [
        set(terms(" ".join(names(text)))) - value for text, value in zip(said, values, strict=True)
    ]
    if about[0] - about[1] and about[1] - about[0]:
        return False
    frames = [set(terms(text)) - value for text, value in zip(said, values, strict=True)]
    shared = frames[0] & frames[1]
    asked = set(terms(query.text))
    alike = 2 * len(shared) >= max(map(len, frames))
    counted = all(any(t[0].isdigit() or t in _WEEKDAYS for t in value) for value in values)
    if one.passage.speaker and other.passage.speaker and not counted:
        # Two turns that name different things mostly add to each other.
        return False
    return bool(shared) and (alike or (counted and 3 * len(shared & asked) >= 2 * len(asked)))


def _values(candidate: Candidate, sentence: str, query: Query) -> set[str]:
    """The numbers in what answers, or else its words."""
    asked = set(terms(query.text))
    numbers = {
        re.sub(r"[.,:]00$|,(?=\d{3})", "", n) for n in _NUMBER.findall(candidate.phrase or sentence)
    }
    return (numbers - asked) or set(terms(candidate.phrase or " ".join(names(sentence)))) - asked
