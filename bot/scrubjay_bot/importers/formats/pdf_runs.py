"""A page's words, gathered by where they stand: into runs, bands across and columns down."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from scrubjay_bot.importers.formats import marks

_MARKER = re.compile(
    r"[^\w\s]|o|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-z]|[ivx]+)[.)]|\d{1,2}(?:\.\d{1,2}){2,}"
)
_MARGIN = 0.09


@dataclass(slots=True)
class Run:
    """A word, a stretch of a line, or a cell."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    size: float
    bold: bool = False
    reach: float = 1
    """How wide a gap after it, in its own size, is still a space."""
    drawn: int = 0
    rows: list[list["Run"]] = field(default_factory=list)
    """Where it is a whole table."""

    def in_margin(self, height: float) -> bool:
        return not _MARGIN * height < self.bottom < (1 - _MARGIN) * height

    def shared(self, other: "Run") -> float:
        return min(self.right, other.right) - max(self.left, other.left)

    def holds(self, other: "Run") -> bool:
        x, y = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= x < self.right and self.top <= y < self.bottom


class Page(NamedTuple):
    height: float
    words: list[Run]
    ruled: Sequence[list[Run]]


Band = list[Run]
"""What stands abreast."""


def joined(runs: Sequence[Run], joint: str = "\n") -> Run:
    return replace(
        runs[0],
        text=joint.join(run.text for run in runs if run.text),
        left=min(run.left for run in runs),
        top=min(run.top for run in runs),
        right=max(run.right for run in runs),
        bottom=max(run.bottom for run in runs),
    )


def runs_of(words: Iterable[Run]) -> list[Run]:
    """Stretches of a line. A wide gap ends one, unless it follows an item's marker."""
    runs: list[Run] = []
    for word in words:
        run = runs[-1] if runs else word
        gap, size = word.left - run.right, max(run.size, word.size)
        level = min(run.bottom, word.bottom) - max(run.top, word.top) > 0.3 * min(
            run.size, word.size
        )
        if not (
            runs
            and level
            and -0.5 < gap / (size or 1) < (3 if _MARKER.fullmatch(run.text) else run.reach)
        ):
            runs.append(replace(word))
            continue
        up = word.size < 0.85 * run.size and word.bottom < run.bottom - 0.25 * run.size
        run.text += " " * (gap > 0.14 * size) + (marks.raised(word.text) if up else word.text)
        run.right, run.reach, run.bold = word.right, word.reach, run.bold and word.bold
        if word.size > run.size:
            run.top, run.bottom, run.size = word.top, word.bottom, word.size
    return runs


def bands_of(runs: Iterable[Run]) -> list[Band]:
    bands: list[Band] = []
    bottom = 0.0
    for run in sorted(runs, key=lambda run: run.top):
        if not bands or run.top > bottom - 0.3 * run.size:
            bands.append([])
            bottom = run.bottom
        bands[-1].append(run)
        bottom = max(bottom, run.bottom)
    return bands


def columns_of(runs: Iterable[Run]) -> list[list[Run]]:
    """Parted wherever nothing crosses from top to bottom."""
    columns: list[list[Run]] = []
    right = 0.0
    for run in sorted(runs, key=lambda run: run.left):
        if not columns or run.left > right:
            columns.append([])
            right = run.right
        columns[-1].append(run)
        right = max(right, run.right)
    return [sorted(column, key=lambda run: (round(run.top), run.left)) for column in columns]


def flows(lines: list[Run]) -> bool:
    """Whether sentences run on from full line to line."""
    whole = joined(lines)
    running = [
        a.right - a.left > 0.7 * (whole.right - whole.left) and b.text[:1].islower()
        for a, b in pairwise(lines)
        if a.text.count(" ") > 1 and a.text[-1] not in ".!?"
    ]
    return 3 * sum(running) >= len(lines)
