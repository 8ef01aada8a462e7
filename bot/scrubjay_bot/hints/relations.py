"""Finds statements that say the same thing, or that cannot both be true."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scrubjay_bot.hints.assertions import Assertion, parse, split
from scrubjay_bot.hints.neighbours import near_pairs
from scrubjay_bot.hints.verdict import MOST_REWORDED, Alike, Relation, judge, unshared
from scrubjay_bot.models import ModelError, Models

if TYPE_CHECKING:
    from scrubjay_bot.models.networks import Floats

__all__ = ["Relation", "relate", "related_pairs"]

# Cosines, between two words and between two statements, chosen on the tuning pairs.
_SYNONYMS = 0.75
_CLOSE = 0.82
# A statement is a sentence or a few. These bound the work on one that is really a document.
_MOST_SENTENCES = 12
_LONGEST_SENTENCE = 600


def relate(new: str, olds: Sequence[str], models: Models) -> list[Relation | None]:
    """How a statement relates to each of the others. Without a model, by their words alone."""
    if not olds:
        return []
    texts = [new, *olds]
    pairs = [(0, index) for index in range(1, len(texts))]
    return _relations(texts, pairs, _embed(texts, models), models)


def related_pairs(texts: Sequence[str], models: Models) -> list[tuple[int, int, Relation]]:
    """The related pairs among near neighbours, as positions in `texts`, the lower first."""
    vectors = _embed(texts, models)
    pairs = near_pairs(texts, vectors)
    found = zip(pairs, _relations(texts, pairs, vectors, models), strict=True)
    return [(i, j, relation) for (i, j), relation in found if relation]


def _embed(texts: Sequence[str], models: Models) -> "Floats | None":
    try:
        return models.embed_passages(texts) if len(texts) > 1 else None
    except ModelError:
        return None


def _relations(
    texts: Sequence[str], pairs: list[tuple[int, int]], vectors: "Floats | None", models: Models
) -> list[Relation | None]:
    claims = [_claims(text) for text in texts]
    words = {
        word for i, j in pairs for a in claims[i] for b in claims[j] for word in _reworded(a, b)
    }
    alike = _synonyms([] if vectors is None else sorted(words), models)

    def relation(i: int, j: int) -> Relation | None:
        if _same_text(texts[i], texts[j]):
            return "duplicate"
        # The vector of a longer statement says little about any one of its sentences.
        single = len(claims[i]) == len(claims[j]) == 1
        close = single and vectors is not None and bool(vectors[i] @ vectors[j] >= _CLOSE)
        return _relation(claims[i], claims[j], alike, close=close)

    return [relation(i, j) for i, j in pairs]


def _same_text(first: str, second: str) -> bool:
    return bool(first.strip()) and first.casefold().split() == second.casefold().split()


def _claims(text: str) -> list[Assertion]:
    return [parse(sentence[:_LONGEST_SENTENCE]) for sentence in split(text)[:_MOST_SENTENCES]]


def _reworded(first: Assertion, second: Assertion) -> list[str]:
    """The words that could be synonyms, if few enough differ for that to matter."""
    left, right = unshared(first, second), unshared(second, first)
    if not (left and right) or len(left + right) > MOST_REWORDED:
        return []
    return [word.text.lower() for word in left + right]


def _synonyms(words: list[str], models: Models) -> Alike:
    found = _embed(words, models)
    vectors = {} if found is None else dict(zip(words, found, strict=True))
    return lambda a, b: a in vectors and b in vectors and vectors[a] @ vectors[b] >= _SYNONYMS


def _relation(
    first: list[Assertion], second: list[Assertion], alike: Alike, *, close: bool
) -> Relation | None:
    verdicts = {
        (i, j): judge(a, b, alike, close=close)
        for i, a in enumerate(first)
        for j, b in enumerate(second)
    }
    same = [pair for pair, verdict in verdicts.items() if verdict == "duplicate"]
    left, right = {i for i, _ in same}, {j for _, j in same}
    # A sentence that the other statement repeats is not in dispute.
    for (i, j), verdict in verdicts.items():
        if verdict == "contradiction" and i not in left and j not in right:
            return verdict
    return "duplicate" if same and (len(left) == len(first) or len(right) == len(second)) else None
