"""What a folder on a disk and a repository share: files known by their paths."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from scrubjay_bot.importers import files
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import zip
from scrubjay_bot.importers.git_history import Change
from scrubjay_bot.sync.sources.base import Content, Item
from scrubjay_bot.text import line_links

LINK = "it is a symbolic link, and those are not followed"
UNKNOWN = Change(None, None, None)


def is_hidden(name: str) -> bool:
    """As in an import, and the folder at the top of a disk that only root may list."""
    return zip.is_hidden(name) or name == "lost+found"


def identify(parts: Sequence[str]) -> str:
    """It starts with its folder's id. The SQL function `adopt_imported` makes the same."""
    return "-".join(hashlib.sha256(_quoted(part).encode()).hexdigest()[:16] for part in parts)


def item(parts: Sequence[str], version: object, **raw: Any) -> Item:
    *within, name = parts
    place = "/".join(parts)
    return Item(identify(parts), name, repr(version), raw=raw, within=(*within,), place=place)


def check(file: Item, size: int) -> None:
    """Before it is fetched, since each conversion starts a process and most code needs none."""
    suffix = _suffix(file)
    # The only JSON that is read is a chat export, which no sync takes.
    if suffix not in files.SUFFIXES - {".json"}:
        raise Unreadable(
            f"{suffix} files are not read" if suffix.isascii() and suffix else "its type is unknown"
        )
    if size > files.LARGEST_UPLOAD:
        raise Unreadable(f"it is larger than {files.LARGEST_UPLOAD // 1_000_000} MB")


def content(file: Item, data: bytes, change: Change, base: str | None) -> Content:
    """`base` is where the operator said that the files can be opened."""
    url = "/".join([base, *map(_quoted, (*file.within, file.name))]) if base else change.url
    if _suffix(file) in (".zip", ".mbox", ".mbx"):
        # Whoever committed an archive or a mailbox did not write what is in it.
        change = UNKNOWN
    url = line_links.with_lines(url)
    return Content(data, _suffix(file), url, change.author, change.date, uploaded=True)


def _suffix(file: Item) -> str:
    return PurePosixPath(file.name).suffix.lower()


def _quoted(name: str) -> str:
    return quote(os.fsencode(name))
