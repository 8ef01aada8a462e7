"""Pictures and scanned pages, where Tesseract is installed."""

import io
import shutil
from collections.abc import Iterator

from PIL import Image, ImageOps, ImageSequence

from scrubjay_bot.importers.child_process import output_of
from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_storage.records import Record

MOST_PAGES = 2000
MISSING = "to read scans and pictures, install Tesseract (apt install tesseract-ocr)"
_MOST_PIXELS = 80_000_000
_MOST_LANGUAGES = 4


def available() -> bool:
    return bool(shutil.which("tesseract"))


def read(file: File, job: ImportJob) -> Iterator[Record]:
    if not available():
        raise Unreadable(f"it is a picture; {MISSING}")
    try:
        picture = Image.open(io.BytesIO(file.read(LARGEST_DOCUMENT)))
    except Image.UnidentifiedImageError:
        raise Unreadable("it is not a picture, or was cut short") from None
    if getattr(picture, "n_frames", 1) > MOST_PAGES:
        raise Unreadable(f"it has more than {MOST_PAGES:,} pages; split it")
    # Only a TIFF's frames are pages.
    frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
    pages = [words_in(frame, file, job) for frame in frames]
    if not any(pages):
        raise Empty("it is a picture in which no words were found")
    yield file.record((text, {"page": n, "ocr": True}, 0) for n, text in enumerate(pages, 1))


def words_in(picture: Image.Image, file: File, job: ImportJob) -> str:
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
    text = output_of("tesseract", "-", "-", "-l", "+".join(sorted(installed)), given=png.getvalue())
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
    if text := "\n\n".join(filter(None, paragraphs)):
        job.notes.add(f"Read {file.source} by OCR, which can mistake letters and figures.")
    return text
