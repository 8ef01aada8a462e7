"""Rows of any table as lines that carry their headers: "Name: Ada; Desk: 12"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_storage.search import Place

_MOST_CELLS = 10_000_000
_MOST_TITLE_ROWS = 12
_LONGEST_HEADER = 200
_LONGEST_CAPTION = 100
_KINDS = re.compile(
    r"(?P<year>(?:19|20)\d\d)"
    r"|(?P<day>\d{1,4}[-./]\d\d?[-./]\d{1,4}|(?:19|20)\d\d[-/]\d\d|\d\d?:\d\d)"
    r"|(?P<value>[^\w\s]{0,3} ?\d[\d\s.,:/'-]*+[^\w\s]?|[^\s@]+@\S+|http\S+)"
    r"|(?P<measure>\d[\d\s.,]*+[^\W\d]+)"
)
_NO_VALUE = re.compile(r"(?i)\W*|n/?a|tb[acd]|none|null|unknown|free|brak|\[.\]")
_TICK = re.compile(r"\[[x ]\]|[✓✔✗✘]")


class Spanned(str):
    """A merged cell's text, in a place that it covers besides its own."""


class Row(NamedTuple):
    number: int
    line: int
    cells: Sequence[str]
    marked: bool = False
    """It is declared a header, or looks like one."""

    @property
    def own(self) -> list[str]:
        return [cell for cell in self.cells if cell and not isinstance(cell, Spanned)]

    @property
    def is_banner(self) -> bool:
        """One cell across several columns."""
        filled = list(filter(None, self.cells))
        return len(self.own) == len(set(filled)) == 1 < len(filled)


def described(
    rows: Iterable[Row], caption: str = "", *, pairs: bool = False
) -> Iterator[tuple[Row, str]]:
    """With `pairs`, two columns of words are names and their values, unless a header is marked."""
    filled, size = [], 0
    for row in rows:
        if (size := size + len(row.cells)) > _MOST_CELLS:
            raise Unreadable(f"it has a table of more than {_MOST_CELLS:,} cells; split it")
        if (row := _tidy(row)).own:
            filled.append(row)
    if pairs and not any(row.marked for row in filled[:2]) and _are_pairs(filled):
        yield from ((row, _line(caption, (), row)) for row in filled)
        return
    for side in _sides(filled):
        for table in _stacked(side):
            for part in _sides(table):
                yield from _table(part, caption)


def of_sheets(sheets: Sequence[tuple[str, Iterable[Row]]]) -> Iterator[tuple[str, Place, int]]:
    """Among several sheets, a row may differ from its twin by nothing but the sheet's name."""
    for name, rows in sheets:
        for row, line in described(rows, name if len(sheets) > 1 else ""):
            yield line, {"sheet": name, "row": row.number}, 0


def as_list(rows: Iterable[Row], caption: str = "") -> str:
    """For a table inside a document."""
    return "\n".join(f"- {line}" for _, line in described(rows, caption, pairs=True))


def caption_in(paragraph: str) -> str:
    """The paragraph above a table, if it is a numbered label such as "Table 2: Fees"."""
    return paragraph if re.fullmatch(r"[^\W\d]+\.? \d.{0,80}(?<!\.)", paragraph) else ""


def _tidy(row: Row) -> Row:
    cells = [cell and type(cell)(" ".join(cell.split())) for cell in row.cells]
    while cells and not cells[-1]:
        cells.pop()
    # A box in the corner may select all the rows. Anywhere else it is an answer.
    return row._replace(cells=cells, marked=row.marked and not any(map(_TICK.search, cells[1:])))


def _kind(cell: str) -> str | None:
    found = _KINDS.fullmatch(cell)
    return found and found.lastgroup


def _are_pairs(rows: Sequence[Row]) -> bool:
    wide = any(len(row.own) > 2 for row in rows)
    values = [row.cells[-1] for row in rows[1:]]
    alike = len({_kind(value) or re.sub(r"[\d.,]+|\[.\]", "0", value) for value in values}) == 1
    return not wide and not (values[1:] and alike)


def _sides(rows: list[Row]) -> Iterator[list[Row]]:
    """An empty column parts two tables, if the one on the right has names of its own."""
    used = {n for row in rows if not row.is_banner for n, cell in enumerate(row.cells) if cell}
    starts = [0]
    for n in sorted(used):
        if n - 1 not in used and n + 1 in used and len(used & {*range(starts[-1], n)}) > 1:
            name, *below = (cell for row in rows for cell in row.cells[n : n + 1] if cell)
            repeats = any(name in row.cells[starts[-1] : n][:1] for row in rows[:_MOST_TITLE_ROWS])
            if repeats or 2 * sum(not _kind(cell) for cell in below) > len(below):
                starts.append(n)
    starts[0] = min((row.cells.index(row.own[0]) for row in rows), default=0)
    if starts == [0]:
        yield rows
        return
    for start, end in pairwise([*starts, None]):
        cut = (_tidy(row._replace(cells=row.cells[start:end])) for row in rows)
        yield [row for row in cut if row.own]


def _stacked(rows: list[Row]) -> Iterator[list[Row]]:
    """A blank row ends a table only if a header follows, perhaps under a title."""
    start, gap, at = 0, None, _header_at(rows)
    for n in range(at + 2 if at is not None else 1, len(rows) - 1):
        if gap is None and (rows[n].number > rows[n - 1].number + 1 or rows[n].is_banner):
            gap = n
        if gap is not None and len(rows[n].own) > 1:
            if _starts_table(rows[n : n + 3], None if at is None else rows[at], titled=gap < n):
                yield rows[start:gap]
                start, at = gap, n
            gap = None
    yield rows[start:]


def _starts_table(rows: Sequence[Row], earlier: Row | None, *, titled: bool) -> bool:
    row, below = rows[:2]
    if not _is_header(row, below) or any(map(_NO_VALUE.fullmatch, row.own)):
        return False
    if earlier and (row.marked or earlier.marked or row.cells == earlier.cells):
        return row.marked or row.cells == earlier.cells
    # A word in a column of numbers, such as "on leave", is not written as the headers are.
    alike = not earlier or earlier.own[-1][0].islower() or not any(c[0].islower() for c in row.own)
    reshaped = earlier is not None and len(earlier.cells) != len(row.cells) == len(below.cells)
    return alike and bool(_over_values(row, below) or _groups(rows) or (titled and reshaped))


def _header_at(rows: Sequence[Row]) -> int | None:
    """The first row about as wide as the table, unless it holds values."""
    widths = Counter(len(row.own) for row in rows[:50] if len(row.own) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=2)
    passed: Row | None = None
    for at, (row, below) in enumerate(pairwise(rows[:_MOST_TITLE_ROWS])):
        # The corner above the rows' own names is often blank.
        width = len(row.own) + (not row.cells[0] and len(row.cells) == len(row.own) + 1 == usual)
        if _groups(rows[at : at + 3]):
            return at
        if width < max(2, 0.7 * usual) and not (row.marked and len(row.own) > 1):
            continue
        # Above a header, and set apart from it, stand a report's details.
        apart = not passed or row.number > passed.number + 1 or len(row.own) > len(passed.own)
        if row.marked or (apart and _is_header(row, below) and not _recurs(rows[at : at + 50])):
            after = rows[at + 2 : at + 3]
            names = below.cells[0] and not any(map(_kind, below.cells))
            details = after and names and not row.marked and _is_header(below, after[0])
            over = len(_over_values(below, after[0])) if details else 0
            return at + bool(details and (below.marked or over > (len(row.own) > 1)))
        passed = row
    return None


def _recurs(rows: Sequence[Row]) -> bool:
    """Whether a cell of the first row stands again in its column, as a form's "Yes" does."""
    first = rows[0]
    return any(
        cell and cell == under and not isinstance(under, Spanned)
        for number, row in enumerate(rows, first.number)
        if row.number == number and row.cells[0] != first.cells[0]
        for cell, under in zip(first.cells, row.cells, strict=False)
    )


def _is_header(row: Row, below: Row) -> bool:
    """Names; or years, days and codes such as 401k, where they stand over something else."""
    kinds = zip_longest(map(_kind, row.cells), map(_kind, below.cells))
    typed = [(own, under) for own, under in kinds if own]
    unlike = [own != under and (under or own == "measure" or typed[1:]) for own, under in typed]
    named = not typed or (any(unlike) and all(own != "value" for own, _ in typed))
    labels = any(": " in cell for cell in row.own[:1]) or (
        row.own[0].endswith(":") and not row.own[-1].endswith(":")
    )
    ticked = any(map(_TICK.search, row.cells))
    return named and not (labels or ticked) and max(map(len, row.cells)) <= _LONGEST_HEADER


def _over_values(row: Row, below: Row) -> set[str]:
    over = zip(row.cells, below.cells, strict=False)
    names = {name for name, under in over if _kind(under) and _kind(name) != _kind(under)}
    return {name for name in names if not _NO_VALUE.fullmatch(name)}


def _groups(rows: Sequence[Row]) -> bool:
    """Whether the first row gathers the names in the second under wider ones."""
    if len(rows) < 3 or len(rows[0].own) < 2 or rows[1].number > rows[0].number + 1:
        return False
    upper, lower, below = rows
    columns = list(zip_longest(upper.cells, lower.cells, fillvalue=""))
    first = next(n for n, (name, _) in enumerate(columns) if name)
    merged = any(isinstance(name, Spanned) and under != name for name, under in columns)
    if not (merged or any(under and not name for name, under in columns[first:])):
        return False
    shared = any(name and under in ("", name) for name, under in columns[: first + 1])
    repeats = len(set(lower.own)) < len(lower.own)
    corner = any(under for _, under in columns[:first])
    over = _over_values(lower, below)
    evident = lower.marked or shared or corner or (over and (repeats or merged))
    named = lower.marked or _is_header(lower, below)
    return bool(evident and named and (merged or over or repeats) and _is_header(upper, lower))


def _are_units(row: Row, below: Row) -> bool:
    """Nameless, and with a short mark only over numbers."""
    over = zip_longest(row.cells, below.cells, fillvalue="")
    return not row.cells[0] and all(
        re.fullmatch(r"\D{1,7}", unit) and _kind(under) for unit, under in over if unit
    )


def _table(rows: list[Row], caption: str) -> Iterator[tuple[Row, str]]:
    at = _header_at(rows)
    if at is None:
        yield from ((row, _line(caption, (), row)) for row in rows)
        return
    yield from ((row, _line("", (), row)) for row in rows[:at])
    titles = [row.own[0] for row in rows[:at] if len(row.own) == 1]
    caption = "; ".join(
        t for t in dict.fromkeys([caption, *titles]) if 0 < len(t) <= _LONGEST_CAPTION
    )
    end = at + 1
    while end < at + 3 and _groups(rows[end - 1 : end + 2]):
        end += 1
    # Where nothing is merged, a group's name stands over the first of its columns only.
    *groups, names = zip(*zip_longest(*(r.cells for r in rows[at:end]), fillvalue=""), strict=True)
    columns = zip(
        *(accumulate(g, lambda left, own: own or left) for g in groups), names, strict=True
    )
    header = [" ".join(filter(None, dict.fromkeys(column))) for column in columns]
    if rows[end + 1 :] and _are_units(rows[end], rows[end + 1]):
        units = zip_longest(header, rows[end].cells, fillvalue="")
        header = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in units]
        end += 1

    repeated, section, used = [row.cells for row in rows[at:end]], "", set[int]()
    for above, row in pairwise(rows[end - 1 :]):
        if row.is_banner or (len(row.own) == 1 and row.number > above.number + 1):
            heads = (row.is_banner or row.marked) and len(row.own[0]) <= _LONGEST_CAPTION
            section = row.own[0] if heads else ""
            yield row, row.own[0]
        elif row.cells not in repeated:
            used.update(n for n, cell in enumerate(row.cells) if cell)
            yield row, _line("; ".join(filter(None, [caption, section])), header, row)
    if bare := [name for n, name in enumerate(header) if name and n not in used]:
        yield rows[at], "; ".join(bare)


def _line(caption: str, header: Sequence[str], row: Row) -> str:
    cells = row.cells if header else row.own
    if not header and len(cells) == 2 and ": " not in cells[0] and not _TICK.search(cells[0]):
        header, cells = cells[:1], cells[1:]
    named = zip_longest(header, cells, fillvalue="")
    fields = [f"{name.rstrip(':')}: {cell}" if name else cell for name, cell in named if cell]
    # A cell merged across columns that share a header is said once.
    said = (field for before, field in pairwise([None, *fields]) if field != before or not header)
    line = "; ".join(filter(None, said))
    # A box may belong to the words before it or after it, so nothing is put between them.
    line = line if header else re.sub(r"; (?=\[[x ]\])|(?<=\[[x ]\]); ", " ", line)
    return "; ".join(filter(None, [caption, line]))
