"""Picks the pairs worth comparing, so that the work grows with a scope and not with its square."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from scrubjay_bot.text.terms import terms

if TYPE_CHECKING:
    from scrubjay_bot.models.networks import Floats

_NEIGHBOURS = 8
_COMMONEST_TERM = 200


def near_pairs(texts: Sequence[str], vectors: "Floats | None") -> list[tuple[int, int]]:
    """Each text with its nearest few, the lower position first."""
    if len(texts) <= _NEIGHBOURS + 1:
        return [(i, j) for i in range(len(texts)) for j in range(i + 1, len(texts))]
    nearest = _by_words(texts) if vectors is None else _by_meaning(vectors)
    return sorted({(min(i, j), max(i, j)) for i, row in enumerate(nearest) for j in row if i != j})


def _by_meaning(vectors: "Floats") -> Iterator[list[int]]:
    for start in range(0, len(vectors), 256):
        distances = -(vectors[start : start + 256] @ vectors.T)
        yield from distances.argpartition(_NEIGHBOURS)[:, : _NEIGHBOURS + 1].tolist()


def _by_words(texts: Sequence[str]) -> Iterator[list[int]]:
    found = [sorted(set(terms(text))) for text in texts]
    holders = defaultdict(list)
    for index, words in enumerate(found):
        for word in words:
            holders[word].append(index)
    for words in found:
        rare = (holders[word] for word in words if len(holders[word]) <= _COMMONEST_TERM)
        shared = Counter(index for indexes in rare for index in indexes)
        yield [index for index, _ in shared.most_common(_NEIGHBOURS + 1)]
