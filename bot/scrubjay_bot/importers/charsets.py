"""Bytes to text, however the file was saved."""

import io
import json
import unicodedata
from pathlib import Path
from typing import IO, TextIO

import chardet

from scrubjay_bot.importers.errors import Unreadable

# With DOS and mainframe code pages in the running, a short note's "€" is taken for Hebrew.
_IN_USE = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO


def storable(text: str) -> str:
    """Text that a converter or a JSON parser gave, as Postgres can hold it."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def encoding_of(data: bytes) -> str:
    found = chardet.detect(data, max_bytes=len(data) + 1, encoding_era=_IN_USE)
    if found["encoding"] is None:
        raise Unreadable("it is not a text file")
    return found["encoding"]


def decode(data: bytes, encoding: str | None = None) -> str:
    text = data.decode(encoding or encoding_of(data), errors="replace")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    # A file with all accents decomposed is recomposed; any other stays exactly as written.
    return unicodedata.normalize("NFC", text) if unicodedata.is_normalized("NFD", text) else text


def open_text(file: Path) -> TextIO:
    """For JSON too large to hold."""
    with file.open("rb") as stream:
        return file.open(encoding=json.detect_encoding(stream.read(4)), errors="replace")


class Utf8Stream:
    """Likewise, for a parser that wants bytes."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._text = io.TextIOWrapper(stream, json.detect_encoding(stream.read(4)), "replace")
        self._text.seek(0)

    def read(self, size: int) -> bytes:
        # A character takes up to four bytes.
        return self._text.read(size // 4).encode()
