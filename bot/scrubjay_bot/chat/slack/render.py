"""Cards as Block Kit messages.

All prose goes in `rich_text` blocks, the one kind in which Slack parses nothing: mentions, markup
and emoji codes stay the characters they are, with no escaping to get wrong.
"""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from scrubjay_bot.cards.card import (
    Block,
    Button,
    Card,
    Controls,
    Heading,
    Menu,
    Note,
    PersonPicker,
    Quote,
    Text,
)
from scrubjay_bot.chat.slack.api import Json
from scrubjay_bot.chat.slack.markup import escape
from scrubjay_bot.delivery.courier import Message
from scrubjay_bot.translations import later, locale, say

MOST_BLOCKS = 50
# Sizes are of JSON with everything outside ASCII escaped. Slack does not document its limit on a
# message's blocks; users report `msg_blocks_too_long` from about 13,000.
MESSAGE_SIZE = 12_000
BLOCK_SIZE = 5_500
PIECE_SIZE = 3_000
LONGEST_URL = 2_000
LONGEST_SUMMARY = 300
MOST_HOME_BLOCKS = 100
# Slack allows a view 250 kB, and adds ids of its own.
HOME_SIZE = 200_000
TOO_LONG_FOR_HOME = later("This is too long to show whole here, so its buttons are left out.")


def render(card: Card) -> list[Message]:
    summary = " ".join(card.summary.split()) or "…"
    if len(summary) > LONGEST_SUMMARY:
        summary = summary[: LONGEST_SUMMARY - 1] + "…"
    blocks = [rendered for block in card.blocks for rendered in _blocks(block)]
    # chat.update will not replace rich text with a message that has none.
    if all(block["type"] == "actions" for block in blocks):
        blocks = [*_blocks(Text(summary)), *blocks]
    return [{"text": escape(summary), "blocks": part} for part in _messages(blocks)]


def home_view(card: Card) -> Json:
    blocks = [rendered for block in card.blocks for rendered in _blocks(block)]
    if len(_pack(blocks, HOME_SIZE, MOST_HOME_BLOCKS)) > 1:
        # Nobody should decide on words that they were not shown.
        words = [block for block in blocks if block["type"] != "actions"]
        blocks = _pack(
            [*_blocks(Text(say(TOO_LONG_FOR_HOME))), *words], HOME_SIZE, MOST_HOME_BLOCKS
        )[0]
    return {"type": "home", "blocks": blocks}


def plain_text(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def _messages(blocks: list[Json]) -> list[list[Json]]:
    if len(_pack(blocks, MESSAGE_SIZE)) == 1:
        return [blocks]
    controls = [block for block in blocks if block["type"] == "actions"]
    *earlier, last = _pack([b for b in blocks if b["type"] != "actions"], MESSAGE_SIZE)
    if len(last) > 1 and len(_pack(last + controls, MESSAGE_SIZE)) > 1:
        # Buttons keep some of the words they are about.
        earlier.append(last[:-1])
        last = last[-1:]
    return [*earlier, last + controls]


def _blocks(block: Block) -> list[Json]:
    match block:
        case Heading(text):
            return _rich_text(_spans(text, style={"bold": True}))
        case Text(text):
            return _rich_text(_spans(text))
        case Quote():
            before, stressed, after = block.parts
            spans = [*_spans(before), *_spans(stressed, style={"bold": True}), *_spans(after)]
            return _rich_text(spans, "rich_text_quote")
        case Note():
            return _rich_text(_note(block))
        case Controls(items):
            elements = [_control(item) for item in items]
            return [{"type": "actions", "elements": elements}] if elements else []


def _note(note: Note) -> Iterator[Json]:
    # Italics stand in for small print: a context block could only link through markup.
    style = {"italic": True}
    url = _web_address(note.url)
    label = note.link_label or url or ""
    yield from _spans(label, style=style, **({"type": "link", "url": url} if url else {}))
    yield from _spans(f" · {note.text}" if label and note.text else note.text, style=style)


def _web_address(url: str | None) -> str | None:
    if not url or not re.match(r"https?://[^\s/]", url, re.IGNORECASE | re.ASCII):
        return None
    encoded = quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="replace")
    return encoded if len(encoded) <= LONGEST_URL else None


def _control(item: Button | PersonPicker | Menu) -> Json:
    label = plain_text(item.label)
    if isinstance(item, PersonPicker):
        return {"type": "users_select", "action_id": item.action, "placeholder": label}
    if isinstance(item, Menu):
        return {
            "type": "static_select",
            "action_id": item.action,
            "placeholder": label,
            "options": [{"text": plain_text(text), "value": value} for text, value in item.options],
        }
    button = {"type": "button", "action_id": item.action, "text": label}
    if item.style != "plain":
        button["style"] = item.style
    if item.prompt:
        # The click brings this back, so the form can be opened without looking anything up.
        button["value"] = json.dumps(
            {"prompt": item.prompt, "prefilled": item.prefilled, "language": locale().language}
        )
    return button


def _rich_text(spans: Iterable[Json], kind: str = "rich_text_section") -> list[Json]:
    return [
        {"type": "rich_text", "elements": [{"type": kind, "elements": group}]}
        for group in _pack(spans, BLOCK_SIZE)
    ]


def _spans(text: str, **fields: object) -> list[Json]:
    return [{"type": "text", "text": piece, **fields} for piece in _pieces(text)]


def _pieces(text: str) -> Iterator[str]:
    """Parts that add up to the text exactly, ending at a line or a word where one is near."""
    start = 0
    while start < len(text):
        piece = text[start : start + PIECE_SIZE]
        while (size := _size(piece)) > PIECE_SIZE:
            piece = piece[: len(piece) * PIECE_SIZE // size]
        if start + len(piece) < len(text):
            half = len(piece) // 2
            end = piece.rfind("\n", half) + 1 or piece.rfind(" ", half) + 1
            piece = piece[:end] or piece
        yield piece
        start += len(piece)


def _pack(items: Iterable[Json], room: int, most: int = MOST_BLOCKS) -> list[list[Json]]:
    groups: list[list[Json]] = []
    used = 0
    for item in items:
        size = _size(item) + len(", ")
        if not groups or used + size > room or len(groups[-1]) == most:
            groups.append([])
            used = 0
        groups[-1].append(item)
        used += size
    return groups


def _size(value: object) -> int:
    return len(json.dumps(value))
