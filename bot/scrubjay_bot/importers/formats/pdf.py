"""PDF, page by page. pdfplumber finds the words, the ruled tables and the form fields."""

import io
import logging
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice, pairwise
from typing import Any

import pdfplumber
import pypdfium2
from pdfminer.encodingdb import EncodingDB
from pdfminer.pdftypes import resolve1
from pdfminer.utils import decode_text
from pdfplumber.utils.text import extract_words

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import marks, ocr, pdf_layout, symbol_fonts
from scrubjay_bot.importers.formats.pdf_runs import Page, Run
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, LARGEST_TEXT, File, ImportJob
from scrubjay_bot.translations import stored
from scrubjay_storage.records import Record

# PDFium crashes if two threads use it at once.
_ALONE = threading.Lock()
_UNKNOWN = re.compile(r"\(cid:\d+\)")
# pdfminer reads the built-in Symbol font as if it held letters, so that ≤ becomes £.
_SYMBOL_CODES = {
    EncodingDB.std2unicode.get(code, f"(cid:{code})"): chr(0xF000 | code)
    for code in range(161, 255)
}
_MOST_RULES = 2000
_MOST_BOXES = 200
_MOST_STAMPED = 20
_PUSH_BUTTON, _NOT_SHOWN = 1 << 16, 0b100010

# Its warnings may quote the file.
logging.getLogger("pdfminer").setLevel(logging.ERROR)


def read(file: File, job: ImportJob) -> Iterator[Record]:
    with _ALONE, closing(_open(file.read(LARGEST_DOCUMENT))) as document:
        if len(document) > ocr.MOST_PAGES:
            raise Unreadable(f"it has more than {ocr.MOST_PAGES:,} pages; split it")
        details = document.get_metadata_dict()
        # PDFium mends a damaged file as it saves it, where pdfplumber would give up.
        document.save(mended := io.BytesIO())
        pages, scans, pictures, length = [], {}, 0, 0
        with pdfplumber.open(mended) as opened:
            for number, page in enumerate(opened.pages):
                with closing(page):
                    words = _with_fields(list(_words(page)), page)
                    legible = _legible(words)
                    if _may_be_scan(page, legible):
                        text = _recognised(document[number])
                        if len(text) > 2 * sum(len(word.text) + 1 for word in legible):
                            scans[number], legible = text, []
                        pictures += number not in scans
                    pages.append(Page(page.height, legible, list(_ruled(page))))
                if (length := length + sum(len(word.text) for word in words)) > LARGEST_TEXT:
                    raise Unreadable(f"it holds more than {LARGEST_TEXT:,} characters; split it")
                job.advance_within(file, number / len(document))
    texts = pdf_layout.as_markdown(pages)
    why = stored("OCR found no words") if ocr.available() else ocr.MISSING
    only_heads = all(word.in_margin(page.height) for page in pages for word in page.words)
    if not scans and (not any(texts) or (only_heads and pictures == len(pages))):
        raise Unreadable(f"it has no text, as in a scan; {why}")
    job.leave_out(f"pictures that fill a page of {file.source} ({why})", pictures)
    record = file.record(
        (scans[n], {"page": n + 1, "ocr": True}, 0) if n in scans else (text, {"page": n + 1}, 0)
        for n, text in enumerate(texts)
    )
    date = _date(details.get("ModDate") or details.get("CreationDate") or "")
    yield replace(record, author=metadata.author(details.get("Author")), dated_at=date)


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise Unreadable("it needs a password") from None
        raise Unreadable("it is not a PDF, or was cut short") from None


def _legible(words: list[Run]) -> list[Run]:
    """None, if the page's fonts do not say which letters they show."""
    text = "".join(word.text for word in words)
    return [] if text.count("\N{REPLACEMENT CHARACTER}") > len(text) / 5 else words


def _may_be_scan(page: Any, words: list[Run]) -> bool:
    """A scan may have a line stamped on it, and letters may be drawn as curves."""
    if all(word.in_margin(page.height) for word in words):
        return bool(page.images or page.curves or (page.chars and not words))
    covered = sum(picture["width"] * picture["height"] for picture in page.images)
    return len(words) < _MOST_STAMPED and covered > page.width * page.height / 2


def _recognised(page: pypdfium2.PdfPage) -> str:
    if not ocr.available():
        return ""
    scale = min(300 / 72, 5000 / max(page.get_size()))
    return ocr.words_in(page.render(scale=scale).to_pil())


def _words(page: Any) -> Iterator[Run]:
    """In the order that they were drawn."""
    # Some programs make bold by drawing each letter twice.
    once = {(c["text"], round(c["x0"]), round(c["top"])): c for c in page.chars}.values()
    left, top, right, bottom = page.bbox
    whole = Run("", left, top, right, bottom, 0)
    letters = [letter for letter in once if whole.holds(Run("", *_box(letter), 0))]
    _find_strikes(letters, page)
    for letter in letters:
        if letter["fontname"] == "Symbol":
            letter["text"] = _SYMBOL_CODES.get(letter["text"], letter["text"])
    # Where spaces are drawn, a gap without one lies between two cells.
    spaced = sum(letter["text"] == " " for letter in letters) > len(letters) / 15
    for letter, following in pairwise(letters):
        letter["closed"] = spaced and following["text"] != " "
    for word in extract_words(
        letters,
        use_text_flow=True,
        return_chars=True,
        x_tolerance_ratio=0.14,
        extra_attrs=["size", "fontname", "struck", "upright"],
    ):
        text = _UNKNOWN.sub("\N{REPLACEMENT CHARACTER}", word["text"])
        # A PDF may give the sign itself, such as ×, so only ASCII can be taken for a code.
        text = symbol_fonts.shown(text, str(word["fontname"]), f"[!-~]|{symbol_fonts.PRIVATE}")
        text = marks.struck(text) if word["struck"] else text
        bold, reach = (
            "bold" in str(word["fontname"]).lower(),
            0.45 if word["chars"][-1].get("closed") else 1,
        )
        yield Run(text, *_box(word), word["size"], bold, reach)


def _find_strikes(letters: list[dict[str, Any]], page: Any) -> None:
    notes = [n for n in page.annots if getattr(n["data"].get("Subtype"), "name", "") == "StrikeOut"]
    at_height = defaultdict(list)
    for line in [*notes, *(line for line in page.lines + page.rects if line["height"] < 2)]:
        at_height[round((line["y0"] + line["y1"]) / 2)].append(line)
    for letter in letters:
        x, base, size = (
            (letter["x0"] + letter["x1"]) / 2,
            letter["matrix"][5],
            min(letter["size"], 99),
        )
        middle = range(round(base + 0.18 * size), round(base + 0.5 * size) + 1)
        lines = (line for y in middle for line in at_height.get(y, ()))
        letter["struck"] = letter["upright"] and any(line["x0"] < x < line["x1"] for line in lines)


def _with_fields(words: list[Run], page: Any) -> list[Run]:
    """A field joins the label to its left, unless it is one of a row of fields."""
    filled = ((_filled(note["data"]), _box(note)) for note in page.annots)
    fields = [Run(text, *box, min(box[3] - box[1], 12)) for text, box in filled if text]
    loose = []
    for field in fields:
        line = replace(field, left=0, right=page.width)
        level = sorted(filter(line.holds, words + fields), key=lambda run: run.left)
        at = level.index(field) if field in level else 0
        crowded = any(run in fields for run in level[at - 1 : at] + level[at + 1 : at + 2])
        if at and not crowded and field.text not in "☐☒":
            level[at - 1].text = f"{level[at - 1].text.rstrip(':_')}: {field.text}".lstrip(": ")
        else:
            loose.append(field)
    return [*_drawn_boxes(words, fields, page), *words, *loose]


def _drawn_boxes(words: list[Run], fields: list[Run], page: Any) -> Iterator[Run]:
    """A small square just before a word is a box, and is ticked if anything is drawn in it."""
    inked = [Run("", *_box(stroke), 0) for stroke in (page.lines + page.curves)[:_MOST_RULES]]
    squares = (
        r
        for r in page.rects
        if r["stroke"] and 5 < r["width"] < 16 and abs(r["width"] - r["height"]) < 1
    )
    for edges in islice(dict.fromkeys(map(_box, squares)), _MOST_BOXES):
        box = Run("", *edges, edges[3] - edges[1])
        if any(field.holds(box) for field in fields):
            continue
        after = (word for word in words if -1 < word.left - box.right < box.size)
        if label := next((w for w in after if replace(box, right=page.width).holds(w)), None):
            signs = list(filter(box.holds, words))
            words[:] = [word for word in words if word not in signs]
            yield replace(box, size=label.size, text=marks.box(signs or any(map(box.holds, inked))))


def _filled(widget: dict[str, Any]) -> str:
    def given(key: str) -> Any:
        return resolve1(widget.get(key, resolve1(widget.get("Parent", {})).get(key)))

    kind, value = getattr(given("FT"), "name", ""), given("V")
    if (given("F") or 0) & _NOT_SHOWN or (given("Ff") or 0) & _PUSH_BUTTON:
        return ""
    if kind == "Btn":
        return marks.box(getattr(given("AS") or value, "name", "Off") != "Off")
    # A choice is stored by its code, beside the words that show it.
    pairs = (pair for pair in map(resolve1, given("Opt") or ()) if isinstance(pair, list))
    shown = {pair[0]: pair[-1] for pair in pairs}
    values = value if isinstance(value, list) else [value]
    return ", ".join(
        " ".join(decode_text(shown.get(v, v)).split()) for v in values if isinstance(v, bytes)
    )


def _box(thing: dict[str, Any]) -> tuple[float, float, float, float]:
    return thing["x0"], thing["top"], thing["x1"], thing["bottom"]


def _ruled(page: Any) -> Iterator[list[Run]]:
    """Each ruled table's cells. Shading is no rule, and a drawing has too many to be a table."""
    rules = page.filter(
        lambda thing: (
            thing["object_type"] in ("line", "rect", "curve")
            and (thing["stroke"] or min(thing["width"], thing["height"]) < 3)
        )
    )
    if len(rules.lines + rules.rects + rules.curves) < _MOST_RULES:
        for table in rules.find_tables():
            yield [Run("", x0, top, x1, bottom, 0) for x0, top, x1, bottom in table.cells]


def _date(written: str) -> datetime | None:
    if found := re.match(r"(?:D:)?(\d{8})(\d{6})?([+-]\d\d)?'?(\d\d)?", written):
        day, time, hours, minutes = found.groups()
        with suppress(ValueError, OverflowError):
            moment = f"{day}T{time or '00'}{hours or '+00'}{minutes or '00'}"
            return datetime.fromisoformat(moment).astimezone(UTC)
    return None
