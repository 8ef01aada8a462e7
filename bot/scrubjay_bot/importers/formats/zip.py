"""The files in a zip. Its listing is checked whole before any of them is unpacked."""

import re
import shutil
import stat
import tempfile
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO
from urllib.parse import quote

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.job import File, ImportJob

DEEPEST = 3
MOST_FILES = 500_000
LARGEST_UNPACKED = 50_000_000_000
# Text packs some twenty to one at best. A small archive is let off the ratio.
_RATIO = 200
_ALWAYS_FITS = 100_000_000
_LEAVES = re.compile(r"^/|^[A-Za-z]:/|(?:^|/)\.\.(?:/|$)")
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


def is_hidden(name: str) -> bool:
    """With what macOS and Office leave beside a file."""
    return name.startswith((".", "__MACOSX", "~$"))


@contextmanager
def members(file: File, job: ImportJob) -> Iterator[list[File]]:
    if file.depth >= DEEPEST:
        raise Unreadable(f"it lies inside {DEEPEST} other archives; unpack it first")
    if not file.depth:
        job.room = min(LARGEST_UNPACKED, max(_ALWAYS_FITS, _RATIO * file.size))
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if file.depth:
            # A packed stream goes back only by starting over, and a zip is read from its end.
            shutil.copyfileobj(stream, stream := stack.enter_context(tempfile.TemporaryFile()))
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
        except zipfile.BadZipFile:
            raise Unreadable("it is not a zip file, or was cut short") from None
        listed = {_name(member): member for member in archive.infolist()}
        _check(listed, job)
        yield [
            File(
                f"{file.origin}/{quote(name)}",
                f"{file.source}/{name}",
                member.file_size,
                partial(_open, archive, member),
                file.depth + 1,
            )
            for name, member in sorted(listed.items())
            if not name.endswith("/") and not any(map(is_hidden, name.split("/")))
        ]


def _check(listed: dict[str, zipfile.ZipInfo], job: ImportJob) -> None:
    if len(listed) > MOST_FILES:
        raise Unreadable(f"it holds more than {MOST_FILES:,} files")
    if leaving := next(filter(_LEAVES.search, listed), None):
        raise Unreadable(f'its path "{leaving[:100]}" leads out of the archive')
    unpacked = sum(member.file_size for member in listed.values())
    if unpacked > job.room:
        raise Unreadable(
            f"it would unpack to {unpacked // 1_000_000:,} MB, and an archive may hold at most "
            f"{_RATIO} times its size, up to {LARGEST_UNPACKED // 10**9} GB"
        )
    job.room -= unpacked


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        # Slack and macOS write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name.replace("\\", "/").removeprefix("./"))


def _open(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & _ENCRYPTED:
        raise Unreadable("it needs a password")
    if stat.S_ISLNK(member.external_attr >> 16):
        raise Unreadable("it is a link to somewhere else")
    # Other methods unpack a whole block at once, whatever size the listing gave.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("it is packed in an unusual way; unpack the archive first")
    return archive.open(member)
