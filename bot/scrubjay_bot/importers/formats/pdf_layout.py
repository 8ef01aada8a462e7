"""Pages as Markdown: in reading order, with paragraphs, headings and tables that go on overleaf."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from scrubjay_bot.importers.formats import marks, tables
from scrubjay_bot.importers.formats.pdf_runs import (
    Band,
    Page,
    Run,
    bands_of,
    columns_of,
    flows,
    joined,
)
from scrubjay_bot.importers.formats.pdf_tables import grid, lines_up, places, unruled, with_ruled
from scrubjay_bot.importers.formats.tables import Row

_ITEM = re.compile(r"[•◦▪■●○‣☐☒☑]|(?:[–*-]|\(?\w[.)]|\d\d[.)]|\d+(?:\.\d+)+(?= [A-Z])) ")
_BULLET = re.compile(r"^(?:[•◦▪■●○‣➢❖\uf0a7\uf0b7] ?|\ufffd )")
_BROKEN_WORD = re.compile(r"\b(\w+)[-\N{SOFT HYPHEN}]\n(\w+)")
_LONGEST_HEADING = 80


def as_markdown(pages: Sequence[Page]) -> list[str]:
    sizes = Counter(round(word.size) for page in pages for word in page.words)
    body = max(sizes, key=lambda size: sizes[size], default=0)
    texts: list[list[str]] = [[] for _ in pages]
    rows: list[Row] = []
    # A row is worded once its table has ended, and small print may stand between two.
    kept_for: dict[int, int] = {}
    above: list[Run] = []
    caption = ""
    last: list[list[Run]] = []

    def end_table() -> None:
        for row, line in tables.described(rows, caption, pairs=True):
            texts[row.line][kept_for[row.number]] += f"- {line}\n"
        rows.clear()

    for number, runs in enumerate(_without_running_heads(pages)):
        for place, block in enumerate(blocks := list(_blocks(bands_of(runs)))):
            columns = places(block.rows)
            # A table goes on overleaf or after a blank row, if the columns line up.
            if place:
                next_up = bool(blocks[place - 1].rows) and len(columns) == len(above)
            else:
                next_up = bool(rows) and _runs_over(last, pages[rows[-1].line], block.rows)
            goes_on = bool(rows and next_up) and lines_up(columns, above)
            if not goes_on and (columns or block.size > 0.9 * body):
                end_table()
                above, caption = columns, tables.caption_in(blocks[place - 1].text) if place else ""
            if goes_on or len(block.rows) > 1:
                added = list(grid(block.rows, above, number, rows[-1].number + 2 if rows else 0))
                rows += added
                last = block.rows
                kept_for |= {row.number: len(texts[number]) for row in added}
                texts[number].append("")
            else:
                texts[number].append(f"\n{_paragraph(block, body, last=block is blocks[-1])}\n\n")
            if columns and not goes_on and len(block.rows) == 1:
                above = []
    end_table()
    return [re.sub(r"\n{3,}", "\n\n", "".join(page)).strip() for page in _mended(texts)]


def _runs_over(earlier: list[list[Run]], page: Page, later: list[list[Run]]) -> bool:
    """A table that left its page part empty has ended, unless the next row is like its own."""

    def figures(row: list[Run]) -> list[bool]:
        return [bool(re.search(r"\d", cell.text)) for cell in row]

    first = figures(later[0]) if later else []
    alike = any(first) and first in map(figures, earlier)
    return alike or joined(earlier[-1]).bottom > 0.7 * page.height


def _without_running_heads(pages: Sequence[Page]) -> Iterator[list[Run]]:
    """And page numbers. The first page keeps its head, which may be the only place that says it."""

    def key(run: Run) -> tuple[str, int]:
        return re.sub(r"(?i)(page|strona|strana|^)[ \d/]*\d.{0,8}$", "", run.text), round(run.top)

    laid = [(page.height, with_ruled(page)) for page in pages]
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


def _blocks(bands: list[Band]) -> Iterator[Run]:
    at, lines = 0, list[Run]()
    while at < len(bands):
        end, reach = at, list[Run]()
        while end < len(bands) and len(wider := columns_of(reach + bands[end])) > 1:
            # What was drawn amid the columns belongs to one that is longer than the rest.
            drawn = [run.drawn for band in bands[at : min(end, at + 3)] for run in band]
            amid = drawn and min(drawn) < bands[end][0].drawn < max(drawn)
            if drawn and not amid and _sets_apart(bands[max(at, end - 2) : end + 1]):
                break
            end, reach = end + 1, [joined([replace(r, text="") for r in c]) for c in wider]
        if end == at:
            lines += columns_of(bands[at])[0]
            at += 1
            continue
        yield from _paragraphs(lines)
        lines = []
        if sides := _side_by_side(columns_of(chain(*bands[at:end]))):
            for column in sides:
                yield from _blocks(bands_of(column))
            at = end
        else:
            rows, count = unruled(bands[at:end])
            yield replace(joined(rows[0], " "), rows=rows)
            at += count
    yield from _paragraphs(lines)


def _sets_apart(bands: list[Band]) -> bool:
    """The last of them. A heading or a footnote is often too short to cross the gutter above."""
    lines = list(map(joined, bands))
    *earlier, gap = ((b.top - a.bottom) / (a.size or 1) for a, b in pairwise(lines))
    larger, spaced = lines[-1].size > 1.12 * lines[-2].size, gap > 1.2 * max([0.8, *earlier])
    return gap > 3 or (len(bands[-1]) == 1 and (larger or spaced))


def _side_by_side(columns: list[list[Run]]) -> Sequence[list[Run]]:
    """What is read one after the other, as a newspaper's columns are. Nothing for a table."""
    if all(map(flows, columns)):
        return columns
    order = sorted((run.drawn, n) for n, column in enumerate(columns) for run in column)
    # A table is drawn row by row, and so crosses its gutters again and again.
    crossed = Counter(g for (_, a), (_, b) in pairwise(order) for g in range(min(a, b), max(a, b)))
    for gutter in range(len(columns) - 1):
        left, right = (
            list(chain(*side)) for side in (columns[: gutter + 1], columns[gutter + 1 :])
        )
        fewer, more = sorted([left, right], key=len)
        lines = {round(run.bottom) + slack for run in more for slack in (-2, -1, 0, 1, 2)}
        ragged = sum(round(run.bottom) in lines for run in fewer) < 0.8 * len(fewer)
        two_tables = crossed[gutter - 1] > 2 < crossed[gutter + 1]
        unlike = ragged or two_tables or any(map(flows, columns[gutter : gutter + 2]))
        unlike &= (
            joined(left).top < joined(right).bottom and joined(right).top < joined(left).bottom
        )
        if any(run.rows for run in left + right) or (
            crossed[gutter] < 3 and len(more) > 2 and unlike
        ):
            return left, right
    return ()


def _paragraphs(lines: list[Run]) -> Iterator[Run]:
    held: list[Run] = []
    margin = max((line.right for line in lines), default=0)
    for line in lines:
        if held and not _continues(held[-1], line, margin):
            yield joined(held)
            held = []
        held.append(line)
    if held:
        yield joined(held)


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
    is_heading = block.size > 1.15 * body and short and not last and not _BULLET.match(words)
    return f"# {words}" if is_heading else re.sub("^#", r"\\#", _BULLET.sub("- ", words))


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
            marks.finished(re.sub(r"(?<=.)\n(?=.)(?!- )", " ", _BROKEN_WORD.sub(mend, text)))
            for text in page
        ]
