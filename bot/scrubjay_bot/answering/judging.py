"""Decides which candidates answer. Each stage is dearer than the last, and sees fewer of them.

A reranker tells the topic, not whether the answer is there. For that, English has two further
models, which go wrong in different ways. Other languages have only the reranker.
"""

from collections.abc import Sequence

from scrubjay_bot.answering import confirming, remarks, speakers, turns
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.models import Models
from scrubjay_bot.text.terms import WORD, content_words, identifiers, indexed_terms, terms

SHORTLIST = 20
_FIRST_RERANKED = 10
_FIRST_BATCH = 8
_VERIFIED = 8
_FIRST_VERIFIED = 4
_TURNS_READ = 4

_ON_TOPIC = 0.3
_RELEVANT = 3.0
_RERANKER_LEAD = 9.0
_CONFIRMED = 5.0
_CLEAR = 10.0
_OTHER_SPEAKER_LEAD = 8.0


def shortlist(query: Query, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Turns win their places against prose on one scale, and fill them by one of their own."""
    best = sorted(candidates, key=lambda candidate: -_promise(query, candidate))[:SHORTLIST]
    if query.language != "en":
        return best
    said = sorted(filter(_is_english_turn, candidates), key=lambda c: turns.promise(query, c))
    return [said.pop() if _is_english_turn(c) else c for c in best]


def judge(query: Query, candidates: Sequence[Candidate], models: Models) -> list[Candidate]:
    """Those that answer, best first. `candidates` come with the most promising first."""
    # Whoever looks up an identifier wants every mention of it.
    if not (_is_lookup(query) and identifiers(query.text)):
        candidates = [c for c in candidates if not remarks.tells_nothing(query, c)]
    if query.wants_digest:
        return [c for c in candidates if not c.passage.date_is_import]
    english = [c for c in candidates if query.language == c.language == "en"]
    others = [c for c in candidates if not query.language == c.language == "en"]
    _judge_english(query, english, models)
    _judge_others(query, others, models)

    answers = sorted((c for c in candidates if c.confidence > 0), key=lambda c: -c.confidence)
    fitting = [c for c in answers if not speakers.is_about_another(c, query)]
    # When the best answer is about someone else, the question has the wrong person.
    # English turns have been through a finer form of this check already.
    if fitting and answers[0].confidence - fitting[0].confidence > _OTHER_SPEAKER_LEAD:
        return [c for c in fitting if not c.passage.speaker]
    return fitting


def _is_near(query: Query, candidate: Candidate) -> bool:
    named = speakers.is_by(candidate, query.speakers)
    return candidate.nearness >= _ON_TOPIC or candidate.keywords > 0 or named


def _any_above(confidence: float, candidates: Sequence[Candidate]) -> bool:
    """Whether one is good enough to stop looking. It need not pay for its luck twice."""
    return any(c.confidence > max(confidence - c.luck, 0) for c in candidates)


def _is_english_turn(candidate: Candidate) -> bool:
    return bool(candidate.passage.speaker) and candidate.language == "en"


def _promise(query: Query, candidate: Candidate) -> float:
    # Embeddings make less of a short turn, or of Polish and Czech, than of English prose.
    keywords = 0.02 if candidate.passage.speaker or query.language != "en" else 0.007
    favoured = candidate.is_approved + speakers.is_by(candidate, query.speakers)
    return candidate.similarity + keywords * candidate.keywords + 0.05 * favoured


def _judge_english(query: Query, candidates: Sequence[Candidate], models: Models) -> None:
    near = _reranked(query, [c for c in candidates if _is_near(query, c)], models)
    if _is_lookup(query):
        holding = _worth_verifying(query, [c for c in near if _holds_every_term(query, c)])
        for place, candidate in enumerate(holding):
            candidate.confidence = _CLEAR - place / len(holding)
    near = [c for c in near if c.confidence < 0 and (c.nearness >= _ON_TOPIC or c.relevance > -5)]
    said = [c for c in near if c.passage.speaker]
    prose = [c for c in near if not c.passage.speaker]
    ranked = _worth_verifying(query, prose + turns.ranked(query, said)[:2])
    _judge_prose(query, [c for c in ranked if not c.passage.speaker], models)
    if any(c.passage.speaker for c in ranked):
        _judge_turns(query, said, models)


def _reranked(query: Query, near: Sequence[Candidate], models: Models) -> list[Candidate]:
    """Less promising prose is reranked only if it is on the topic, and nothing better has come."""
    first = near[:_FIRST_RERANKED]
    _rerank(query, first, models, english=True)
    still_looking = all(c.relevance < _RELEVANT for c in first)
    later = [
        c
        for c in near[_FIRST_RERANKED:]
        if c.is_approved or c.passage.speaker or (still_looking and c.nearness >= _ON_TOPIC)
    ]
    _rerank(query, later, models, english=True)
    return [*first, *later]


def _judge_prose(query: Query, ranked: Sequence[Candidate], models: Models) -> None:
    first = [c for place, c in enumerate(ranked) if place < _FIRST_VERIFIED or c.is_approved]
    unread = confirming.confirm(query, confirming.hopeful(query, first[:_VERIFIED], models), models)
    if not _any_above(_CONFIRMED, first):
        rest = [c for c in ranked[_FIRST_VERIFIED:] if not c.is_approved]
        unread += confirming.hopeful(query, rest, models)
    confirming.confirm(query, unread, models)


def _judge_turns(query: Query, said: Sequence[Candidate], models: Models) -> None:
    ranked = turns.ranked(query, said)
    for batch in (ranked[:2], ranked[2:_TURNS_READ]):
        confirming.confirm(query, confirming.hopeful(query, batch, models), models)
        if any(c.confidence > 0 for c in batch):
            break
    else:
        return
    confirming.read(query, [c for c in ranked[:_TURNS_READ] if not c.span], models)
    turns.share_confidence(query, [c for c in ranked if not remarks.changes_subject(query, c)])
    if contest := turns.rival(query, said):
        about_them, rival = contest
        _rerank(about_them, [rival], models, english=True)
        confirming.read(about_them, [rival], models)
        if turns.is_outdone(query, ranked, rival):
            for candidate in ranked:
                candidate.confidence = 0.0


def _worth_verifying(query: Query, candidates: Sequence[Candidate]) -> list[Candidate]:
    def rank(candidate: Candidate) -> float:
        return candidate.relevance + 20 * _promise(query, candidate) - candidate.doubt

    ranked = sorted(candidates, key=rank, reverse=True)
    return [
        c
        for place, c in enumerate(ranked)
        if (place < _VERIFIED and rank(ranked[0]) - rank(c) < _RERANKER_LEAD)
        # Far behind the best, these may still contradict it or outrank it.
        or (c.relevance > 0 and (place < _FIRST_VERIFIED or c.is_approved))
    ]


def _judge_others(query: Query, candidates: Sequence[Candidate], models: Models) -> None:
    for part in (candidates[:_FIRST_BATCH], candidates[_FIRST_BATCH:]):
        batch = [c for c in part if _is_near(query, c)]
        _rerank(query, batch, models, english=False)
        for c in batch:
            if c.language == query.language:
                evidence = c.relevance + 5 * c.similarity + 0.4 * c.keywords - 3
            else:
                # The reranker scores a true answer in another language much lower.
                evidence = c.relevance + 6 * c.similarity + 0.2 * c.keywords + 0.8
            # Doubled to match the scale of the English sum.
            c.confidence = 2 * evidence - c.doubt - c.luck
            if _is_lookup(query) and _holds_every_term(query, c):
                c.confidence = max(c.confidence, 1.0)
            elif _says_it_in_one_sentence(query, c):
                c.confidence = max(c.confidence, _CLEAR - c.luck)
        if _any_above(_CLEAR, batch):
            return


def _rerank(query: Query, batch: Sequence[Candidate], models: Models, *, english: bool) -> None:
    if batch:
        scores = models.rerank(query.text, [c.text for c in batch], english=english)
        for candidate, score in zip(batch, scores, strict=True):
            candidate.relevance = score


def _is_lookup(query: Query) -> bool:
    """A few keywords, as typed into a search box. They ask nothing that a reader could find."""
    words = WORD.findall(query.text)
    return 0 < len(words) <= 3 and len(content_words(query.text)) == len(words)


def _holds_every_term(query: Query, candidate: Candidate) -> bool:
    return set(terms(query.text)) <= indexed_terms(candidate.text).keys()


def _says_it_in_one_sentence(query: Query, candidate: Candidate) -> bool:
    """The multilingual reranker overlooks a sentence that stands among others on other matters."""
    asked = set(terms(query.text))
    return len(asked) > 1 and asked <= set(terms(candidate.answering_sentence(query.text)))
