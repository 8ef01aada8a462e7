"""Ranks turns of conversation.

A turn is short and loosely worded. Its keywords, its speaker and its length say more about it than
they would about prose, and the verifier and the reader say less.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import log

from scrubjay_bot.answering import speakers
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query

ALSO_CITED_WITHIN = 20.0
"""How much less confidence than the best a turn may have, and still be cited."""

_READING = 0.15
_CONTEST = 0.3
_NOTHING_READ = -8.0
_NEAR = 6.0


def promise(query: Query, turn: Candidate) -> float:
    """How likely it is to answer, before any reranker has read it."""
    favoured = speakers.is_by(turn, query.speakers) + turn.is_approved
    return _match(turn) + favoured


def ranked(query: Query, turns: Sequence[Candidate]) -> list[Candidate]:
    """Those about the right person, best first."""
    fitting = [turn for turn in turns if not speakers.is_about_another(turn, query)]
    return sorted(fitting, key=lambda turn: -_favoured_fit(query, turn))


def rival(query: Query, turns: Sequence[Candidate]) -> tuple[Query, Candidate] | None:
    """The best turn about someone else, and the question as it would be asked about them."""
    if len(query.speakers) != 1:
        return None
    others = [
        turn
        for turn in turns
        if not speakers.is_by(turn, query.speakers) and speakers.is_about_another(turn, query)
    ]
    if not others:
        return None
    best = max(others, key=_fit)
    return speakers.asked_about(query, best.passage.speaker or ""), replace(best)


def is_outdone(query: Query, fitting: Sequence[Candidate], rival: Candidate) -> bool:
    """Whether the question is better answered for the rival, and so names the wrong person."""
    read = [_favoured_fit(query, t) + _CONTEST * _margin(t) for t in fitting if t.span]
    return _fit(rival) + _CONTEST * _margin(rival) > max(read)


def share_confidence(query: Query, turns: Sequence[Candidate]) -> None:
    """An answer is often spread over turns. Once one is confirmed, its near-equals count too."""
    confirmed = max(turn.confidence for turn in turns)
    unread = min(_margin(turn) for turn in turns if turn.span)
    scores = [
        _favoured_fit(query, t) + _READING * (_margin(t) if t.span else unread) for t in turns
    ]
    for turn, score in zip(turns, scores, strict=True):
        behind = (max(scores) - score) / _NEAR
        turn.confidence = confirmed - behind * min(confirmed, ALSO_CITED_WITHIN)


def _margin(turn: Candidate) -> float:
    return max(turn.span.margin, _NOTHING_READ) if turn.span else _NOTHING_READ


def _match(turn: Candidate) -> float:
    return 2.4 * turn.similarity + 0.15 * turn.keywords + 0.3 * log(len(turn.context.body))


def _fit(turn: Candidate) -> float:
    return _match(turn) + 0.55 * turn.relevance + 0.4 * log(len(turn.context.body))


def _favoured_fit(query: Query, turn: Candidate) -> float:
    return _fit(turn) + 1.7 * speakers.is_by(turn, query.speakers) - 0.3 * turn.doubt
