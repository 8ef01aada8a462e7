"""Whether an English passage holds the answer: first the verifier says, then the reader."""

from collections.abc import Sequence
from typing import NamedTuple

from scrubjay_bot.answering import remarks, speakers
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.models import Models

# An even number, since texts run side by side.
_READ = 2
_BAR = 7.5
_FLAT_NO = -5.0
_FEW_WORDS = 6


class Hope(NamedTuple):
    candidate: Candidate
    verdict: float
    score: float


def hopeful(query: Query, batch: Sequence[Candidate], models: Models) -> list[Hope]:
    """Those that would answer, unless the reader says otherwise."""
    verdicts = models.verify(query.text, [c.text for c in batch])
    return [
        Hope(c, verdict, score)
        for verdict, c in zip(verdicts, batch, strict=True)
        if (score := _before_reading(query, c, verdict)) > 0
    ]


def confirm(query: Query, hopes: Sequence[Hope], models: Models) -> list[Hope]:
    """Reads the best, and one approved passage besides. Returns the others."""
    hopes = sorted(hopes, key=lambda hope: -hope.score)
    batch = hopes[:_READ] + [hope for hope in hopes[_READ:] if hope.candidate.is_approved][:1]
    margins = read(query, [hope.candidate for hope in batch], models)
    for (candidate, verdict, score), margin in zip(batch, margins, strict=True):
        candidate.confidence = score + margin
        if _is_ruled_out(query, candidate, verdict):
            candidate.confidence = min(candidate.confidence, 0.0)
    return [hope for hope in hopes if not hope.candidate.span]


def read(query: Query, batch: Sequence[Candidate], models: Models) -> list[float]:
    spans = models.read(query.text, [c.text for c in batch], [c.body_start for c in batch])
    for candidate, span in zip(batch, spans, strict=True):
        candidate.span = span
    return [span.margin for span in spans]


def _is_ruled_out(query: Query, candidate: Candidate, verdict: float) -> bool:
    if candidate.passage.speaker and remarks.shares_words(query, candidate):
        # The verifier is shy of chat, so there its no counts only where no word matches either.
        return remarks.changes_subject(query, candidate)
    # A high cosine must not outvote the verifier's flat no. The reader may, with a few words
    # that it is sure of: when it marks a whole sentence, it is guessing.
    pinpointed = 0 < len(candidate.phrase.split()) <= _FEW_WORDS
    return verdict < _FLAT_NO and not pinpointed


def _before_reading(query: Query, candidate: Candidate, verdict: float) -> float:
    """Confidence, but for the reader's log-odds."""
    # The verifier saturates near -7, so its last points count for more.
    score = verdict + 1.5 * min(verdict + 5, 0)
    # The reranker's low scores are no evidence: it gives them to every paraphrase.
    score += 40 * candidate.similarity + 0.5 * max(candidate.relevance, 0) - candidate.doubt - _BAR
    score -= candidate.luck
    if candidate.passage.speaker:
        # The verifier and the reader were trained on prose, and are shy of chat.
        score += 8.5 + 0.5 * candidate.relevance + 0.6 * candidate.keywords
        # A named speaker's words were compared without the name, which lowers the cosine.
        score += 5 * (speakers.is_by(candidate, query.speakers) and candidate.relevance > 0)
    return score
