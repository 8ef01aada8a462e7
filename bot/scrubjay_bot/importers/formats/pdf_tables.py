"""A page's tables, as rows of cells."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from scrubjay_bot.importers.formats import marks
from scrubjay_bot.importers.formats.pdf_runs import (
    Band,
    Page,
    Run,
    bands_of,
    columns_of,
    flows,
    joined,
    runs_of,
)
from scrubjay_bot.importers.formats.tables import Row, Spanned


def with_ruled(page: Page) -> list[Run]:
    words, found = [replace(word, drawn=n) for n, word in enumerate(page.words)], []
    for cells in page.ruled:
        whole = joined(cells)
        inside = list(filter(whole.holds, words))
        held = [(cell, runs_of(filter(cell.holds, inside))) for cell in cells]
        filled = [
            replace(cell, text=joined(own).text, bold=all(r.bold for r in own)) if own else cell
            for cell, own in held
        ]
        tops = sorted({cell.top for cell in cells})
        rows = [
            sorted((c for c in filled if c.top <= top < c.bottom), key=lambda c: c.left)
            for top in tops
        ]
        # Rules that only frame the columns leave several rows in each cell.
        heights = [
            {len(bands_of(own)) for cell, own in held if cell.top == top and own} for top in tops
        ]
        lumped = len(tops) < 4 and any(len(lines) == 1 and min(lines) > 2 for lines in heights)
        if sum(sum(bool(cell.text) for cell in row) > 1 for row in rows) > 1 and not lumped:
            found.append(replace(whole, rows=rows, drawn=inside[0].drawn))
            taken = {id(word) for word in inside if any(cell.holds(word) for cell in cells)}
            words = [word for word in words if id(word) not in taken]
    # A sign in another font may be drawn long after the rest of its line.
    runs = [replace(run, reach=0.3) for run in runs_of(words)]
    abreast = (sorted(band, key=lambda run: run.left) for band in bands_of(runs))
    return [run for band in abreast for run in runs_of(band)] + found


def unruled(bands: list[Band]) -> tuple[list[list[Run]], int]:
    """The rows that the bands start with, and how many bands those take."""
    lines = [list(map(joined, columns_of(band))) for band in bands]
    size = lines[0][0].size or 1
    gaps = [0.0, *((joined(b).top - joined(a).bottom) / size for a, b in pairwise(lines))]
    count = _extent(lines, gaps)
    columns = max(lines[:count], key=len)
    full = [at for at in range(count) if len(lines[at]) >= max(2, len(columns) - 1)]
    between_rows = median([max(gaps[a + 1 : b + 1]) for a, b in pairwise(full)] or [1])
    rows = [lines[0]]
    for line, gap in zip(lines[1:count], gaps[1:count], strict=True):
        cells = defaultdict(list)
        for cell in rows[-1] + line:
            cells[column_of(cell, columns)].append(cell)
        stacked = (pair for own in cells.values() for pair in pairwise(own))
        numbers = any(a.text[-1].isdigit() and b.text[0].isdigit() for a, b in stacked)
        wraps = gap < between_rows + (0.1 if _reads_on(line) else -0.1)
        wraps &= min(len(line), len(rows[-1])) < len(columns)
        # Every cell of a row may wrap. Then only the spacing and the sentence tell.
        wraps |= gap < min(max(gaps[:count]) - 0.2, 0.4) and flows([rows[-1][-1], line[-1]])
        if wraps and not numbers:
            rows[-1] = [joined(cells[column]) for column in sorted(cells)]
        else:
            rows.append(line)
    return rows, count


def _extent(lines: list[list[Run]], gaps: list[float]) -> int:
    """A table ends at a wide gap, or at a lone line that keeps to none of its columns."""
    count = 1
    for line, gap in zip(lines[1:], gaps[1:], strict=True):
        under = sum(line[0].shared(cell) > 0 for cell in max(lines[:count], key=len))
        if (len(line) == 1 and under != 1) or gap > max(median(gaps[1:count] or [1.5]), 0.5) + 1.2:
            break
        count += 1
    while len(lines[count - 1]) == 1 and gaps[count - 1] > 0.3 and not _reads_on(lines[count - 1]):
        count -= 1
    return count


def _reads_on(line: list[Run]) -> bool:
    return all(cell.text[0].islower() or cell.text[0] == "(" for cell in line)


def places(rows: list[list[Run]]) -> list[Run]:
    """A cell for each column: the fullest row's, and any that another row has besides."""
    columns: list[Run] = [*max(rows, key=len)] if rows else []
    for row in rows:
        # A header that keeps left and figures that keep right share a column without touching.
        wider = [joined([replace(a, text=""), b]) for a, b in zip(columns, row, strict=False)]
        if min(map(Run.shared, columns, row)) <= 0 and len(columns_of(wider)) == len(columns):
            columns = wider
        elif len({column_of(cell, columns) for cell in row}) < len(row):
            columns += [cell for cell in row if all(cell.shared(c) <= 0 for c in columns)]
    return sorted(columns, key=lambda cell: cell.left)


def lines_up(cells: list[Run], columns: list[Run]) -> bool:
    under = {column_of(c, columns) for c in cells if max(map(c.shared, columns)) > 0}
    return len(under) == len(cells) > 1


def column_of(cell: Run, columns: Sequence[Run]) -> int:
    return max(range(len(columns)), key=lambda n: cell.shared(columns[n]))


def grid(rows: list[list[Run]], columns: list[Run], page: int, first: int) -> Iterator[Row]:
    """An empty cell leaves no mark, so each goes to the column that it stands in."""
    seen = set()
    for number, row in enumerate(rows, first):
        cells = [""] * len(columns)
        for place, cell in enumerate(row):
            under = [n for n, c in enumerate(columns) if cell.shared(c) > 0.3 * (c.right - c.left)]
            own, *rest = (
                [place] if len(row) == len(columns) else under or [column_of(cell, columns)]
            )
            text = marks.finished(f"{cells[own]} {cell.text}".strip().replace("-\n", "-"))
            cells[own] = Spanned(text) if id(cell) in seen else text
            seen.add(id(cell))
            for column in rest:
                cells[column] = cells[column] or Spanned(text)
        # A chapter's line in a table of contents is bold too, and ends in its page.
        bold = all(cell.bold for cell in row if cell.text) and not row[-1].text.isdigit()
        yield Row(number, page, cells, bold)
