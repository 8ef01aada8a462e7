"""Reading order, paragraphs and unruled tables, from where a PDF's words stand."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from scrubjay_bot.importers.formats import marks, tables
from scrubjay_bot.importers.formats.tables import Row, Spanned

_MARKER = re.compile(
    r"[^\w\s]|o|\(?(?:\d{1,2}(?:\.\d{1,2})*|[a-z]|[ivx]+)[.)]|\d{1,2}(?:\.\d{1,2}){2,}"
)
_ITEM = re.compile(r"[•◦▪■●○‣☐☒☑]|(?:[–*-]|\(?\w[.)]|\d\d[.)]|\d+(?:\.\d+)+(?= [A-Z])) ")
_BULLET = re.compile(r"^(?:[•◦▪■●○‣\uf0a7\uf0b7] ?|\ufffd )")
_BROKEN_WORD = re.compile(r"\b(\w+)[-\N{SOFT HYPHEN}]\n(\w+)")
_LONGEST_HEADING = 80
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


_Band = list[Run]
"""What stands abreast."""


def as_markdown(pages: Sequence[Page]) -> list[str]:
    sizes = Counter(round(word.size) for page in pages for word in page.words)
    body = max(sizes, key=lambda size: sizes[size], default=0)
    texts: list[list[str]] = [[] for _ in pages]
    rows: list[Row] = []
    above: list[Run] = []

    def end_table() -> None:
        for row, line in tables.described(rows, pairs=True):
            texts[row.line].append(f"- {line}\n")
        rows.clear()

    for number, runs in enumerate(_without_running_heads(pages)):
        for place, block in enumerate(blocks := list(_blocks(_bands(runs)))):
            columns = max(block.rows, key=len, default=[])
            # A table that opens a page goes on from the last, if their columns line up.
            goes_on = (
                rows and not place and len({_column(c, above) for c in columns}) == len(columns) > 1
            )
            goes_on = goes_on and all(above[_column(c, above)].shared(c) > 0 for c in columns)
            if not goes_on and (columns or block.size > 0.9 * body):
                end_table()
                above = columns
            if goes_on or len(block.rows) > 1:
                rows += _grid(block.rows, above, number, rows[-1].number + 2 if rows else 0)
            else:
                texts[number].append(f"\n{_paragraph(block, body, last=block is blocks[-1])}\n\n")
            if columns and not goes_on and len(block.rows) == 1:
                above = []
    end_table()
    return [re.sub(r"\n{3,}", "\n\n", "".join(page)).strip() for page in _mended(texts)]


def _joined(runs: Sequence[Run], joint: str = "\n") -> Run:
    return replace(
        runs[0],
        text=joint.join(run.text for run in runs if run.text),
        left=min(run.left for run in runs),
        top=min(run.top for run in runs),
        right=max(run.right for run in runs),
        bottom=max(run.bottom for run in runs),
    )


def _runs(words: Iterable[Run]) -> list[Run]:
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


def _with_ruled_tables(page: Page) -> list[Run]:
    words, found = [replace(word, drawn=n) for n, word in enumerate(page.words)], []
    for cells in page.ruled:
        whole = _joined(cells)
        inside = list(filter(whole.holds, words))
        held = [(cell, _runs(filter(cell.holds, inside))) for cell in cells]
        filled = [
            replace(cell, text=_joined(own).text, bold=all(r.bold for r in own)) if own else cell
            for cell, own in held
        ]
        tops = sorted({cell.top for cell in cells})
        rows = [
            sorted((c for c in filled if c.top <= top < c.bottom), key=lambda c: c.left)
            for top in tops
        ]
        # Rules that only frame the columns leave several rows in each cell.
        heights = [
            {len(_bands(own)) for cell, own in held if cell.top == top and own} for top in tops
        ]
        lumped = len(tops) < 4 and any(len(lines) == 1 and min(lines) > 2 for lines in heights)
        if sum(sum(bool(cell.text) for cell in row) > 1 for row in rows) > 1 and not lumped:
            found.append(replace(whole, rows=rows))
            taken = {id(word) for word in inside if any(cell.holds(word) for cell in cells)}
            words = [word for word in words if id(word) not in taken]
    # A sign in another font may be drawn long after the rest of its line.
    runs = [replace(run, reach=0.3) for run in _runs(words)]
    abreast = (sorted(band, key=lambda run: run.left) for band in _bands(runs))
    return [run for band in abreast for run in _runs(band)] + found


def _without_running_heads(pages: Sequence[Page]) -> Iterator[list[Run]]:
    """And page numbers. The first page keeps its head, which may be the only place that says it."""

    def key(run: Run) -> tuple[str, int]:
        return re.sub(r"(?i)(page|strona|strana|^)[ \d/]*\d.{0,8}$", "", run.text), round(run.top)

    laid = [(page.height, _with_ruled_tables(page)) for page in pages]
    edges = (
        {key(run) for run in runs if run.in_margin(height) and not run.rows}
        for height, runs in laid
    )
    seen = Counter(found for edge in edges for found in edge)
    for number, (_, runs) in enumerate(laid):
        abreast = Counter(round(run.top) for run in runs)
        yield [
            run
            for run in runs
            if seen[key(run)] < max(2, len(pages) / 2)
            or (number == 0 and key(run)[0])
            # A table's row may reach into the margin.
            or abreast[round(run.top)] > (2 if key(run)[0] else 1)
        ]


def _bands(runs: Iterable[Run]) -> list[_Band]:
    bands: list[_Band] = []
    bottom = 0.0
    for run in sorted(runs, key=lambda run: run.top):
        if not bands or run.top > bottom - 0.3 * run.size:
            bands.append([])
            bottom = run.bottom
        bands[-1].append(run)
        bottom = max(bottom, run.bottom)
    return bands


def _columns(runs: Iterable[Run]) -> list[list[Run]]:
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


def _blocks(bands: list[_Band]) -> Iterator[Run]:
    at, lines = 0, list[Run]()
    while at < len(bands):
        end, reach = at, list[Run]()
        while end < len(bands) and len(wider := _columns(reach + bands[end])) > 1:
            if end > at and _sets_apart(bands[end - 1], bands[end]):
                break
            end, reach = end + 1, [_joined([replace(r, text="") for r in c]) for c in wider]
        if end == at:
            lines += _columns(bands[at])[0]
            at += 1
            continue
        yield from _paragraphs(lines)
        lines = []
        columns = _columns(run for band in bands[at:end] for run in band)
        if _side_by_side(columns):
            for column in columns:
                yield from _blocks(_bands(column))
            at = end
        else:
            rows, count = _table(bands[at:end])
            yield replace(_joined(rows[0], " "), rows=rows)
            at += count
    yield from _paragraphs(lines)


def _sets_apart(above: _Band, band: _Band) -> bool:
    """A heading or a footnote is often too short to cross the gutter above it."""
    last, line = _joined(above), _joined(band)
    gap, ratio = (line.top - last.bottom) / (last.size or 1), line.size / (last.size or 1)
    return gap > 3 or (len(band) == 1 and (ratio > 1.12 or (ratio < 0.88 and gap > 1)))


def _side_by_side(columns: list[list[Run]]) -> bool:
    """Columns of prose, or prose beside something else, rather than a table."""

    def flows(lines: list[Run]) -> bool:
        width = _joined(lines).right - _joined(lines).left
        running = [
            a.right - a.left > 0.7 * width
            and a.text.count(" ") > 1
            and a.text[-1] not in ".!?"
            and b.text[:1].islower()
            for a, b in pairwise(lines)
        ]
        return 3 * sum(running) > len(running)

    order = sorted((run.drawn, n) for n, column in enumerate(columns) for run in column)
    in_turn = sum(a != b for (_, a), (_, b) in pairwise(order)) <= len(columns)
    has_table = any(run.rows for column in columns for run in column)
    long = all(len(column) > 2 for column in columns)
    return has_table or all(map(flows, columns)) or (in_turn and long and any(map(flows, columns)))


def _table(bands: list[_Band]) -> tuple[list[list[Run]], int]:
    """The rows that the bands start with, and how many bands those take."""
    lines = [list(map(_joined, _columns(band))) for band in bands]
    gaps = [0.0, *(_joined(b).top - _joined(a).bottom for a, b in pairwise(lines))]
    size = lines[0][0].size
    count = 1
    for at, line in enumerate(lines[1:], 1):
        fullest = max(lines[:count], key=len)
        crosses = len(line) == 1 and sum(line[0].shared(cell) > 0 for cell in fullest) > 1
        usual = median(gaps[1:count] or [1.5 * size])
        if crosses or gaps[at] > max(usual, 0.5 * size) + 1.2 * size:
            break
        count += 1
    while (
        len(lines[count - 1]) == 1
        and not _reads_on(lines[count - 1])
        and gaps[count - 1] > 0.3 * size
    ):
        count -= 1
    columns = max(lines[:count], key=len)
    full = [at for at in range(count) if len(lines[at]) >= max(2, len(columns) - 1)]
    between_rows = median([max(gaps[a + 1 : b + 1]) for a, b in pairwise(full)] or [size])
    rows = [lines[0]]
    for line, gap in zip(lines[1:count], gaps[1:count], strict=True):
        cells = {_column(cell, columns): cell for cell in rows[-1]}
        over = [(cells.get(_column(cell, columns)), cell) for cell in line]
        numbers = any(a and a.text[-1].isdigit() and b.text[0].isdigit() for a, b in over)
        wraps = gap < between_rows - 0.1 * size or (
            _reads_on(line) and gap < between_rows + 0.1 * size
        )
        if wraps and not numbers and min(len(line), len(cells)) < len(columns):
            for above, cell in over:
                cells[_column(cell, columns)] = _joined([above, cell]) if above else cell
            rows[-1] = [cells[column] for column in sorted(cells)]
        else:
            rows.append(line)
    return rows, count


def _reads_on(line: list[Run]) -> bool:
    return all(cell.text[0].islower() or cell.text[0] == "(" for cell in line)


def _column(cell: Run, columns: Sequence[Run]) -> int:
    return max(range(len(columns)), key=lambda n: cell.shared(columns[n]))


def _grid(rows: list[list[Run]], columns: list[Run], page: int, first: int) -> Iterator[Row]:
    """An empty cell leaves no mark, so each goes to the column that it stands in."""
    seen = set()
    for number, row in enumerate(rows, first):
        cells = [""] * len(columns)
        for place, cell in enumerate(row):
            under = [n for n, c in enumerate(columns) if cell.shared(c) > 0.3 * (c.right - c.left)]
            own, *rest = [place] if len(row) == len(columns) else under or [_column(cell, columns)]
            text = marks.finished(f"{cells[own]} {cell.text}".strip().replace("-\n", "-"))
            cells[own] = Spanned(text) if id(cell) in seen else text
            seen.add(id(cell))
            for column in rest:
                cells[column] = Spanned(text)
        yield Row(number, page, cells, all(cell.bold for cell in row if cell.text))


def _paragraphs(lines: list[Run]) -> Iterator[Run]:
    held: list[Run] = []
    margin = max((line.right for line in lines), default=0)
    for line in lines:
        if held and not _continues(held[-1], line, margin):
            yield _joined(held)
            held = []
        held.append(line)
    if held:
        yield _joined(held)


def _continues(last: Run, line: Run, margin: float) -> bool:
    if last.rows or line.rows or _ITEM.match(line.text):
        return False
    gap = (line.top - last.bottom) / (last.size or 1)
    full, stopped = last.right - last.left > 0.75 * (margin - last.left), last.text[-1] in ".!?:"
    alike = abs(line.size - last.size) < 0.12 * last.size
    if full and not stopped and gap < 1.5 and line.text[0].islower():
        return True
    return gap < 0.6 and alike and (full or not stopped)


def _paragraph(block: Run, body: float, *, last: bool) -> str:
    """Large print that states something is not taken for a heading, which is seldom quoted."""
    words = block.text
    short = len(words) <= _LONGEST_HEADING and not re.search(r"[.!]$|: |[a-z].*\d", words)
    is_heading = block.size > 1.15 * body and short and not last
    words = f"# {words}" if is_heading else re.sub("^#", r"\\#", _BULLET.sub("- ", words))
    return words


def _mended(pages: list[list[str]]) -> Iterator[list[str]]:
    """A hyphen at a line's end stays if either half is a word elsewhere, and the whole is not."""
    whole = _BROKEN_WORD.sub(" ", " ".join(map("".join, pages)).lower())
    known = set(re.findall(r"\w+", whole))

    def mend(broken: re.Match[str]) -> str:
        first, second = broken.groups()
        syllables = second.isalpha() and second.islower() and not {first.lower(), second} & known
        return first + ("" if syllables or (first + second).lower() in known else "-") + second

    for page in pages:
        yield [
            marks.finished(re.sub(r"(?<=.)\n(?=.)", " ", _BROKEN_WORD.sub(mend, text)))
            for text in page
        ]
