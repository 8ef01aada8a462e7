"""Bytes to text, however the file was saved."""

import codecs
import io
import re
import unicodedata
from pathlib import Path
from typing import IO, TextIO

from scrubjay_bot.importers.errors import Unreadable

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
# The letters that each language adds to ASCII, by the code pages it was saved in.
_ALPHABETS = {
    "cp1252": ["àâæçéèêëîïôœùûü", "äöüß", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäöæøé"],
    "cp1250": ["ąćęłńóśźż", "áčďéěíňóřšťúůýž", "áäčďéíĺľňóôŕšťúýž", "áéíóöőúüű", "čćđšž"],
    "iso8859-2": ["ąćęłńóśźż", "áčďéěíňóřšťúůýž"],
}
_PUNCTUATION = set("€£¥§©®°±µ·×÷–—…‘’‚“”„«»•™\N{NO-BREAK SPACE}")


def storable(text: str) -> str:
    """Text that a converter or a JSON parser gave, as Postgres can hold it."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def decode(data: bytes) -> str:
    text = _as_text(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a\0")
    if "\0" in text:
        raise Unreadable("it is not a text file")
    # A file with all accents decomposed is recomposed; any other stays exactly as written.
    return unicodedata.normalize("NFC", text) if unicodedata.is_normalized("NFD", text) else text


def open_text(file: Path) -> TextIO:
    """For a file too large to hold, which a program wrote in some form of Unicode."""
    with file.open("rb") as stream:
        return file.open(encoding=_unicode_form(stream.read(2000)), errors="replace")


class Utf8Stream:
    """Likewise, for a parser that wants bytes."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._text = io.TextIOWrapper(stream, _unicode_form(stream.read(2000)), "replace")
        self._text.seek(0)

    def read(self, size: int) -> bytes:
        # A character takes up to four bytes.
        return self._text.read(size // 4).encode()


def _unicode_form(head: bytes) -> str:
    return next((encoding for mark, encoding in _MARKS if head.startswith(mark)), _unmarked(head))


def _as_text(data: bytes) -> str:
    for mark, encoding in [*_MARKS, (b"", _unmarked(data))]:
        if data.startswith(mark):
            try:
                return data.decode(encoding).lstrip("\N{ZERO WIDTH NO-BREAK SPACE}")
            except UnicodeDecodeError as error:
                read = data.decode(encoding, errors="ignore")
                if mark or encoding != "utf-8" or sum(ord(c) > 127 for c in read) > _bad(data):
                    line = data[: error.start].count(b"\n") + 1
                    raise Unreadable(f"its {encoding} text is damaged at line {line}") from None
    return _from_code_page(data)


def _bad(data: bytes) -> int:
    return data.decode(errors="replace").count("\N{REPLACEMENT CHARACTER}")


def _unmarked(data: bytes) -> str:
    """UTF-16 without its mark shows itself by a zero in every other byte."""
    even, odd = data[:2000:2], data[1:2000:2]
    if odd.count(0) > len(odd) / 2 and even.count(0) < len(even) / 20:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and odd.count(0) < len(odd) / 20:
        return "utf-16-be"
    return "utf-8"


def _from_code_page(data: bytes) -> str:
    """The code page in which the odd bytes are one language's letters.

    Statistical detectors need more accented text than a short note has.
    """
    if b"\0" in data:
        raise Unreadable("it is not a text file")
    odd = data.translate(None, bytes(range(128)))[:5000]
    fits, known = {}, {}
    for encoding, alphabets in _ALPHABETS.items():
        letters = odd.decode(encoding, errors="replace").lower()
        fits[encoding], known[encoding] = (
            max(sum(c in alphabet or c in _PUNCTUATION for c in letters) for alphabet in choices)
            # A list of names mixes the languages of its code page.
            for choices in (alphabets, ["".join(alphabets)])
        )
    best = max(fits, key=lambda encoding: fits[encoding] + known[encoding])
    # Whole words of odd bytes are another script.
    foreign = sum(map(len, re.findall(rb"[\x80-\xff]{5,}", data[:100_000]))) > len(odd) / 3
    if foreign or known[best] < 0.8 * len(odd):
        raise Unreadable("its encoding is not one I know; save it as UTF-8")
    return data.decode(best, errors="replace")
