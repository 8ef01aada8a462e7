"""What a file of ten times the size costs to read and cut, for each kind of reader.

Each is read by a new process, after a tiny one has loaded the converter. Time is the processor's,
with any program that the reader starts.
"""

import io
import random
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import docx
import openpyxl
import pptx
from reportlab import platypus
from reportlab.lib.styles import getSampleStyleSheet

from scrubjay_bot.text.record_passages import cut_record
from tests.benchmarks.timing import Report
from tests.support.files import read, saved

_WORDS = [a + b + c for a in ("ba", "ko", "mi") for b in ("len", "tor", "vas") for c in "aeiou"]


def main():
    with Report() as report:
        for name, (write, usual, unit) in _KINDS.items():
            small, large = (_measure(name, write, count) for count in (usual, 10 * usual))
            for what, sign, a, b in zip(("time", "memory"), ("s", "MB"), small, large, strict=True):
                detail = f"{a:.2f} to {b:.2f} {sign}, for {usual:,} to {10 * usual:,} {unit}"
                report.figure(f"growth of {what}, {name}", b / a, detail, most=15)
    return report


def _measure(name, write, count):
    with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
        return fresh.submit(_read, name, write(_rows(2)), write(_rows(count))).result()


def _read(name, tiny, data):
    def used():
        usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        own, started = usage
        megabyte = 1e6 if sys.platform == "darwin" else 1e3
        return own.ru_utime + started.ru_utime, max(own.ru_maxrss, started.ru_maxrss) / megabyte

    read(name, tiny)
    before, _ = used()
    assert all(cut_record(record).pieces for record in read(name, data)[0])
    seconds, megabytes = used()
    return seconds - before, megabytes


def _rows(count):
    chance = random.Random(1)
    return [
        [
            f"Item {n}",
            " ".join(chance.choices(_WORDS, k=40)).capitalize() + ".",
            chance.randint(1, 999),
        ]
        for n in range(count)
    ]


def _pdf(rows):
    style, pages = getSampleStyleSheet()["BodyText"], []
    for name, words, number in rows:
        table = platypus.Table([["Item", "Fee", "Due"], *[[name, number, "May"]] * 8])
        pages += [
            *(platypus.Paragraph(words, style) for _ in range(8)),
            table,
            platypus.PageBreak(),
        ]
    platypus.SimpleDocTemplate(stream := io.BytesIO()).build(pages)
    return stream.getvalue()


def _word(rows):
    document = docx.Document()
    for _, words, _ in rows:
        document.add_paragraph(words)
    return saved(document)


def _slides(rows):
    deck = pptx.Presentation()
    for name, words, _ in rows:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = name, words
    return saved(deck)


def _workbook(rows):
    sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
    for row in [["Item", "Note", "Fee"], *rows]:
        sheet.append(row)
    return saved(book)


def _text(start, each):
    return lambda rows: start + "".join(each.format(*row) for row in rows)


_KINDS = {
    "a.pdf": (_pdf, 20, "pages"),
    "a.docx": (_word, 500, "paragraphs"),
    "a.pptx": (_slides, 50, "slides"),
    "a.xlsx": (_workbook, 1000, "rows"),
    "a.csv": (_text("Item,Note,Fee\n", "{},{},{}\n"), 1000, "rows"),
    "a.html": (
        _text("<table><tr><th>Item<th>Note<th>Fee", "<tr><td>{}<td><p>{}<td>{}"),
        500,
        "rows",
    ),
    "a.rtf": (
        lambda rows: _text(r"{\rtf1 ", r"{1}{{\super 2}}\par ")(rows) + "}",
        500,
        "paragraphs",
    ),
    "a.rst": (_text("", "- {} {}\n\n"), 500, "items"),
    "a.adoc": (_text("", "== {}\n\n{}\n\n"), 100, "sections"),
    "a.vtt": (_text("WEBVTT\n\n", "00:01.000 --> 00:02.000\n<v {}>{}\n\n"), 500, "captions"),
    "a.eml": (_text("From: a\nSubject: Re: b\n\n", "> {}\n{}\n\n"), 500, "paragraphs"),
}
