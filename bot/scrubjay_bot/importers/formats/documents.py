"""Word, PowerPoint, OpenDocument and RTF, as they read with every tracked change accepted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import anydoc
from pylatexenc import latex2text

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import markdown, marks, office, office_marks, tables
from scrubjay_bot.importers.formats.office_marks import DOWN, HEADER, HIDDEN, SLIDE, STRUCK, UP
from scrubjay_bot.importers.formats.tables import Row, Spanned
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_bot.translations import stored
from scrubjay_storage.records import Record
from scrubjay_storage.search import Place

_RAISED = re.compile(
    f"{re.escape(UP)}(.{{0,200}}?){re.escape(DOWN)}|{re.escape(UP)}|{re.escape(DOWN)}"
)


def read(file: File, job: ImportJob) -> Iterator[Record]:
    """The file says itself which of them it is."""
    data, archive, held = file.read(LARGEST_DOCUMENT), None, 0
    if data.lstrip().startswith(b"{\\rtf"):
        if data.count(b"{") - data.count(rb"\{") > data.count(b"}") - data.count(rb"\}"):
            job.notes.add(stored("{0} seems to have been cut short.", file.source))
        data = office_marks.rtf(data.lstrip())
    else:
        program = {"d": "Word", "r": "Word", "p": "PowerPoint"}.get(file.path.suffix[1:2].lower())
        archive = office.package(data, program or "LibreOffice")
        data, held = office_marks.package(archive)
    try:
        kind, document = anydoc.format_from_bytes(data), anydoc.to_document(data)
    except anydoc.ResourceLimitError as error:
        raise Unreadable(f"it is too large or too deeply nested ({error.limit})") from None
    writer = _Writer(slides=kind in ("pptx", "odp"))
    parts = list(writer.sheets(document, archive) if kind == "ods" else writer.pages(document))
    job.leave_out(f"hidden words of {file.source}", writer.hidden)
    job.leave_out(f"pictures in {file.source}", writer.pictures)
    record = markdown.with_own_details(file.record(parts))
    job.weigh(file.source, len(record.text), held)
    yield office.with_properties(record, archive) if archive else _with_rtf_info(record, data)


def _with_rtf_info(record: Record, data: bytes) -> Record:
    by = re.search(rb"\{\\author ([^{}\\]+)\}", data)
    days = re.findall(rb"\\(?:crea|rev)tim\\yr(\d{4})\\mo(\d+)\\dy(\d+)", data)
    date = metadata.date(b"-".join(days[-1]).decode()) if days else None
    author = metadata.author(by[1].decode("cp1252", "replace")) if by else None
    return replace(record, author=record.author or author, dated_at=record.dated_at or date)


@dataclass
class _Writer:
    slides: bool
    hidden: int = 0
    pictures: int = 0
    notes: dict[str | None, int] = field(default_factory=dict)

    def sheets(
        self, document: anydoc.Document, archive: Any
    ) -> Iterator[tuple[str, Place | None, int]]:
        # anydoc names a sheet only if there are several.
        first = office.parse(archive.read("content.xml")).xpath(
            "(//*[local-name()='table'])[1]/@*[local-name()='name']"
        )
        sheets, name = [], "".join(first)
        for block in document.blocks:
            if not block.table:
                name = self._words(block.content)
            elif (rows := list(self._rows(block.table))) and any(row.own for row in rows):
                # A hidden column is taken out: left empty, it would part the table in two.
                seen = {n for row in rows for n, cell in enumerate(row.cells) if cell}
                held = {
                    n
                    for slots in block.table.grid
                    for n, s in enumerate(slots)
                    if s.cell and s.cell.blocks
                }
                kept = [
                    n for n in range(max(map(len, block.table.grid))) if n in seen or n not in held
                ]
                sheets.append(
                    (
                        name,
                        [
                            r._replace(cells=[r.cells[n] for n in kept if n < len(r.cells)])
                            for r in rows
                        ],
                    )
                )
        yield from tables.of_sheets(sheets)

    def pages(self, document: anydoc.Document) -> Iterator[tuple[str, Place | None, int]]:
        text = self._blocks(document.blocks)
        for note in document.notes:
            if number := self.notes.get(note.id):
                text += f"\n\n[{number}] {self._blocks(note.blocks)}"
        if not self.slides:
            yield text, None, 0
        for number, slide in enumerate(text.split(SLIDE)[1:], 1):
            self.hidden += len(slide.split()) - 1 if slide.startswith(HIDDEN) else 0
            if not slide.startswith(HIDDEN):
                yield slide, {"page": number}, 0

    def _blocks(self, blocks: Sequence[anydoc.Block] | None, joint: str = "\n\n") -> str:
        texts = [""]
        for block in blocks or ():
            texts.append(self._block(block, above=texts[-1]))
        return joint.join(filter(None, texts))

    def _block(self, block: anydoc.Block, above: str) -> str:
        if block.list:
            return "\n".join(filter(None, self._items(block.list)))
        if block.table:
            rows = list(self._rows(block.table))
            if any(len(row.own) > 1 for row in rows):
                return tables.as_list(rows, tables.caption_in(above))
            return "\n\n".join(cell for row in rows for cell in row.own)
        if block.kind == "code_block":
            return f"```\n{block.text}\n```"
        if block.kind == "math":
            return _equation(block.text or "")
        if block.blocks and (text := self._blocks(block.blocks)):
            return f"Notes: {text}" if self.slides else text
        words = self._words(block.content)
        # A heading is quoted only where nothing stands under it. A clause or a slide's title
        # may be the very answer.
        if block.level and not self.slides and re.fullmatch(r".{0,120}[^.:;]", words):
            return f"{'#' * block.level} {words}"
        return re.sub("(?m)^#", r"\\#", words)

    def _items(self, listed: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(listed.items, listed.start):
            label = (item.marker_label or marks.counted(number, listed.marker)).strip()
            label = "-" if label in ("•", "▪") else label
            label = label if re.fullmatch(r"-|\d+[.)]", label) else f"- {label}"
            text = self._blocks(item.blocks, "\n").replace("\n", "\n  ")
            if heading := re.match("#+ ", text):
                label, text = heading[0] + label.removeprefix("-").strip(), text[heading.end() :]
            yield text and marks.finished(f"{label} ") + text

    def _rows(self, table: anydoc.Table) -> Iterator[Row]:
        texts: dict[tuple[int | None, int | None], str] = {}
        for number, slots in enumerate(table.grid):
            cells, bold = list[str](), list[bool]()
            for column, slot in enumerate(slots):
                if slot.cell is None:
                    cells.append(Spanned(texts.get((slot.origin_row, slot.origin_col), "")))
                    continue
                text = texts[number, column] = self._blocks(slot.cell.blocks)
                cells.append(re.sub(r"(?m)^#+ ", "", text))
                runs = (run for block in slot.cell.blocks for run in block.content or ())
                bold += [run.style.bold for run in runs if run.style and (run.text or "").strip()]
            marked = any(HEADER in cell for cell in cells if not isinstance(cell, Spanned))
            cells = [type(cell)(cell.replace(HEADER, "")) for cell in cells]
            yield Row(number + 1, 0, cells, marked or (bool(bold) and all(bold)))

    def _words(self, content: Sequence[anydoc.Inline] | None) -> str:
        text = "".join(map(self._inline, content or ())).replace(DOWN + UP, "")
        if HIDDEN in text and SLIDE not in text:
            self.hidden += len(text.split())
            return ""
        text = _RAISED.sub(lambda found: marks.raised(found[1] or ""), text)
        if STRUCK in text:
            text = marks.struck(text.replace(STRUCK, "").replace("~~", ""))
        text = marks.finished(text)
        return re.sub(r"[^\S\n]+", " ", text).strip()

    def _inline(self, run: anydoc.Inline) -> str:
        text = run.text or ""
        if run.style and run.style.italic and not self.slides:
            self.hidden += len(text.split())
            return ""
        match run.kind:
            case "link" if run.target:
                text, url = "".join(map(self._inline, run.content or ())), run.target.value
                is_web = url.startswith(("http://", "https://")) and text.strip() not in ("", url)
                return f"[{text}]({url})" if is_web else text
            case "note_ref":
                return f"[{self.notes.setdefault(run.note_id, len(self.notes) + 1)}]"
            case "checkbox":
                return marks.box(run.checked)
            case "math":
                return _equation(text)
            case "line_break":
                return "\n"
        self.pictures += run.kind == "image"
        return marks.struck(text) if run.style and run.style.strike else text


def _equation(latex: str) -> str:
    context = latex2text.get_default_latex_context_db()
    fraction = latex2text.MacroTextSpec("frac", "(%s)/(%s)")
    context.add_context_category("fractions", macros=[fraction], prepend=True)
    reader = latex2text.LatexNodes2Text(context, keep_braced_groups=True)
    text = reader.latex_to_text(latex).replace("{", "(").replace("}", ")")
    return re.sub(r"(?<!\w)\(([\w.]+)\)", r"\1", text).strip()
