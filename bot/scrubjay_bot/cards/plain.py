"""Cards as plain text, for the terminal, email and the HTTP API."""

import re

from scrubjay_bot.cards.card import Card, Controls, Note, Quote

# Escape sequences in someone's text could otherwise repaint a terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text.replace("\r\n", "\n"))


def as_text(card: Card, stress: str = "") -> str:
    """`stress` is put on both sides of the words that would be bold."""
    lines = []
    for block in card.blocks:
        if isinstance(block, Quote):
            text = stress.join(block.parts) if block.parts[1] else block.text
            lines += [f"> {line}".rstrip() for line in text.splitlines()]
        elif isinstance(block, Note):
            link = " ".join(filter(None, [block.link_label, block.url and f"<{block.url}>"]))
            lines.append(" · ".join(filter(None, [link, block.text])))
        elif not isinstance(block, Controls):
            lines.append(block.text)
    return printable("\n".join(lines))
