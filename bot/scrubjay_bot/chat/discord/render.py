"""Cards as Discord messages."""

from collections.abc import Iterator

from scrubjay_bot.cards.card import Card, Controls, Heading, Note, Quote, Text
from scrubjay_bot.chat.discord import controls
from scrubjay_bot.chat.discord.markup import escape, link, width
from scrubjay_bot.delivery.courier import Message

LONGEST_MESSAGE = 2000
_QUOTE = "> "
_SMALL = "-# "


def render(card: Card) -> list[Message]:
    lines: list[str] = []
    rows = []
    for block in card.blocks:
        if isinstance(block, Controls):
            rows += [controls.row(block)] if block.items else []
        else:
            # A note belongs to what is above it. Without a gap, two quotes would read as one.
            lines += [] if isinstance(block, Note) else [""]
            lines += _lines(block)
    contents = _pack(lines) or _pack(list(_written(card.summary)))[:1] or ["…"]
    messages: list[Message] = [{"content": content, "components": []} for content in contents]
    messages[-1]["components"] = rows
    return messages


def _lines(block: Heading | Text | Quote | Note) -> Iterator[str]:
    match block:
        case Heading():
            return _written(block.text, "**", "**")
        case Text():
            return _written(block.text)
        case Quote():
            return _quote(block)
        case Note():
            return _note(block)


def _quote(quote: Quote) -> Iterator[str]:
    """Bold cannot cross a line or a message, so it is left out where it would."""
    before, stressed, after = quote.parts
    above, _, head = before.rpartition("\n")
    tail, _, below = after.partition("\n")
    whole = f"{head}{stressed}{tail}"
    line = f"{_QUOTE}{escape(head)}**{escape(stressed)}**{escape(tail.rstrip())}"
    if (
        not stressed
        or len(whole.splitlines()) > 1
        or "://" in whole
        or width(line) > LONGEST_MESSAGE
    ):
        yield from _written(quote.text, _QUOTE)
        return
    yield from _written(f"{above}\n" if "\n" in before else "", _QUOTE)
    yield line
    yield from _written(below, _QUOTE)


def _note(note: Note) -> Iterator[str]:
    lead = link(note.link_label or "", note.url) if note.url else None
    if lead is None or width(_SMALL + lead) > LONGEST_MESSAGE:
        parts = (note.link_label, note.url if lead else None, note.text)
        yield from _written(" · ".join(part for part in parts if part), _SMALL)
        return
    first, *rest = list(_written(note.text, _SMALL)) or [""]
    joined = f"{_SMALL}{lead} · {first.removeprefix(_SMALL)}"
    if first and width(joined) <= LONGEST_MESSAGE:
        yield joined
    else:
        yield from (_SMALL + lead, first) if first else (_SMALL + lead,)
    yield from rest


def _written(text: str, before: str = "", after: str = "") -> Iterator[str]:
    """Escaped lines that each fit a message. Splitting comes first, so no escape is torn."""
    keeps_spacing = before in ("", _QUOTE)
    for line in text.splitlines():
        for piece in _pieces(line, LONGEST_MESSAGE - len(before + after)):
            if keeps_spacing:
                yield before + escape(piece.rstrip())
            elif piece.strip():
                yield before + escape(piece.strip()) + after


def _pieces(line: str, room: int) -> Iterator[str]:
    while len(line) > room or width(escape(line)) > room:
        end = min(len(line), room)
        while True:
            space = line.rfind(" ", end // 2, end)
            end = space if space > 0 else end
            excess = width(escape(line[:end])) - room
            if excess <= 0:
                break
            end -= max(1, excess // 2)
        yield line[:end]
        line = line[end:].removeprefix(" ")
    yield line


def _pack(lines: list[str]) -> list[str]:
    messages: list[list[str]] = [[]]
    used = 0
    for line in lines:
        if used + width(line) > LONGEST_MESSAGE:
            messages.append([])
            used = 0
        if messages[-1] or not _blank(line):
            messages[-1].append(line)
            used += width(line) + 1
    for message in messages:
        # Discord trims a message, which would leave an empty quoted line as a stray ">".
        while message and _blank(message[-1]):
            message.pop()
    return ["\n".join(message) for message in messages if message]


def _blank(line: str) -> bool:
    return line in ("", _QUOTE)
