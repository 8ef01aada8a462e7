"""What Word and Excel files share: a zip of XML, with its author and date."""

import io
import re
import zipfile
from dataclasses import replace

from defusedxml import ElementTree

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_storage.records import Record

OLD_FORMAT = b"\xd0\xcf\x11\xe0"
_LARGEST_XML = 100_000_000
_MEDIA = re.compile(r"/(?:media|embeddings)/")
_PROPERTIES = "docProps/core.xml"


def package(data: bytes, kind: str) -> zipfile.ZipFile:
    if data.startswith(OLD_FORMAT):
        raise Unreadable(f"it needs a password, or is in {kind}'s old format; save it again")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise Unreadable(f"it is not a file that {kind} could open, or was cut short") from None
    if sum(m.file_size for m in archive.infolist() if not _MEDIA.search(m.filename)) > _LARGEST_XML:
        raise Unreadable(f"it would unpack to more than {_LARGEST_XML // 1_000_000} MB; split it")
    return archive


def with_properties(record: Record, archive: zipfile.ZipFile) -> Record:
    if _PROPERTIES not in archive.namelist():
        return record
    root = ElementTree.fromstring(archive.read(_PROPERTIES))
    given = {child.tag.rpartition("}")[2]: child.text or "" for child in root}
    date = metadata.date(given.get("modified") or given.get("created") or "")
    # This library stamps every file with its template's date.
    if given.get("modified") == "2013-12-23T23:15:00Z":
        date = None
    return replace(
        record,
        author=record.author or metadata.author(given.get("creator")),
        dated_at=record.dated_at or date,
    )
