"""Markdown and plain text, with the title, author and date that the file itself gives."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import yaml

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.errors import Empty
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_storage.records import Record

_HEAD = 10_000
_FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)
_HEADING = re.compile(r"^#[ \t]+(.{1,300})$", re.MULTILINE)
_FIELD = re.compile(r"[-* ]{0,4}(date|author)[*]{0,2}:[* \t]{0,6}(\S.{0,100})", re.IGNORECASE)
_DATE_KEYS = ("updated", "last_modified_at", "lastmod", "modified", "date")


def read(file: File, job: ImportJob) -> Iterator[Record]:
    text = job.text(file)
    if not text.strip():
        raise Empty
    yield with_own_details(Record(file.origin, file.source, file.title, text))


def with_own_details(record: Record) -> Record:
    head, fields = record.text[:_HEAD], {}
    if matter := _FRONT_MATTER.match(head):
        head, fields = head[matter.end() :], _fields(matter.group(1))
    for line in head.strip().split("\n")[:8]:
        if found := _FIELD.fullmatch(line.rstrip()):
            fields.setdefault(found.group(1).lower(), found.group(2))
    # Further down a converted file, a first-level heading is only a chapter's.
    heading = _HEADING.match(head) if record.parts else _HEADING.search(head)
    title = fields.get("title") or (heading and heading.group(1).strip("# \t"))
    dates = (metadata.date(fields.get(key, "")) for key in _DATE_KEYS)
    return replace(
        record,
        title=title or record.title,
        author=fields.get("author") or fields.get("authors"),
        dated_at=next(filter(None, dates), None),
    )


def _fields(front_matter: str) -> dict[str, str]:
    """Everything as written: the base loader makes no dates, booleans or objects."""
    try:
        parsed: Any = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        parsed = dict(re.findall(r"^(\w+):[ \t]*(.*)$", front_matter, re.MULTILINE))
    fields = {}
    for key, value in parsed.items() if isinstance(parsed, dict) else ():
        items = value if isinstance(value, list) else [value]
        names = (item.get("name") if isinstance(item, dict) else item for item in items)
        text = ", ".join(name for name in names if isinstance(name, str))
        fields[key.lower()] = metadata.one_line(text)
    return fields
