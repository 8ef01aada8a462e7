"""CSV, with whichever separator the program that saved it used."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats.tables import Row, described
from scrubjay_bot.importers.job import LARGEST_TEXT, File, ImportJob
from scrubjay_storage.records import Record

_HINT = re.compile(r'"?sep=(.)"?[^\w\n]*(?=\n)', re.IGNORECASE)


def read(file: File, job: ImportJob) -> Iterator[Record]:
    text = job.text(file)
    if hint := _HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = max("\t;,|", key=lambda separator: _fit(text[:100_000], separator))
    # A spreadsheet hides the hint, and counts rows from the line after it.
    rows = described(_rows(text, separator, first=0 if hint else 1))
    yield file.record((line, {"row": row.number}, row.line) for row, line in rows)


def _fit(sample: str, separator: str) -> tuple[float, int]:
    """How many rows it cuts to one width. Decimal commas lose, since the header has none."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        widths.update(len(row) for row in islice(rows, 200) if len(row) > 1)
    usual, count = max(widths.items(), key=lambda entry: entry[::-1], default=(0, 0))
    return (count + widths.total()) / 2, usual if separator == "|" else 1000


def _rows(text: str, separator: str, first: int) -> Iterator[Row]:
    csv.field_size_limit(LARGEST_TEXT)
    # Read strictly, a stray quote would refuse the file; loosely, an open one swallows the rest.
    end = "\N{SYMBOL FOR END OF TEXT}"
    rows = csv.reader(io.StringIO(f"{text}\n{end}"), delimiter=separator, skipinitialspace=True)
    line = 1
    for number, cells in enumerate(rows, first):
        if cells == [end]:
            return
        if cells and cells[-1].endswith(end):
            raise Unreadable(f"a quotation mark on line {line} is never closed")
        yield Row(number, line, cells)
        line = rows.line_num + 1
