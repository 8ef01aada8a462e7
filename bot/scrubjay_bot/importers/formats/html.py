"""HTML as Markdown: a saved page, and the body of a Word file or a mail."""

import codecs
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.charsets import decode
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import markdown, tables
from scrubjay_bot.importers.job import LARGEST_TEXT, File, ImportJob
from scrubjay_storage.records import Record

_UNSEEN = "head, script, style, template, noscript, svg, nav, iframe, select, [role=navigation]"
_NOT_SHOWN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_DATES = ("article:modified_time", "last-modified", "changed", "article:published_time", "date")
_LONGEST_SPAN = 100

warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def read(file: File, job: ImportJob) -> Iterator[Record]:
    page = parse(_text(file.read(LARGEST_TEXT)))
    meta = {
        str(tag.get("name") or tag.get("property")).lower(): str(tag.get("content", ""))
        for tag in page.find_all("meta")
    }
    title = metadata.one_line(page.title.get_text()) if page.title else ""
    record = markdown.with_own_details(file.record([(as_markdown(page), None, 0)]))
    dates = (metadata.date(meta.get(name, "")) for name in _DATES)
    yield replace(
        record,
        title=title or record.title,
        author=record.author or metadata.author(meta.get("author")),
        dated_at=record.dated_at or next(filter(None, dates), None),
    )


def parse(html: str) -> BeautifulSoup:
    return BeautifulSoup(html, "lxml")


def as_markdown(page: BeautifulSoup) -> str:
    """What a reader of the page would see. Emphasis is dropped, so that quotes read cleanly."""
    unseen = [*page.select(f"{_UNSEEN}, [hidden]"), *page.find_all(style=_NOT_SHOWN)]
    for tag in unseen:
        tag.extract()
    for link in page.find_all("a"):
        if link.get_text(strip=True) in ("¶", "↑", "#"):
            link.extract()
        elif not str(link.get("href", "")).startswith(("http://", "https://")):
            link.unwrap()
    for tag in page.select("td br, th br, td p, th p, td li, td div"):
        tag.insert_after(" ")
    for table in page.find_all("table"):
        _convert_table(page, table)
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=["b", "strong", "i", "em", "img", "video", "blockquote"],
        escape_asterisks=False,
        escape_underscores=False,
        wrap=True,
        wrap_width=None,
    )
    text = converter.convert_soup(page).replace("\N{NO-BREAK SPACE}", " ")
    lines = (line.rstrip() for line in text.replace("\N{SOFT HYPHEN}", "").split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _text(data: bytes) -> str:
    """A page that was saved again often keeps its old declaration, so valid UTF-8 comes first."""
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) or "utf"
    try:
        data.decode()
    except UnicodeDecodeError:
        with suppress(LookupError, UnicodeDecodeError, Unreadable):
            name = codecs.lookup(declared).name.replace("iso8859-1", "cp1252")
            if not name.startswith("utf"):
                return decode(data.decode(name).encode())
    return decode(data)


def _convert_table(page: BeautifulSoup, table: Tag) -> None:
    own = table.select(":scope > tr, :scope > :is(thead, tbody, tfoot) > tr")
    rows = [row.find_all(["td", "th"], recursive=False) for row in own]
    for_layout = table.get("role") == "presentation" or table.find(["table", "h1", "h2"])
    if for_layout or max(map(len, rows), default=0) < 2:
        for tag in [table, *own, *(cell for row in rows for cell in row)]:
            tag.name = "div"
        return
    # Names run along the top, or down the side of two columns.
    labels = list(map(_is_label, rows[0]))
    headed = True if all(labels) else False if labels == [True, False] else None
    listed = page.new_tag("ul")
    for line in tables.as_list(_grid(rows), headed=headed).split("\n"):
        listed.append(page.new_tag("li", string=line.removeprefix("- ")))
    if caption := table.find("caption"):
        table.insert_before(page.new_tag("p", string=caption.get_text()))
    table.replace_with(listed)


def _is_label(cell: Tag) -> bool:
    bold = "".join(tag.get_text() for tag in cell.find_all(["b", "strong"]))
    return cell.name == "th" or (bool(bold.strip()) and bold.strip() == cell.get_text().strip())


def _grid(rows: Sequence[Sequence[Tag]]) -> Iterator[list[str]]:
    """A spanning cell is repeated wherever it reaches, unless it is alone in its row."""
    below: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(rows):
        cells = {column: text for column, (until, text) in below.items() if until > number}
        column = 0
        for cell in row:
            for struck in cell.find_all(["s", "del", "strike"]):
                struck.replace_with(f"~~{struck.get_text()}~~")
            for _ in range(_span(cell, "colspan") if len(row) > 1 else 1):
                while column in cells:
                    column += 1
                cells[column] = cell.get_text()
                below[column] = number + _span(cell, "rowspan"), cells[column]
        yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _span(cell: Tag, name: str) -> int:
    given = str(cell.get(name, ""))
    return min(max(int(given), 1), _LONGEST_SPAN) if re.fullmatch("[0-9]{1,6}", given) else 1
