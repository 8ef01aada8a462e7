"""Rows of any table as lines that carry their headers: "Name: Ada; Desk: 12"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

_LOOK_AHEAD = 50
_MOST_TITLE_ROWS = 10
_LONGEST_HEADER = 200
_YEAR = re.compile(r"(?:19|20)\d\d")
_DAY = re.compile(r"\d{1,4}([-./])\d\d?\1\d{1,4}|(?:19|20)\d\d[-/]\d\d|\d\d?:\d\d")
_VALUE = re.compile(
    r"[^\w\s]{0,3} ?\d[\d\s.,:/'-]*+(?:%|[^\W\d]{1,3}|[^\w\s])?|\S+@\S+\.\w+|http\S+"
)
_NO_VALUE = re.compile(r"(?i)\W*|n/?a|tb[acd]|none|null|unknown|free|brak")


class Row(NamedTuple):
    number: int
    line: int
    cells: Sequence[str]


def described(rows: Iterable[Row], *, headed: bool = True) -> Iterator[tuple[Row, str]]:
    """Finds the header under any title rows, and the next one where another table follows."""
    filled = (row for row in map(_tidy, rows) if any(row.cells))
    first = list(islice(filled, _LOOK_AHEAD))
    at = _header_at(first) if headed else None
    header: Sequence[str] = ()
    if at is not None:
        yield from ((row, _line((), row.cells)) for row in first[:at])
        header, first = first[at].cells, first[at + 1 :]
        if len(first) > 1 and _spans_columns(header) and _is_header(first[0], first[1]):
            stacked = zip_longest(header, first.pop(0).cells, fillvalue="")
            header = [" ".join(dict.fromkeys(names)).strip() for names in stacked]
        if len(first) > 1 and _are_units(first[0], first[1]):
            units = zip_longest(header, first.pop(0).cells, fillvalue="")
            header = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in units]

    gap, number = False, first[0].number - 1 if first else 0
    for row, following in pairwise(chain(first, filled, [Row(0, 0, ())])):
        gap, number = gap or row.number > number + 1, row.number
        if gap and _width(row) == 1:
            yield row, _line((), row.cells)
            continue
        if gap and headed and _starts_table(row, following):
            header = row.cells
        elif row.cells != header:
            yield row, _line(header, row.cells)
        gap = False


def as_list(cells: Iterable[Sequence[str]], *, headed: bool | None = None) -> str:
    """For a table inside a document. There, two columns of words are often names and values."""
    rows = [_tidy(Row(number, 0, row)) for number, row in enumerate(cells)]
    if headed is None:
        pairs = [row.cells for row in rows[1:] if len(row.cells) == 2]
        wide = any(len(row.cells) > 2 for row in rows)
        headed = wide or all(any(map(str.isdigit, value)) for _, value in pairs)
    return "\n".join(f"- {line}" for _, line in described(rows, headed=headed))


def _tidy(row: Row) -> Row:
    cells = [" ".join(cell.split()) for cell in row.cells]
    while cells and not cells[-1]:
        cells.pop()
    return row._replace(cells=cells)


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))


def _header_at(rows: Sequence[Row]) -> int | None:
    """The first row about as wide as the table, unless it holds values."""
    widths = Counter(width for width in map(_width, rows) if width > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=2)
    passed: Row | None = None
    for at, (row, below) in enumerate(pairwise(rows)):
        # The corner above the rows' own names is often blank.
        corner = not row.cells[0] and len(row.cells) == _width(row) + 1 == usual
        if _width(row) + corner < max(2, 0.7 * usual):
            continue
        # Values above a header are a report's details, and set apart from it.
        apart = not passed or row.number > passed.number + 1 or _width(row) > _width(passed)
        if apart and _is_header(row, below):
            return at
        if at > _MOST_TITLE_ROWS:
            break
        passed = row
    return None


def _kind(cell: str) -> re.Pattern[str] | None:
    return next((kind for kind in (_YEAR, _DAY, _VALUE) if kind.fullmatch(cell)), None)


def _is_header(row: Row, below: Row) -> bool:
    """Names, or years and days that stand over something else."""
    cells = row.cells
    kinds = zip_longest(map(_kind, cells), map(_kind, below.cells))
    values = [(own, under) for own, under in kinds if own]
    periods = all(own not in (_VALUE, under) and (under or values[1:]) for own, under in values)
    labels = len(cells) == 2 and cells[0].endswith(":") and not cells[1].endswith(":")
    return periods and not labels and max(map(len, cells)) <= _LONGEST_HEADER


def _spans_columns(header: Sequence[str]) -> bool:
    return any(one and one == other for one, other in pairwise(header))


def _are_units(row: Row, below: Row) -> bool:
    """Nameless, and with a short mark only over numbers."""
    over = zip_longest(row.cells, below.cells, fillvalue="")
    return not row.cells[0] and all(
        re.fullmatch(r"\D{1,7}", unit) and _kind(under) for unit, under in over if unit
    )


def _starts_table(row: Row, below: Row) -> bool:
    """Names, standing over numbers."""
    if any(_NO_VALUE.fullmatch(name) or re.search(r"\d", name) for name in filter(None, row.cells)):
        return False
    over = zip(row.cells, below.cells, strict=False)
    return _is_header(row, below) and any(name and _kind(under) for name, under in over)


def _line(header: Sequence[str], cells: Sequence[str]) -> str:
    if not header and len(pair := [cell for cell in cells if cell]) == 2:
        header, cells = pair[:1], pair[1:]
    named = zip_longest(header, cells, fillvalue="")
    return "; ".join(
        f"{name.rstrip(':')}: {cell}" if name else cell for name, cell in named if cell
    )
