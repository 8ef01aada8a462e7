"""Paragraphs, headings and tables, worked out from where a PDF's words stand."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from scrubjay_bot.importers.formats import tables

BROKEN_WORD = "\N{SOFT HYPHEN}"
_ITEM = re.compile(r"[•◦▪■●○‣–*-] ?(?=\w)|\d{1,2}[.)] ")
_BULLET = re.compile(r"^[•◦▪■●○‣] ?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_LONGEST_HEADING = 80


@dataclass(slots=True)
class TextRun:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    in_margin: bool

    @property
    def size(self) -> float:
        return max(self.top - self.bottom, 1)


_Cell = list[TextRun]
"""A paragraph, or a table's cell."""
_Row = list[_Cell]


def as_markdown(pages: Sequence[Sequence[TextRun]]) -> list[str]:
    sizes: Counter[int] = Counter()
    for run in (run for page in pages for run in page):
        sizes[round(run.size)] += len(run.text)
    [(body, _)] = sizes.most_common(1)
    texts, header = [], None
    for page in _without_running_heads(pages):
        rows = _rows(page)
        blocks, header = _blocks(rows, body, header)
        texts.append("\n\n".join(blocks))
    return _mended(texts)


def _without_running_heads(pages: Sequence[Sequence[TextRun]]) -> Iterator[list[TextRun]]:
    """And page numbers. The first page keeps its head, which may be the only place that says it."""

    def key(run: TextRun) -> tuple[str, int]:
        return re.sub(r"(?i)(page|strona|strana|^)[ \d/]*\d.{0,8}$", "", run.text), round(run.top)

    seen = Counter(found for page in pages for found in {key(r) for r in page if r.in_margin})
    for number, page in enumerate(pages):
        abreast = Counter(round(run.top) for run in page)
        yield [
            run
            for run in page
            if seen[key(run)] < max(2, len(pages) / 2)
            or (number == 0 and key(run)[0])
            # A table's row may reach into the margin.
            or abreast[round(run.top)] > (2 if key(run)[0] else 1)
        ]


def _rows(runs: Sequence[TextRun]) -> list[_Row]:
    """A row of one cell is a paragraph."""
    rows: list[_Row] = []
    margin = max((run.right for run in runs), default=0)
    for run in runs:
        if rows and _continues(rows[-1], run, margin):
            rows[-1][-1].append(run)
        elif rows and _stands_beside(rows[-1], run):
            rows[-1].append([run])
        else:
            rows.append([[run]])
    return rows


def _continues(row: _Row, run: TextRun, margin: float) -> bool:
    last = row[-1][-1]
    gap = (last.bottom - run.top) / last.size
    if gap < -0.5 or run.left > last.right:
        return False
    if len(row) > 1:
        return gap < 0.5 and run.left > max(earlier.right for earlier in row[-2])
    full, stopped = last.right > 0.75 * margin, last.text[-1] in ".!?:"
    if full and not stopped and gap < 1.5 and not _ITEM.match(run.text):
        return run.text[0].islower() or abs(run.size - last.size) < 0.12 * last.size
    alike = abs(run.size - last.size) < 0.12 * last.size
    return gap < 0.5 and alike and (full or not stopped) and not _ITEM.match(run.text)


def _stands_beside(row: _Row, run: TextRun) -> bool:
    top = max(cell[0].top for cell in row) + 2 * run.size * (len(row[-1]) == 1)
    level = run.bottom < top and run.top > min(cell[-1].bottom for cell in row)
    return level and run.left > max(earlier.right for earlier in row[-1])


def _blocks(rows: list[_Row], body: float, carried: _Row | None) -> tuple[list[str], _Row | None]:
    """With the header of a table that reaches the page's end, and may go on overleaf."""
    blocks: list[str] = []
    header = None
    for is_table, grouped in groupby(rows, key=lambda row: len(row) > 1):
        group = list(grouped)
        if is_table and carried and _lines_up(carried, group[0]):
            group.insert(0, carried)
        header = group[0] if is_table and len(group) > 1 else None
        if header:
            blocks.append(tables.as_list(_grid(group)))
        elif is_table:
            blocks.append(" ".join(map(_words, group[0])))
        else:
            blocks += (_paragraph(row[0], body, last=row is rows[-1]) for row in group)
        carried = None
    return blocks, header


def _paragraph(cell: _Cell, body: float, *, last: bool) -> str:
    """A heading cannot be quoted, so large print that states something is not taken for one."""
    words = _words(cell)
    short = len(words) <= _LONGEST_HEADING and not re.search(r"[.!]$|: |[a-z].*\d", words)
    is_heading = cell[0].size > 1.15 * body and short and not last
    return f"# {words}" if is_heading else re.sub("^#", r"\\#", _BULLET.sub("- ", words))


def _words(cell: _Cell) -> str:
    return " ".join(run.text for run in cell).replace(BROKEN_WORD + " ", BROKEN_WORD)


def _extent(cell: _Cell) -> TextRun:
    return replace(cell[0], left=min(r.left for r in cell), right=max(r.right for r in cell))


def _column(cell: _Cell, columns: Sequence[TextRun]) -> int:
    own = _extent(cell)
    shared = [min(own.right, other.right) - max(own.left, other.left) for other in columns]
    return shared.index(max(shared))


def _lines_up(header: _Row, row: _Row) -> bool:
    columns = list(map(_extent, header))
    return [_column(cell, columns) for cell in row] == list(range(len(header)))


def _grid(rows: list[_Row]) -> Iterator[list[str]]:
    """An empty cell leaves no mark, so each goes to the column that it stands in."""
    fullest: _Row = max(rows, key=len)
    columns = list(map(_extent, fullest))
    for row in rows:
        cells = [""] * len(columns)
        for place, cell in enumerate(row):
            cells[place if len(row) == len(columns) else _column(cell, columns)] += " " + _words(
                cell
            )
        yield cells


def _mended(texts: list[str]) -> list[str]:
    """A hyphen at a line's end stays if either half is a word elsewhere, and the whole is not."""
    texts = [text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts]
    texts = [_LIGATURE.sub(lambda m: unicodedata.normalize("NFKC", m[0]), text) for text in texts]
    known = {word for text in texts for word in re.findall(rf"[\w{BROKEN_WORD}]+", text.lower())}

    def mend(broken: re.Match[str]) -> str:
        first, second = broken.groups()
        is_word = (first + second).lower() in known
        syllables = second.isalpha() and second.islower() and not {first.lower(), second} & known
        return first + ("" if is_word or syllables else "-") + second

    mended = (re.sub(rf"\b(\w+){BROKEN_WORD}(\w+)", mend, text) for text in texts)
    return [text.replace(BROKEN_WORD, "-") for text in mended]
