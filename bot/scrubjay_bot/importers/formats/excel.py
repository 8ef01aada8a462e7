"""Excel workbooks, a row at a time, with values as the sheet shows them."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from typing import Any

import openpyxl
import xlrd
from openpyxl.utils import range_boundaries

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import office
from scrubjay_bot.importers.formats.tables import Row, described
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_storage.records import Record

_Range = tuple[int, int, int, int]
"""Left, top, right and bottom, from 1."""
_Sheet = tuple[str, Iterable[list[str]], Sequence[_Range]]

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_NEVER_WORKED_OUT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')
_UNIT = re.compile(
    r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\[[^\]]*\]|[_*].|\\(.)|([$€£¥])|([#0?][#0?,.]*)'
)
_WIDEST_MERGE = 200

# It warns of each feature that it would not write back, and nothing is written here.
warnings.filterwarnings("ignore", module="openpyxl")


def read(file: File, job: ImportJob) -> Iterator[Record]:
    data = file.read(LARGEST_DOCUMENT)
    old = data.startswith(office.OLD_FORMAT) and file.path.suffix.lower() == ".xls"
    archive = None if old else office.package(data, "Excel")
    sheets = _old_sheets(data, file, job) if old else _sheets(data, file, job)
    record = file.record(
        (line, {"sheet": name, "row": row.number}, 0)
        for name, rows, merged in sheets
        for row, line in described(_unmerged(rows, merged))
    )
    yield office.with_properties(record, archive) if archive else record


def _sheets(data: bytes, file: File, job: ImportJob) -> Iterator[_Sheet]:
    book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            job.left_out[f"hidden sheets of {file.source}"] += 1
            continue
        # Read as a stream, a sheet does not tell its merged cells.
        with sheet._get_source() as source:
            xml = source.read()
        merged: Any = [range_boundaries(found.decode()) for found in _MERGED.findall(xml)]
        if blank := len(_NEVER_WORKED_OUT.findall(xml)):
            what = f"formulas of {file.source} with no saved result (open it and save it again)"
            job.left_out[what] += blank
        # Some programs state the wrong size.
        sheet.reset_dimensions()
        rows = ([_shown(c.value, c.number_format) for c in row] for row in sheet.iter_rows())
        yield sheet.title, rows, merged


def _old_sheets(data: bytes, file: File, job: ImportJob) -> Iterator[_Sheet]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        raise Unreadable(f"it cannot be opened as a workbook ({error})") from None

    def shown(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return _shown(moment if cell.value >= 1 else moment.time(), None)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return _shown(value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)

    for sheet in book.sheets():
        if sheet.visibility:
            job.left_out[f"hidden sheets of {file.source}"] += 1
            continue
        merged = [(left + 1, top + 1, right, end) for top, end, left, right in sheet.merged_cells]
        yield sheet.name, (list(map(shown, row)) for row in sheet.get_rows()), merged


def _unmerged(rows: Iterable[list[str]], merged: Sequence[_Range]) -> Iterator[Row]:
    """A merged cell belongs to every row and column that it spans, unless it is a title."""
    waiting = sorted(merged, key=lambda span: -span[1])
    spanning: list[tuple[int, int, int, str]] = []
    for number, cells in enumerate(rows, 1):
        spanning = [span for span in spanning if span[2] >= number]
        own = sum(map(bool, cells))
        while waiting and waiting[-1][1] <= number:
            left, _, right, bottom = waiting.pop()
            right = min(right, left + _WIDEST_MERGE) if own > 1 else left
            spanning.append((left, right, bottom, "".join(cells[left - 1 : left])))
        for left, right, _, value in spanning if own else ():
            cells += [""] * (right - len(cells))
            cells[left - 1 : right] = [value] * (right - left + 1)
        yield Row(number, 0, cells)


def _shown(value: object, form: str | None) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime | time):
        return re.sub(r":00$", "", f"{value}".partition(".")[0]).removesuffix(" 00:00")
    if isinstance(value, int | float):
        return _number(value, (form or "").partition(";")[0])
    return "" if value is None else str(value)


def _number(value: float, form: str) -> str:
    """With its percent sign, currency or unit, and no digit that the sheet hides."""
    before, digits, after = "", "", ""
    for *unit, pattern in _UNIT.findall(form):
        if digits:
            after += "".join(unit)
        else:
            before, digits = before + "".join(unit), pattern
    if "%" in _UNIT.sub("", form):
        value, after = value * 100, "%" + after
    if not digits or re.search(r"E[+-]|\?/", form):
        return f"{value:.15g}"
    if "-" in after or "-" in _UNIT.sub("", form):
        # A postcode or a phone number, whose marks stand between its digits.
        return f"{value:0{form.count('0')}.0f}"
    scale = len(digits) - len(digits.rstrip(","))
    whole, _, decimals = digits.rstrip(",").partition(".")
    style = f"0{whole.count('0')}{',' * (',' in whole)}.{len(decimals)}f"
    number = (
        format(value / 1000**scale * (1 + 1e-15), style)
        if scale or value % 1
        else format(value, style)
    )
    return f"{before}{number}{after}".strip()
