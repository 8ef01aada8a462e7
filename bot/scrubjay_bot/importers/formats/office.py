"""What Office and OpenDocument files share: a zip of XML, with its author and date."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

from lxml import etree

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_storage.records import Record

OLD_FORMAT = b"\xd0\xcf\x11\xe0"
MEDIA = re.compile(r"(?:^|/)(?:media|embeddings|Pictures)/")
_LARGEST_XML = 100_000_000


def package(data: bytes, kind: str) -> zipfile.ZipFile:
    if data.startswith(OLD_FORMAT):
        raise Unreadable(f"it needs a password, or is in {kind}'s old format; save it again")
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise Unreadable(f"it is not a file that {kind} could open, or was cut short") from None
    if sum(m.file_size for m in archive.infolist() if not MEDIA.search(m.filename)) > _LARGEST_XML:
        raise Unreadable(f"it would unpack to more than {_LARGEST_XML // 1_000_000} MB; split it")
    return archive


def parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def with_properties(record: Record, archive: zipfile.ZipFile) -> Record:
    given = {
        etree.QName(tag).localname: tag.text or ""
        for name in {"docProps/core.xml", "meta.xml"}.intersection(archive.namelist())
        for tag in parse(archive.read(name)).iter("*")
    }
    written = next(
        filter(None, map(given.get, ("modified", "date", "created", "creation-date"))), ""
    )
    author = given.get("initial-creator") or given.get("creator")
    # python-docx and python-pptx stamp every file with their template's details.
    if written in ("2013-12-23T23:15:00Z", "2013-01-27T09:15:58Z"):
        written = ""
    return replace(
        record,
        author=record.author or metadata.author(author),
        dated_at=record.dated_at or metadata.date(written),
    )
