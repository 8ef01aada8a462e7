"""Step one gathers passages by keyword and by meaning. It aims at recall, and judges nothing.

No transaction is open while a model runs.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import mean

from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.query import Query, standing_alone
from scrubjay_bot.answering.vocabulary import names_in, respelt, speakers_in
from scrubjay_bot.models import Models
from scrubjay_bot.text.periods import Period
from scrubjay_bot.text.terms import search_terms
from scrubjay_bot.text.words import fold
from scrubjay_storage import embeddings, search
from scrubjay_storage.database import Actor, Transaction
from scrubjay_storage.search import Hit, KeywordHits, Passage

MOST_GATHERED = 60
_EACH_WAY = 40
_FROM_ASIDE = 10
_IN_PERIOD = 2000
_EMBEDDED_ON_THE_FLY = 12
_ENGLISH_SHARE = 0.75


@dataclass(frozen=True)
class Gathered:
    query: Query
    """Standing alone, respelt, and with its names known."""
    candidates: list[Candidate]
    """The most promising first."""
    rarity: Mapping[str, float]
    """For each of the query's words, how telling it is among what the asker may read."""
    passages: int
    """How many were searched."""
    unseen: int
    """Items with a passage that has no vector yet, unless all those were read on the fly."""
    scope: str | None = None
    """The one that the question was asked within, beside `system`."""

    def is_local(self, candidate: Candidate) -> bool:
        """As a client's contract is in that client's channel."""
        return candidate.passage.scope == self.scope != "system"


def gather(
    query: Query, actor: Actor, models: Models, person: str = "", most: int = MOST_GATHERED
) -> Gathered:
    """`person` is whom a follow-up's "he" or "she" stands for."""
    aside: list[Candidate] = []
    conversation = " ".join([*query.earlier, query.text])
    if query.earlier:
        aside = _search(replace(query, text=conversation), actor, models).candidates
    names = names_in(conversation, aside, models.is_common_word)
    query = standing_alone(query, names, datetime.now().astimezone(), person)
    found = _search(query, actor, models)

    def is_known(word: str) -> bool:
        return word not in found.unheard_of or models.is_common_word(word)

    text = respelt(query.text, query.language, found.candidates, is_known)
    names = names_in(text, found.candidates, models.is_common_word)
    speakers = speakers_in(found.candidates).intersection(names)
    searched = query.parts
    query = replace(query, text=text, names=tuple(names), speakers=tuple(sorted(speakers)))
    if query.parts != searched:
        found = _search(query, actor, models)
    # A question that seems to stand alone may still lean on those before it.
    own = {c.passage.id for c in found.candidates[: most - _FROM_ASIDE]}
    aside = [Candidate(c.passage) for c in aside[:_FROM_ASIDE] if c.passage.id not in own]
    candidates = found.candidates[: most - _FROM_ASIDE * bool(aside)] + aside
    candidates = [candidate for candidate in candidates if not candidate.only_asks(query.text)]
    return Gathered(
        query,
        candidates,
        found.rarity,
        found.passages,
        found.unseen,
        actor.narrowed_to,
    )


def by_keyword(query: Query, actor: Actor, most: int) -> list[Candidate]:
    """For when the models or the vectors fail."""
    with actor.transaction() as tx:
        scores = _scores(_keyword_hits(tx, query.text, query).hits[:most])
        return [Candidate(p, 0.0, scores[p.id]) for p in search.passages(tx, list(scores))]


@dataclass(frozen=True)
class _Found:
    candidates: list[Candidate]
    rarity: dict[str, float]
    unheard_of: set[str]
    passages: int
    unseen: int


def _search(query: Query, actor: Actor, models: Models) -> _Found:
    model = models.embedder_name
    # For each part, a vector for passages in English and one for the rest, of which the English
    # embedder makes nothing.
    probes = [models.probes(part, [_ENGLISH_SHARE * query.english, 0]) for part in query.parts]
    with actor.transaction() as tx:
        # First: a passage embedded between two statements is then seen twice, not missed twice.
        waiting = embeddings.waiting(tx, model, _EMBEDDED_ON_THE_FLY)
        matched = [_keyword_hits(tx, part, query) for part in query.parts]
        hits = [hit for each in matched for hit in each.hits[:_EACH_WAY]]
        for own, _ in probes:
            hits += embeddings.vector_hits(tx, model, own.tolist(), _EACH_WAY)
        if query.english:
            hits += embeddings.vector_hits(tx, model, probes[0][1].tolist(), _FROM_ASIDE)
        if query.period:
            dated = search.dated(tx, query.period.since, query.period.until, _IN_PERIOD)
            near = embeddings.similarities(tx, model, probes[0][0].tolist(), dated)
            hits += sorted(near, key=lambda hit: -hit.score)[:_EACH_WAY]
        ids = list(dict.fromkeys([*waiting.newest, *_scores(hits)]))
        found = [p for p in search.passages(tx, ids) if _fits(p, query.period)]
        # A mean of cosines is the product with the mean of the vectors.
        means = (sum(probes[1:], probes[0]) / len(probes)).tolist()
        cosines = [_scores(embeddings.similarities(tx, model, vector, ids)) for vector in means]

    # The newest, and then the best by keyword, of those that the index has not reached.
    if fresh := [p for p in found if p.id not in cosines[0]][: 2 * _EMBEDDED_ON_THE_FLY]:
        vectors = models.embed_passages([passage.context for passage in fresh])
        for scores, vector in zip(cosines, means, strict=True):
            scores.update(zip((p.id for p in fresh), (vectors @ vector).tolist(), strict=True))
    keywords = [
        {hit.id: hit.score / sum(_rarity(part, query, each).values()) for hit in each.hits}
        for part, each in zip(query.parts, matched, strict=True)
    ]
    candidates = []
    for passage in found:
        cosine = cosines[Candidate(passage).language != "en"].get(passage.id, 0.0)
        candidates.append(Candidate(passage, cosine, mean(k.get(passage.id, 0) for k in keywords)))
    held = {term for term, holding in matched[0].frequencies.items() if holding}
    sought = search_terms(query.text, query.language)
    return _Found(
        sorted(candidates, key=lambda candidate: -candidate.promise),
        _rarity(query.text, query, matched[0]),
        {word for word, stems in sought.items() if not stems & held},
        matched[0].total,
        waiting.items if waiting.passages > len(waiting.newest) else 0,
    )


def _keyword_hits(tx: Transaction, text: str, query: Query) -> KeywordHits:
    terms = {term for stems in search_terms(text, query.language).values() for term in stems}
    return search.keyword_hits(tx, sorted(terms), 10 * _EACH_WAY)


def _rarity(text: str, query: Query, matched: KeywordHits) -> dict[str, float]:
    sought = search_terms(text, query.language)
    return {word: min(map(matched.rarity, stems)) for word, stems in sought.items()}


def _scores(hits: Sequence[Hit]) -> dict[int, float]:
    return {hit.id: hit.score for hit in hits}


def _fits(passage: Passage, period: Period | None) -> bool:
    if period is None or passage.date_is_import:
        return True
    looks_back = passage.date >= period.until and period.phrase in fold(passage.text)
    return looks_back or period.since <= passage.date < period.until
