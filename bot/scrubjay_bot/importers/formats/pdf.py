"""PDF, page by page."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime

import pypdfium2
from pypdfium2 import raw

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats.pdf_layout import BROKEN_WORD, TextRun, as_markdown
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, LARGEST_TEXT, File, ImportJob
from scrubjay_storage.records import Record

MOST_PAGES = 2000
_MARGIN = 0.09
_MARKER = re.compile(r"\W|o|\d{1,2}(?:\.\d{1,2})*[.)]|[a-z][.)]")
# PDFium crashes if two threads use it at once.
_ALONE = threading.Lock()


def read(file: File, job: ImportJob) -> Iterator[Record]:
    data = file.read(LARGEST_DOCUMENT)
    with _ALONE, closing(_open(data)) as document:
        if len(document) > MOST_PAGES:
            raise Unreadable(f"it has more than {MOST_PAGES:,} pages; split it")
        details = document.get_metadata_dict()
        pages, pictures, length = [], 0, 0
        for page in document:
            with closing(page):
                pages.append(list(_runs(page)))
                words = "".join(run.text for run in pages[-1] if not run.in_margin)
                pictures += not words and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            if (length := length + len(words)) > LARGEST_TEXT:
                raise Unreadable(f"it holds more than {LARGEST_TEXT:,} characters; split it")
    if not any(pages) or pictures == len(pages):
        raise Unreadable("it has no text, as in a scan; run it through text recognition (OCR)")
    texts = as_markdown(pages)
    whole = "".join(texts)
    if whole.count("\N{REPLACEMENT CHARACTER}") > len(whole) / 5:
        raise Unreadable("its fonts do not say which letters they show; use text recognition (OCR)")
    if pictures:
        job.left_out[f"pages of {file.source} with no text, as in a scan"] += pictures
    yield replace(
        file.record((text, {"page": number}, 0) for number, text in enumerate(texts, 1)),
        author=metadata.author(details.get("Author")),
        dated_at=_date(details.get("ModDate") or details.get("CreationDate") or ""),
    )


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        cause = "it needs a password" if locked else "it is not a PDF, or was cut short"
        raise Unreadable(cause) from None


def _runs(page: pypdfium2.PdfPage) -> Iterator[TextRun]:
    """Stretches of a line, in the order that they were written. A wide gap ends one."""
    height, box = page.get_height(), raw.FS_RECTF()
    run: TextRun | None = None
    gap = ""
    with closing(page.get_textpage()) as letters:
        for index in range(letters.count_chars()):
            letter = chr(min(raw.FPDFText_GetUnicode(letters, index), 0x10FFFF))
            if letter.isspace():
                gap += letter
                continue
            raw.FPDFText_GetLooseCharBox(letters, index, box)
            if run and (gap or run.text.endswith(BROKEN_WORD)):
                far = box.left - run.right > 0.8 * run.size and not _MARKER.fullmatch(run.text)
                below = abs(box.bottom - run.bottom) > 0.6 * run.size
                if far or (below and ("\n" in gap or not gap)):
                    yield run
                    run = None
            if run is None:
                in_margin = not _MARGIN * height < box.bottom < (1 - _MARGIN) * height
                run, gap = TextRun("", box.left, box.right, box.top, box.bottom, in_margin), ""
            run.text += " " * bool(gap) + _printed(letter, first=not run.text)
            run.right, gap = max(run.right, box.right), ""
            # A bullet or a word of code is often in another size.
            if letter.isalnum() and (len(run.text) <= 3 or box.top - box.bottom > run.size):
                run.top, run.bottom = box.top, box.bottom
    if run:
        yield run


def _printed(letter: str, *, first: bool) -> str:
    if letter in "\x02\ufffe\N{SOFT HYPHEN}":
        return BROKEN_WORD
    if letter.isprintable() or "\ud800" <= letter <= "\udfff":
        return letter
    return "•" if first else "\N{REPLACEMENT CHARACTER}"


def _date(written: str) -> datetime | None:
    if found := re.match(r"(?:D:)?(\d{8})(\d{6})?([+-]\d\d)?'?(\d\d)?", written):
        day, time, hours, minutes = found.groups()
        with suppress(ValueError, OverflowError):
            moment = f"{day}T{time or '00'}{hours or '+00'}{minutes or '00'}"
            return datetime.fromisoformat(moment).astimezone(UTC)
    return None
