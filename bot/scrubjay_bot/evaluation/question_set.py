"""Reads a question set, saved replies and the documents they refer to."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from scrubjay_bot.evaluation.cases import Line
from scrubjay_bot.importers.charsets import decode
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_storage.errors import Invalid

T = TypeVar("T", bound=Line)

_MOST_FAULTS = 10
# With commas and brackets, so that a JSON array reads as its lines would; and comments and fences.
_BETWEEN = re.compile(r"(?:[\s,\[\]\N{ZERO WIDTH NO-BREAK SPACE}]|(?:#|//|```).*)*+")


def read_lines(file: Path, shape: type[T]) -> list[T]:
    """Every fault is told at once, by its line. An entry without an id is named after its line."""
    entries: dict[str, T] = {}
    faults: list[str] = []
    for line, value in _values(_text(file), faults):
        try:
            entry = shape.model_validate(value)
        except ValidationError as error:
            faults.append(f"line {line}: {describe(error)}")
            continue
        entry.id = entry.id or f"line {line}"
        if entries.setdefault(entry.id, entry) is not entry:
            faults.append(f'line {line}: the id "{entry.id}" is used twice')
    if faults:
        more = [f"and {len(faults) - _MOST_FAULTS} more"] * (len(faults) > _MOST_FAULTS)
        raise Invalid("\n  ".join([f"Cannot use {file}:", *faults[:_MOST_FAULTS], *more]))
    if not entries:
        raise Invalid(f"{file} is empty.")
    return list(entries.values())


def describe(error: ValidationError) -> str:
    return "; ".join(
        ": ".join(
            filter(None, [".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")])
        )
        for e in error.errors()
    )


def read_documents(folder: Path) -> dict[str, str]:
    """Decoded as the importer decodes them, so that quotes and line numbers agree."""
    documents = {}
    for path in sorted(folder.rglob("*")):
        with suppress(OSError, Unreadable):
            if path.is_file():
                name = path.relative_to(folder).as_posix()
                text = decode(path.read_bytes())
                documents[unicodedata.normalize("NFC", name)] = unicodedata.normalize("NFC", text)
    return documents


def _text(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except OSError as error:
        raise Invalid(f"Cannot read {file}: {error.strerror}.") from None
    except Unreadable as error:
        raise Invalid(f"Cannot read {file}: {error}.") from None


def _values(text: str, faults: list[str]) -> Iterator[tuple[int, Any]]:
    at = 0
    while (between := _BETWEEN.match(text, at)) and (at := between.end()) < len(text):
        line = text.count("\n", 0, at) + 1
        try:
            value, at = json.JSONDecoder().raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large").removesuffix(" at")
            faults.append(f"line {line}: not valid JSON ({cause})")
            following = re.compile(r"\n[ \t]*\{").search(text, at)
            at = following.start() if following else len(text)
        else:
            yield line, value
