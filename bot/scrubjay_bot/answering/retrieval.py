"""Finds candidates by keyword and by meaning. No transaction is open while a model runs."""

from dataclasses import dataclass, replace

from scrubjay_bot.answering import spelling
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query
from scrubjay_bot.answering.speakers import without_names
from scrubjay_bot.models import Models
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.periods import Period
from scrubjay_bot.text.terms import WORD, content_words, fold, stem, terms
from scrubjay_storage import embeddings, search
from scrubjay_storage.database import Actor
from scrubjay_storage.search import Passage

_BY_KEYWORD = 40
_BY_MEANING = 40
_ACROSS_LANGUAGES = 10
_IN_PERIOD = 2000
_EMBEDDED_ON_THE_FLY = 12
_MOST_TYPOS = 3
_ENGLISH_SHARE = 0.75


@dataclass(frozen=True)
class Found:
    candidates: list[Candidate]
    unseen: int
    """Items with a passage that has no vector yet, unless all those were read on the fly."""


def respell(query: Query, reader: Actor, models: Models) -> Query:
    words = dict.fromkeys(WORD.findall(query.text))
    odd = [word for word in words if spelling.may_be_misspelt(word) and content_words(word)]
    odd = [word for word in odd if not models.is_english_word(word)]
    if not odd:
        return query
    with reader.transaction() as tx:
        found = search.keyword_hits(tx, terms(query.text), 10)
        odd.sort(key=lambda word: found.frequencies.get(stem(fold(word)), 0))
        ids = [hit.id for hit in found.hits]
        for word in odd[:_MOST_TYPOS]:
            meant = {stem(slip) for slip in spelling.slips(word)}
            ids += [hit.id for hit in search.keyword_hits(tx, sorted(meant), 10).hits]
        sources = [passage.context for passage in search.passages(tx, ids)]
    sources = [source for source in sources if detect(source) == query.language]
    if query.language != "en":
        # In an inflected language one letter's difference is usually another real word.
        odd = [word for word in odd if not found.frequencies.get(stem(fold(word)))]
    text = spelling.mend(query.text, odd[:_MOST_TYPOS], sources)
    if query.language != "en" and query.text.isascii():
        text = spelling.restore_diacritics(text, sources)
    return replace(query, text=text)


def by_keyword(query: Query, reader: Actor) -> list[Candidate]:
    with reader.transaction() as tx:
        scores = _scores(search.keyword_hits(tx, terms(query.text), _BY_KEYWORD).hits)
        found = search.passages(tx, list(scores))
    return [Candidate(p, 0.0, scores[p.id]) for p in found if _fits(p, query.period)]


def retrieve(query: Query, reader: Actor, models: Models) -> Found:
    model, english = models.embedder_name, query.language == "en"
    own, neutral = models.probes(query.text, [_ENGLISH_SHARE * english, 0]).tolist()
    probes = [own, neutral]
    if query.speakers:
        # With the name in it, the question is nearest to every "Thanks, Maria!".
        nameless = without_names(query.text, query.speakers)
        probes += models.probes(nameless, [_ENGLISH_SHARE * english]).tolist()
    with reader.transaction() as tx:
        # First: a passage embedded between two statements is then seen twice, not missed twice.
        waiting = embeddings.waiting(tx, model, _EMBEDDED_ON_THE_FLY)
        matched = search.keyword_hits(tx, terms(query.text), 10 * _BY_KEYWORD)
        keywords = _scores(matched.hits)
        ids = [*list(keywords)[:_BY_KEYWORD], *waiting.newest]
        ids += _scores(embeddings.vector_hits(tx, model, own, _BY_MEANING))
        if english:
            ids += _scores(embeddings.vector_hits(tx, model, neutral, _ACROSS_LANGUAGES))
        if query.speakers:
            ids += _scores(embeddings.vector_hits(tx, model, probes[2], _BY_MEANING))
        if query.period:
            dated = search.dated(tx, query.period.since, query.period.until, _IN_PERIOD)
            near = _scores(embeddings.similarities(tx, model, own, dated))
            ids += sorted(near, key=lambda id: -near[id])[:_BY_MEANING]
        found = [p for p in search.passages(tx, ids) if _fits(p, query.period)]
        cosines = [_scores(embeddings.similarities(tx, model, v, ids)) for v in probes]

    candidates = [Candidate(p, 0.0, keywords.get(p.id, 0.0), among=matched.total) for p in found]
    # The newest, and the best by keyword, of those that the index has not reached.
    fresh = [p for p in found if p.id not in cosines[0]]
    fresh = fresh[:_EMBEDDED_ON_THE_FLY] + [
        p for p in fresh[_EMBEDDED_ON_THE_FLY:] if p.id in waiting.newest
    ]
    if fresh:
        vectors = models.embed_passages([passage.context for passage in fresh])
        for scores, vector in zip(cosines, probes, strict=True):
            scores.update(zip((p.id for p in fresh), (vectors @ vector).tolist(), strict=True))
    for candidate in candidates:
        # The English embedder makes nothing of other languages.
        scores = cosines[english and candidate.language != "en"]
        if query.speakers and candidate.passage.speaker:
            scores = cosines[2]
        candidate.similarity = scores.get(candidate.passage.id, 0.0)
    return Found(candidates, waiting.items if waiting.passages > len(waiting.newest) else 0)


def _scores(hits: list[search.Hit]) -> dict[int, float]:
    return {hit.id: hit.score for hit in hits}


def _fits(passage: Passage, period: Period | None) -> bool:
    if period is None or passage.date_is_import:
        return True
    looks_back = passage.date >= period.until and period.phrase in fold(passage.text)
    return looks_back or period.since <= passage.date < period.until
