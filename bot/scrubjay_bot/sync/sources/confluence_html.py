"""Confluence's storage format as plain HTML: what a reader sees, without the macros' settings."""

import re
from collections.abc import Callable
from html import escape

from bs4 import BeautifulSoup, CData, Tag

from scrubjay_bot.importers.errors import Empty

# An editor's hints and settings, and the second rendering that newer elements carry.
_UNSEEN = ["ac:placeholder", "ac:parameter", "ac:adf-attribute", "ac:adf-fallback"]
_BLOCKS = ["ac:layout-cell", "ac:rich-text-body", "ac:adf-content", "ac:caption"]
_INLINE = {"status": "title", "jira": "key"}


def convert(title: str, storage: str, name_of: Callable[[str], str | None]) -> str:
    """`name_of` is given the account of each person who is mentioned. Raises `Empty`."""
    # lxml's HTML parser drops CDATA and its XML parser HTML's entities, and a page has both.
    page = BeautifulSoup(storage, "html.parser")
    for text in page.find_all(string=lambda text: isinstance(text, CData)):
        text.replace_with(str(text))
    for link in page.find_all("ac:link"):
        link.replace_with(_label(link, name_of))
    for tag in page.find_all("ac:emoticon"):
        shown = str(tag.get("ac:emoji-fallback", "\\"))
        # Older pages hold an emoji as escapes, and its name says more.
        named = tag.get("ac:emoji-shortname") or f":{tag.get('ac:name')}:"
        tag.replace_with(str(named) if shown.startswith("\\") else shown)
    for tag in page.find_all("time"):
        tag.replace_with(str(tag.get("datetime") or tag.get_text()))
    for task in page.find_all("ac:task"):
        _convert_task(task)
    for macro in page.find_all(["ac:structured-macro", "ac:macro"]):
        _convert_macro(page, macro)
    for tag in page.find_all(_UNSEEN):
        tag.extract()
    for node in page.find_all("ac:adf-node", type="decision-item"):
        if content := node.find("ac:adf-content"):
            content.insert(0, "Decision: ")
    for tag in page.find_all(re.compile("^(ac|ri):")):
        if tag.name == "ac:task-list":
            tag.name = "ul"
        elif tag.name == "ac:plain-text-body":
            tag.name = "pre"
        else:
            tag.name = "div" if tag.name in _BLOCKS else "span"
        tag.attrs = {}
    if not page.get_text(strip=True):
        raise Empty("it has no text of its own")
    return f'<html><head><meta charset="utf-8"></head><body><h1>{escape(title)}</h1>{page}</body>'


def _label(link: Tag, name_of: Callable[[str], str | None]) -> str:
    body = link.find(["ac:link-body", "ac:plain-text-link-body"])
    if body and body.get_text(strip=True):
        return body.get_text()
    if user := link.find("ri:user"):
        account = user.get("ri:account-id")
        return f"@{(account and name_of(str(account))) or 'someone'}"
    target = link.find(re.compile("^ri:")) or link
    names = ("ri:content-title", "ri:filename", "ri:space-key", "ri:value", "ac:anchor")
    return next((str(target[name]) for name in names if target.get(name)), "")


def _convert_task(task: Tag) -> None:
    status = task.find("ac:task-status", recursive=False)
    mark = "[x] " if status and status.get_text(strip=True) == "complete" else "[ ] "
    for part in task.find_all(re.compile("^ac:task-(id|uuid|status)$"), recursive=False):
        part.extract()
    task.name = "li"
    if words := task.find(string=re.compile(r"\S")):
        words.insert_before(mark)


def _convert_macro(page: BeautifulSoup, macro: Tag) -> None:
    """Its own body stays. What it would show of another page does not: that may be restricted."""
    name = str(macro.get("ac:name"))
    given = {
        str(parameter.get("ac:name")): parameter.get_text(strip=True)
        for parameter in macro.find_all("ac:parameter", recursive=False)
    }
    if given.get("hidden", "").lower() == "true":
        macro.extract()
    elif name in _INLINE:
        macro.replace_with(given.get(_INLINE[name], ""))
    elif given.get("title"):
        macro.insert(0, page.new_tag("p", string=given["title"]))
