"""Pictures and scanned pages, where Tesseract is installed."""

import io
import shutil
from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from scrubjay_bot.importers.child_process import output_of
from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.importers.formats import pdf_layout
from scrubjay_bot.importers.formats.pdf_runs import Page, Run
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_bot.translations import stored
from scrubjay_storage.records import Record

MOST_PAGES = 2000
MISSING = stored("to read scans and pictures, install Tesseract: apt install tesseract-ocr")
_MOST_PIXELS = 80_000_000
_MOST_LANGUAGES = 4
_LINE = "4"


def available() -> bool:
    return bool(shutil.which("tesseract"))


def read(file: File, job: ImportJob) -> Iterator[Record]:
    if not available():
        raise Unreadable(f"it is a picture; {MISSING}")
    try:
        picture = Image.open(io.BytesIO(file.read(LARGEST_DOCUMENT)))
    except UnidentifiedImageError:
        raise Unreadable("it is not a picture, or was cut short") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"it has more than {_MOST_PIXELS:,} pixels") from None
    if getattr(picture, "n_frames", 1) > MOST_PAGES:
        raise Unreadable(f"it has more than {MOST_PAGES:,} pages; split it")
    # Only a TIFF's frames are pages.
    frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
    pages = [words_in(frame) for frame in frames]
    if not any(pages):
        raise Empty("it is a picture in which no words were found")
    yield file.record((text, {"page": n, "ocr": True}, 0) for n, text in enumerate(pages, 1))


def words_in(picture: Image.Image) -> str:
    if picture.width * picture.height > _MOST_PIXELS:
        raise Unreadable(f"it has more than {_MOST_PIXELS:,} pixels")
    # Given bytes that it does not know, Tesseract takes them for a list of files to open.
    ImageOps.exif_transpose(picture).convert("RGBA").save(
        png := io.BytesIO(), "PNG", compress_level=1
    )
    installed = set(output_of("tesseract", "--list-langs").split("\n")[1:]) - {"", "osd"}
    # Each one slows it, so where many are installed it is given those that Scrubjay speaks.
    if len(installed) > _MOST_LANGUAGES:
        installed &= {"eng", "pol", "ces"}
    options = "-l", "+".join(sorted(installed)), "tsv"
    table = output_of("tesseract", "-", "-", *options, given=png.getvalue()).splitlines()[1:]
    words, heights, middle = [], [], 0.0
    for level, *_, left, top, width, height, _, text in (row.split("\t") for row in table):
        if level == _LINE:
            middle = int(top) + int(height) / 2
        elif text.strip(" |"):
            heights.append(int(height))
            words.append((text, int(left), middle, int(left) + int(width)))
    # A word's height depends on its letters, so all are given the size of the taller ones.
    scale = 12 / sorted(heights or [1])[len(heights) * 4 // 5]
    # And each is narrowed a little, so that no space between two is missed.
    runs = [
        Run(text, x0 * scale, y * scale - 6, x1 * scale - 2, y * scale + 6, 12, reach=1.3)
        for text, x0, y, x1 in words
    ]
    return pdf_layout.as_markdown([Page(picture.height * scale, runs, [])])[0]
