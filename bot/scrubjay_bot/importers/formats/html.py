"""HTML as Markdown: a saved page, the body of a mail, or what pandoc made of a file."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.element import NavigableString
from css_inline import CSSInliner
from markdownify import MarkdownConverter

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import markdown, marks, symbol_fonts, tables
from scrubjay_bot.importers.formats.tables import Row, Spanned
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_storage.records import Record

_UNSEEN = (
    "head, script, style, template, noscript, svg, nav, iframe, [role=navigation], annotation, "
    "option:not([selected]), #breadcrumb-section"
)
_HIDDEN = re.compile(r"(?i)(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_STRUCK = "s, del, strike, .line-through, [style*=line-through]"
_RAISED = re.compile(r"(?i)vertical-align\s*:\s*super")
_FONTS = "[face], [style*=font-family]"
_FONT = re.compile(r"(?<![\w-])font-family\s*:([^;]*)")
_BOXED = re.compile(r"(?i)(?<![\w-])display\s*:\s*(inline-)?(block|flex|grid|table|list-item)")
_BLOCKS = (
    "details, summary, fieldset, legend, header, footer, main, aside, address, center, form, "
    "figure, blockquote"
)
_DATES = "article:modified_time last-modified changed article:published_time date dcterms.date"
_COUNTING = {"a": "alpha", "A": "upper_alpha", "i": "roman", "I": "upper_roman"}
_LIST_STYLE = re.compile(r"list-style[\w-]*\s*:([^;]*)")
_LONGEST_SPAN = 100
_DEEPEST = 256

warnings.filterwarnings("ignore", category=UnusualUsageWarning)


def read(file: File, job: ImportJob) -> Iterator[Record]:
    yield record_of(job.text(file), file, job)


def record_of(html: str, file: File, job: ImportJob) -> Record:
    page = parse(html)
    meta = {
        str(tag.get("name") or tag.get("property")).lower(): str(tag.get("content", ""))
        for tag in page.find_all("meta")
    }
    # Confluence's byline ends with the day of the last change; its footer has that of the export.
    if (byline := page.select_one(".page-metadata")) and (by := byline.select_one(".author")):
        meta["author"] = by.get_text()
        meta["changed"] = " ".join(byline.extract().get_text().split()).rpartition(" on ")[2]
        for footer in page.select("#footer"):
            footer.extract()
    named = page.select_one("title:not(svg *)")
    title = metadata.one_line(named.get_text()) if named else ""
    record = markdown.with_own_details(file.record([(as_markdown(page, file, job), None, 0)]))
    dates = (metadata.date(meta.get(name, "")) for name in _DATES.split())
    return replace(
        record,
        title=title or record.title,
        author=record.author or metadata.author(meta.get("author")),
        dated_at=record.dated_at or next(filter(None, dates), None),
    )


def parse(html: str) -> BeautifulSoup:
    """With the page's own style sheets applied. Nothing is fetched."""
    page = BeautifulSoup(CSSInliner(load_remote_stylesheets=False).inline(html), "lxml")
    level: list[Tag] = [page]
    for _ in range(_DEEPEST):
        if not (level := [tag for outer in level for tag in outer if isinstance(tag, Tag)]):
            return page
    raise Unreadable("it is nested too deeply")


def as_markdown(page: BeautifulSoup, file: File, job: ImportJob) -> str:
    """What a reader of the page would see. Emphasis is dropped, so that quotes read cleanly."""
    held = sum(map(str.isalnum, page.body.get_text() if page.body else ""))
    _name_pictures(page)
    for tag in page.select(_UNSEEN):
        tag.extract()
    # A page may hide its whole body until a script has run.
    for tag in reversed(page.select("body [hidden], body [style]")):
        if tag.has_attr("hidden") or _HIDDEN.search(str(tag["style"])):
            job.leave_out(f"hidden words of {file.source}", len(tag.extract().get_text().split()))
    _mark(page)
    _set_apart(page)
    for link in page.find_all("a"):
        if link.get_text(strip=True) in ("¶", "↑", "#"):
            link.extract()
        elif not str(link.get("href", "")).startswith(("http://", "https://")):
            link.unwrap()
    for table in reversed(page.find_all("table")):
        _convert_table(page, table)
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        strip=["b", "strong", "i", "em", "img", "video", "s", "del"],
        escape_asterisks=False,
        escape_underscores=False,
        wrap=True,
        wrap_width=None,
    )
    lines = (line.rstrip() for line in marks.finished(converter.convert_soup(page)).split("\n"))
    text = re.sub(r"(?m)^( *)- (?=\d+\. |#+ )", r"\1", re.sub(r"\n{3,}", "\n\n", "\n".join(lines)))
    job.weigh(file.source, len(text), held)
    return text


def _name_pictures(page: BeautifulSoup) -> None:
    """An icon may be all that says yes or no."""
    for tag in page.select("img, svg, [role=img], :is(i, span)[aria-label]:empty"):
        title = tag.title.get_text() if tag.title else ""
        words = str(tag.get("alt") or tag.get("aria-label") or title)
        # Some programs give the file's name for want of words.
        if not str(tag.get("src", "")).endswith(words) and not tag.has_attr("aria-checked"):
            tag.name, tag.string = "span", words
            tag["style"] = f"display: inline-block; {tag.get('style', '')}"


def _set_apart(page: BeautifulSoup) -> None:
    """What stands in a box of its own must not run into its neighbour: "Room 1", "20 seats"."""
    apart = page.select("select, textarea, button")
    for tag in page.select(_BLOCKS):
        tag.name = "div"
    for tag in page.select("body [style*=display]:not(pre *, code *)"):
        if boxed := _BOXED.search(str(tag["style"])):
            tag.name = "div" if tag.name == "span" and not boxed[1] else tag.name
            apart += [tag, *(tag.find_all(recursive=False) if boxed[2] in ("flex", "grid") else ())]
    inner = "br, hr, p, li, dt, dd, div, pre, table, h1, h2, h3, h4, h5, h6"
    for tag in apart + page.select(f":is(td, th) :is({inner})"):
        tag.insert_before(" ")
        tag.insert_after(" ")
    page.smooth()


def _mark(page: BeautifulSoup) -> None:
    """Writes into the text what only tags and styles had said."""
    for tag in page.select(_FONTS):
        font = [str(tag.get("face")), *_FONT.findall(str(tag.get("style")))][-1]
        for text in tag.find_all(string=True) if symbol_fonts.is_one(font) else ():
            if (
                type(text) is NavigableString
                and text.parent
                and text.parent.css.closest(_FONTS) is tag
            ):
                text.replace_with(symbol_fonts.shown(text, font))
    for tag in reversed(page.select("msup, mfrac, msqrt")):
        first, *rest = (
            part.get_text(strip=True) for part in tag.find_all(recursive=False) or [tag]
        )
        forms = {"mfrac": f"({first})/({''.join(rest)})", "msqrt": f"√({first}{''.join(rest)})"}
        tag.string = forms.get(tag.name, first + marks.raised("".join(rest)))
    for tag in page.select("sup, span[style*=super]"):
        after = tag.next_sibling
        if tag.select_one("a[href*='#']") or tag.css.match("a[href*='#'] > *"):
            tag.string = f"[{tag.get_text().strip('[] ')}]"
        elif (
            after and str(after) in ("/", "⁄") and getattr(after.next_sibling, "name", "") == "sub"
        ):
            tag.insert_before(" ")
        elif tag.name == "sup" or _RAISED.search(str(tag["style"])):
            tag.string = marks.raised(tag.get_text())
    ticked = "checked", "checkbox-on"
    for tag in page.select(".inline-task-list > li, [role=checkbox], .checkbox-on, .checkbox-off"):
        state = tag.get("aria-checked") == "true" or {*ticked} & {*tag.get_attribute_list("class")}
        (tag.p or tag).insert(0, marks.box(state))
        tag.name = "span" if tag.name == "div" else tag.name
    for tag in page.find_all("input"):
        if (kind := str(tag.get("type", "text")).lower()) in ("checkbox", "radio"):
            tag.replace_with(marks.box(tag.has_attr("checked")))
        elif kind not in ("hidden", "password", "submit", "button", "reset"):
            tag.replace_with(f" {tag.get('value', '')} ")
    crossed = {id(text): text for tag in page.select(_STRUCK) for text in tag.find_all(string=True)}
    for text in crossed.values():
        if type(text) is NavigableString:
            text.replace_with(marks.struck(re.sub(r"\s+", " ", text)))
    for listed in page.find_all("ol"):
        items = listed.find_all("li", recursive=False)
        step, start = (-1, len(items)) if listed.has_attr("reversed") else (1, 1)
        listed.name, number = "ul", _number(listed, "start", start) - step
        for item in items:
            number = _number(item, "value", number + step)
            if first_words := item.find(string=re.compile(r"\S")):
                style = _COUNTING.get(
                    str(listed.get("type")), "".join(_LIST_STYLE.findall(str(listed.get("style"))))
                )
                label = marks.counted(number, style.replace("latin", "alpha"))
                first_words.replace_with(f"{label} {first_words.lstrip()}")


def _convert_table(page: BeautifulSoup, table: Tag) -> None:
    own = table.select(":scope > tr, :scope > :is(thead, tbody, tfoot) > tr")
    rows = [row.find_all(["td", "th"], recursive=False) for row in own]
    # A table that holds another is a page's frame, unless it has rows and columns of its own.
    framing = table.find(["h1", "h2"]) or table.find(class_="scrubjay-rows")
    wide = sum(sum(bool(cell.get_text(strip=True)) for cell in row) > 1 for row in rows)
    if table.get("role") == "presentation" or wide < (2 if framing else 1):
        for tag in [table, *own, *(cell for row in rows for cell in row)]:
            tag.name = "div"
        return
    caption = " ".join(table.caption.get_text().split()) if table.caption else ""
    above = next((tag for tag in table.previous_siblings if tag.get_text(strip=True)), None)
    label = caption or tables.caption_in(" ".join(above.get_text().split()) if above else "")
    listed = page.new_tag("ul", attrs={"class": "scrubjay-rows"})
    for _, line in tables.described(_grid(rows), label, pairs=True):
        listed.append(page.new_tag("li", string=line + " "))
    table.replace_with(page.new_tag("p", string=caption), listed)


def _is_label(cell: Tag) -> bool:
    text = cell.get_text(strip=True)
    bold = cell.select("b, strong, [style*='font-weight: 700'], [style*='font-weight: bold']")
    declared = cell.name == "th" or cell.css.match("thead > tr > td")
    return declared or not text or any(tag.get_text(strip=True) == text for tag in bold)


def _grid(rows: Sequence[Sequence[Tag]]) -> Iterator[Row]:
    below: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(rows):
        cells = {column: text for column, (until, text) in below.items() if until > number}
        column = 0
        for cell in row:
            text = marks.finished(cell.get_text())
            for _ in range(min(_number(cell, "colspan", 1), _LONGEST_SPAN) or 1):
                while column in cells:
                    column += 1
                cells[column], text = text, Spanned(text)
                below[column] = number + _number(cell, "rowspan", 1), text
        filled = [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]
        yield Row(number, 0, filled, all(map(_is_label, row)))


def _number(tag: Tag, name: str, otherwise: int) -> int:
    given = str(tag.get(name, ""))
    return int(given) if re.fullmatch("[0-9]{1,6}", given) else otherwise
