"""Notion's blocks and properties as plain Markdown: the words, without colours or file links."""

from typing import Any

Json = dict[str, Any]

_MARKS = {
    "heading_1": "## ",
    "heading_2": "### ",
    "heading_3": "#### ",
    "heading_4": "##### ",
    "bulleted_list_item": "- ",
    "quote": "> ",
}
_LISTED = {"bulleted_list_item", "numbered_list_item", "to_do"}
# They only repeat the page's author and date, or hold ids and links that expire.
_UNSAID = {"title", "relation", "files", "button", "verification"}
_UNSAID |= {"created_time", "created_by", "last_edited_time", "last_edited_by"}


def title(page: Json) -> str:
    """Of a page or a database."""
    named = (p["title"] for p in page.get("properties", {}).values() if p["type"] == "title")
    return _one_line(_words(page.get("title") or next(named, []))) or "Untitled"


def properties(page: Json) -> str:
    values = ((name, _value(p)) for name, p in sorted(page["properties"].items()))
    return "\n".join(f"- {name}: {_one_line(value)}" for name, value in values if value)


def markdown(blocks: list[Json]) -> str:
    """Each block has its own under `children`."""
    parts, number = [], 0
    for block in blocks:
        kind = block["type"]
        number = number + 1 if kind == "numbered_list_item" else 0
        if kind == "table":
            parts.append(_table(block))
            continue
        inner = markdown(block["children"])
        if kind in _LISTED and inner:
            inner = "\n".join(f"   {line}".rstrip() for line in inner.split("\n"))
        parts += [_line(kind, block.get(kind) or {}, number), inner]
    return "\n\n".join(filter(None, parts))


def _line(kind: str, body: Json, number: int) -> str:
    text = _words(body.get("rich_text") or body.get("caption") or []) or body.get("expression", "")
    if kind in ("bookmark", "embed", "link_preview"):
        return f"{text} {body.get('url', '')}".strip()
    if not text.strip():
        return ""
    if kind == "code":
        fence = "~~~~" if "```" in text else "```"
        return f"{fence}\n{text}\n{fence}"
    if kind == "to_do":
        return f"- [{'x' if body.get('checked') else ' '}] {text}"
    return (f"{number}. " if number else _MARKS.get(kind, "")) + text


def _table(table: Json) -> str:
    rows = [
        [_one_line(_words(cell)).replace("|", "\\|") for cell in row["table_row"]["cells"]]
        for row in table["children"]
    ]
    if not rows:
        return ""
    # Most tables have their headers on top without being marked so.
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _words(rich_text: list[Json]) -> str:
    parts = []
    for part in rich_text:
        text, link = part["plain_text"], (part.get("text") or {}).get("link")
        if link and link["url"].startswith("http") and link["url"] != text:
            text = f"[{text}]({link['url']})"
        # Struck-out words must not read as if they still held.
        struck = part.get("annotations", {}).get("strikethrough") and text.strip()
        parts.append(f"~~{text}~~" if struck else text)
    return "".join(parts)


def _value(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case str() | int() | float():
            return str(value)
        case [{"plain_text": _}, *_]:
            return _words(value)
        case list():
            return ", ".join(filter(None, map(_value, value)))
        case {"name": name}:
            return _value(name)
        case {"start": start}:
            return " to ".join(filter(None, (start, value.get("end"))))
        case {"prefix": prefix, "number": number}:
            return "-".join(filter(None, (prefix, _value(number))))
        case {"type": kind} if kind not in _UNSAID:
            return _value(value.get(kind))
    return ""


def _one_line(text: str) -> str:
    return " ".join(text.split())
