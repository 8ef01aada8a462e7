"""Excel workbooks, a row at a time, with values as the sheet shows them."""

import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import openpyxl
import xlrd
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries
from openpyxl.worksheet import _read_only, _reader
from xlfmt import format_value

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import marks, office, symbol_fonts, tables
from scrubjay_bot.importers.formats.tables import Row, Spanned
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_storage.records import Record

_NEVER_WORKED_OUT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) (?=[^<>]*hidden="(?:1|true)")([^<>]*)')
# Excel shows these two in each reader's own locale, so the file does not say how they look.
_LOCAL = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_WIDEST_MERGE = 200

# It warns of each feature that it would not write back, and nothing is written here.
warnings.filterwarnings("ignore", module="openpyxl")
# Read as a stream, a sheet would drop the fonts of text that is written in the cell itself.
vars(_read_only)["WorkSheetParser"] = partial(_reader.WorkSheetParser, rich_text=True)


class _Sheet(NamedTuple):
    name: str
    rows: Iterable[list[tuple[str, bool]]]
    """Each cell's text, and whether it is bold."""
    merged: list[Any]
    """Left, top, right and bottom. All count from 1."""
    hidden_rows: Collection[int]
    hidden_columns: Collection[int]


def read(file: File, job: ImportJob) -> Iterator[Record]:
    data = file.read(LARGEST_DOCUMENT)
    old = data.startswith(office.OLD_FORMAT) and file.path.suffix.lower() == ".xls"
    archive = None if old else office.package(data, "Excel")
    sheets = _old_sheets(data, file, job) if old else _sheets(data, file, job)
    record = file.record(tables.of_sheets([(s.name, _visible(s, file, job)) for s in sheets]))
    yield office.with_properties(record, archive) if archive else record


def _sheets(data: bytes, file: File, job: ImportJob) -> Iterator[_Sheet]:
    book: Any = openpyxl.load_workbook(io.BytesIO(data), True, data_only=True, rich_text=True)

    def shown(cell: Any) -> tuple[str, bool]:
        if (value := cell.value) is None:
            return "", False
        runs = value if isinstance(value, CellRichText) else [_shown(value, cell.number_format)]
        fonts = [getattr(run, "font", cell.font) for run in runs]
        text = "".join(
            _marked(str(run), f.strike, f.vertAlign == "superscript", _font_name(f))
            for run, f in zip(runs, fonts, strict=True)
        )
        return marks.finished(text), all(font.b for font in fonts)

    rules = sum(bool(s.font and s.font.strike) for s in book._differential_styles.styles)
    job.leave_out(f"rules that strike out cells of {file.source}, which read as not struck", rules)
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            job.leave_out(f"hidden sheets of {file.source}")
            continue
        # Read as a stream, a sheet does not tell what is merged or hidden.
        with sheet._get_source() as source:
            xml = source.read()
        job.leave_out(
            f"formulas of {file.source} with no saved result (open it and save it again)",
            len(_NEVER_WORKED_OUT.findall(xml)),
        )
        hidden: dict[bytes, set[int]] = {b"row": set(), b"col": set()}
        for kind, attributes in _HIDDEN.findall(xml):
            if ends := list(map(int, re.findall(rb'\b(?:r|min|max)="(\d{1,7})"', attributes))):
                hidden[kind].update(range(min(ends), min(max(ends), min(ends) + 16_384) + 1))
        # Some programs state the wrong size.
        sheet.reset_dimensions()
        rows = (list(map(shown, row)) for row in sheet.iter_rows())
        merged = [range_boundaries(found.decode()) for found in _MERGED.findall(xml)]
        if b"</v>" in xml or b"</is>" in xml or b":v>" in xml:
            yield _Sheet(sheet.title, rows, merged, *hidden.values())


def _old_sheets(data: bytes, file: File, job: ImportJob) -> Iterator[_Sheet]:
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except xlrd.XLRDError as error:
        raise Unreadable(f"it cannot be opened as a workbook ({error})") from None

    def shown(cell: Any, changes: list[tuple[int, int]]) -> tuple[str, bool]:
        style, value = book.xf_list[cell.xf_index], cell.value
        if cell.ctype in (xlrd.XL_CELL_ERROR, xlrd.XL_CELL_BOOLEAN):
            failed = cell.ctype == xlrd.XL_CELL_ERROR
            value = xlrd.error_text_from_code[value] if failed else bool(value)
        text = _shown(value, book.format_map[style.format_key].format_str, bool(book.datemode))
        edges = pairwise([(0, style.font_index), *changes, (len(text), 0)])
        runs = [(text[a:b], book.font_list[font]) for (a, font), (b, _) in edges if a < b]
        text = "".join(_marked(run, f.struck_out, f.escapement == 1, f.name) for run, f in runs)
        return marks.finished(text), all(font.weight > 400 for _, font in runs)

    for sheet in book.sheets():
        job.leave_out(f"hidden sheets of {file.source}", bool(sheet.visibility))
        if sheet.nrows and not sheet.visibility:
            changes = sheet.rich_text_runlist_map
            rows = [
                [shown(cell, changes.get((y, x), [])) for x, cell in enumerate(row)]
                for y, row in enumerate(sheet.get_rows())
            ]
            merged = [
                (left + 1, top + 1, right, end) for top, end, left, right in sheet.merged_cells
            ]
            lines = sheet.rowinfo_map, sheet.colinfo_map
            hidden = ({n + 1 for n, line in found.items() if line.hidden} for found in lines)
            yield _Sheet(sheet.name, rows, merged, *hidden)


def _visible(sheet: _Sheet, file: File, job: ImportJob) -> Iterator[Row]:
    """A merged cell belongs to every row and column that it spans."""
    waiting = sorted(sheet.merged, key=lambda span: -span[1])
    spanning: list[tuple[int, int, int, str]] = []
    for number, given in enumerate(sheet.rows, 1):
        cells = [text for text, _ in given]
        spanning = [span for span in spanning if span[2] >= number]
        while waiting and waiting[-1][1] <= number:
            left, _, right, bottom = waiting.pop()
            value = Spanned("".join(cells[left - 1 : left]))
            spanning.append((left, min(right, left + _WIDEST_MERGE), bottom, value))
        for left, right, _, merged in spanning if any(cells) else ():
            cells += [""] * (right - len(cells))
            cells[left - 1 : right] = [cells[left - 1] or merged, *[merged] * (right - left)]
        hidden = range(1, len(cells) + 1) if number in sheet.hidden_rows else sheet.hidden_columns
        seen = [cell for column, cell in enumerate(cells, 1) if column not in hidden]
        unseen = sum(map(bool, cells)) - sum(map(bool, seen))
        job.leave_out(f"cells in hidden rows and columns of {file.source}", unseen)
        yield Row(number, 0, seen, all(bold for text, bold in given if text))


def _font_name(font: Any) -> Any:
    return font.rFont if hasattr(font, "rFont") else font.name


def _marked(text: str, struck: object, raised: bool, font: str | None) -> str:
    text = symbol_fonts.shown(text, font)
    text = marks.raised(text) if raised else text
    return marks.struck(text) if struck else text


def _shown(value: Any, form: str | None, from_1904: bool = False) -> str:
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    # How many digits these show depends on the column's width.
    if isinstance(value, int | float) and (form or "general").lower() == "general":
        return str(value).upper() if isinstance(value, bool) else f"{value:.15g}"
    return str(format_value(value, _LOCAL.get(form or "", form), from_1904))
