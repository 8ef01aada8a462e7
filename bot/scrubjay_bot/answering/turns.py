"""Ranks turns of conversation.

A turn is short and loosely worded. Its keywords, its speaker and its length say more about it than
they would about prose, and the verifier and the reader say less.
"""

import re
from collections.abc import Sequence
from itertools import filterfalse
from math import log

from scrubjay_bot.answering import speakers
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import terms

ALSO_CITED_WITHIN = 20.0
"""How much less confidence than the best a turn may have, and still be cited."""

_READING = 0.15
_NOTHING_READ = -8.0
_NEAR = 6.0
_TAG = re.compile(r", *(?:ok|okay|right|yeah|yes|no|huh|tak|nie|prawda|jo|že|ne)\W*$", re.I)


def only_asks(query: Query, candidate: Candidate) -> bool:
    """Someone who asked the same thing is the best match of all, and no answer."""
    if not candidate.passage.speaker or speakers.asks_for_words(query):
        return False
    words = candidate.context.body.partition(": ")[2]
    said = [words[start:end] for start, end in sentences(words, 0, len(words))]
    asked = " ".join(filter(_is_question, said))
    told = " ".join(filterfalse(_is_question, said))
    wanted = terms(speakers.without_names(query.text, query.speakers))
    return len(asked) > len(told) and set(terms(f"{candidate.context.lead} {told}")).isdisjoint(
        wanted
    )


def promise(query: Query, turn: Candidate) -> float:
    """How likely it is to answer, before any reranker has read it."""
    favoured = speakers.is_by(turn, query.speakers) + turn.is_approved
    return _match(turn) + favoured


def ranked(query: Query, turns: Sequence[Candidate]) -> list[Candidate]:
    """Those about the right person, best first."""
    fitting = [turn for turn in turns if not speakers.is_about_another(turn, query)]
    return sorted(fitting, key=lambda turn: -_favoured_fit(query, turn))


def settle(query: Query, fitting: Sequence[Candidate], turns: Sequence[Candidate]) -> None:
    """An answer is often spread over turns. Once one is confirmed, its near-equals count too.

    None counts if someone else's turn fits better for all the favour shown to the person named.
    """
    margins = {t.passage.id: max(t.span.margin, _NOTHING_READ) for t in fitting if t.span}
    unread = min(margins.values())
    scores = [
        _favoured_fit(query, t) + _READING * margins.get(t.passage.id, unread) for t in fitting
    ]
    rivals = [t for t in turns if t not in fitting and not speakers.is_by(t, query.speakers)]
    is_misplaced = any(_fit(rival) > max(scores) for rival in rivals)
    confirmed = 0.0 if is_misplaced else max(turn.confidence for turn in fitting)
    for turn, score in zip(fitting, scores, strict=True):
        behind = (max(scores) - score) / _NEAR
        turn.confidence = confirmed - behind * min(confirmed, ALSO_CITED_WITHIN)


def _is_question(sentence: str) -> bool:
    return sentence.rstrip("!").endswith("?") and not _TAG.search(sentence)


def _match(turn: Candidate) -> float:
    return 2.4 * turn.similarity + 0.15 * turn.keywords + 0.3 * log(len(turn.context.body))


def _fit(turn: Candidate) -> float:
    return _match(turn) + 0.55 * turn.relevance + 0.4 * log(len(turn.context.body))


def _favoured_fit(query: Query, turn: Candidate) -> float:
    return _fit(turn) + 1.7 * speakers.is_by(turn, query.speakers) - 0.3 * turn.doubt
