"""What sets the files of a Notion export apart: each name ends with its page's id."""

import re
from collections.abc import Sequence
from dataclasses import replace

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.job import File
from scrubjay_storage.records import Record

_NAME = re.compile(r"(.*) ([0-9a-f]{32})(?:_all)?\.(md|html|csv)")
_PROPERTY = re.compile(r"^(Created(?: by| time)?|Last edited(?: time)?): (.+)$", re.I | re.M)


def without_repeats(files: Sequence[File]) -> list[File]:
    """A database comes twice, and `_all.csv` has every column. The index only lists pages."""
    pages = [file for file in files if _NAME.fullmatch(file.path.name)]
    repeats = {
        page.source.replace("_all.csv", ".csv") for page in pages if "_all.csv" in page.source
    }
    repeats |= {f"{page.path.parent}/index.html" for page in pages}
    return [file for file in files if file.source not in repeats]


def as_page(record: Record, file: File) -> Record:
    """Known by its id, so that a later export updates it whatever that is called."""
    if not (named := _NAME.fullmatch(file.path.name)):
        return record
    title, id_, suffix = named.groups()
    # A database's row lists its properties right under its title.
    properties = "".join(record.text[:5000].split("\n\n")[1:2])
    given = {name.lower(): value for name, value in _PROPERTY.findall(properties)}
    names = ("last edited time", "last edited", "created time", "created")
    dates = (metadata.date(given.get(name, "")) for name in names)
    return replace(
        record,
        origin=f"notion-export:{id_}{'/rows' * (suffix == 'csv')}",
        found_in=file.origin,
        title=title if record.title == file.title else record.title,
        url=f"https://www.notion.so/{id_}",
        author=record.author or metadata.author(given.get("created by")),
        dated_at=next(filter(None, dates), record.dated_at),
    )
