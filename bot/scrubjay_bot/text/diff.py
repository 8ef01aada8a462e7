"""What changed between two versions, in plain lines for someone who has never read a diff."""

import re
from collections.abc import Iterator, Sequence

# An amount, a time or an address changes as a whole.
_TOKEN = re.compile(r"\w++(?:[.,:'’@/-]\w++)*+|\S")
_CONTEXT_WORDS = 3
_LONGEST_CONTEXT = 40
_LEAST_IN_COMMON = 0.4
# Alignment takes a bit of memory for every pair of tokens.
_MOST_PAIRS = 20_000**2

_Range = tuple[int, int]


def marked(old: str, new: str) -> list[str]:
    """One line a change. Empty if only spacing differs, or if the two have little in common."""
    old, new = " ".join(old.split()), " ".join(new.split())
    before, after = list(_TOKEN.finditer(old)), list(_TOKEN.finditer(new))
    if len(before) * len(after) > _MOST_PAIRS:
        return []
    kept = _common([token[0] for token in before], [token[0] for token in after])
    # Against the shorter text, so that a long addition to a short statement is still shown.
    shorter = min(sum(map(_weight, before)), sum(map(_weight, after)))
    if not kept or sum(_weight(before[i]) for i, _ in kept) < _LEAST_IN_COMMON * shorter:
        return []
    changes = [
        (_characters(before, gone), _characters(after, come))
        for gone, come in _gaps(kept, len(before), len(after))
    ]
    # Context stops at the next change, or it would show new words as if they had been there.
    ends = [0, *(end for _, (_, end) in changes)]
    starts = [*(start for _, (start, _) in changes), len(new)]
    return [
        _line(old[slice(*gone)], new, come, (ends[index], starts[index + 1]))
        for index, (gone, come) in enumerate(changes)
    ]


def _weight(token: re.Match[str]) -> int:
    """Punctuation and small words count for less, but one long address for no more."""
    return min(len(token[0]), 4)


def _common(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """A longest common subsequence, a row of bits at a time: difflib is cubic on repeated words."""
    places: dict[str, int] = {}
    for bit, token in enumerate(reversed(new)):
        places[token] = places.get(token, 0) | 1 << bit
    ones = (1 << len(new)) - 1
    rows = [ones]
    for token in reversed(old):
        matches = rows[-1] & places.get(token, 0)
        rows.append(((rows[-1] + matches) | (rows[-1] - matches)) & ones)
    pairs, i, j = [], 0, 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif rows[len(old) - i] >> (len(new) - j - 1) & 1:
            j += 1
        else:
            i += 1
    return pairs


def _gaps(kept: list[tuple[int, int]], olds: int, news: int) -> Iterator[tuple[_Range, _Range]]:
    i = j = 0
    for next_i, next_j in [*kept, (olds, news)]:
        if (next_i, next_j) != (i, j):
            yield (i, next_i), (j, next_j)
        i, j = next_i + 1, next_j + 1


def _characters(tokens: Sequence[re.Match[str]], span: _Range) -> _Range:
    first, last = span
    if first < last:
        return tokens[first].start(), tokens[last - 1].end()
    at = tokens[first - 1].end() if first else 0
    return at, at


def _line(gone: str, new: str, change: _Range, room: _Range) -> str:
    start, end = change
    come = new[start:end]
    if gone and come:
        mark = f"[{gone} → {come}]"
    else:
        # The comma that joins a clause on is noise, unless it is the whole change.
        words = (come or gone).removeprefix(", ")
        mark = f"[added: {words}]" if come else f"[removed: {words}]"
    left = _nearest(new[room[0] : start][::-1])[::-1]
    right = _nearest(new[end : room[1]])
    opening = "…" if start > len(left) else ""
    closing = "…" if end + len(right) < len(new) else ""
    gap = "" if right[:1] in ".,;:!?)" else " "
    return " ".join(f"{opening} {left} {mark}{gap}{right} {closing}".split())


def _nearest(text: str) -> str:
    """The first few words, with the space before them."""
    words = text[:_LONGEST_CONTEXT].split(" ")
    if len(text) > _LONGEST_CONTEXT and any(words[:-1]):
        words.pop()
    return " ".join(words[: _CONTEXT_WORDS + text.startswith(" ")])
