"""The parts of a card. Every string is plain text: renderers escape all of it."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Quote:
    """Someone's own words, set apart and always shown whole."""

    text: str
    stressed: str = ""
    """Words of it to show in bold, however they are spaced."""

    @property
    def parts(self) -> tuple[str, str, str]:
        """Before, within and after the stress."""
        words = r"\s+".join(map(re.escape, self.stressed.split()))
        found = words and re.search(rf"(?<!\w){words}(?!\w)", self.text)
        if not found:
            return self.text, "", ""
        return self.text[: found.start()], found[0], self.text[found.end() :]


@dataclass(frozen=True)
class Note:
    """Small print, optionally led by a link."""

    text: str
    link_label: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Button:
    label: str
    """At most 75 characters, Slack's limit."""
    action: str
    """At most 90 ASCII characters, unique in the card. It holds all a click needs, so buttons
    outlive restarts."""
    style: Literal["plain", "primary", "danger"] = "plain"
    prompt: str | None = None
    """If set (at most 45 characters), a click first opens a form with one optional text field."""
    prefilled: bool = False
    """The form starts with `Inbox.form_text`, and takes up to `LONGEST_EDIT` characters."""


@dataclass(frozen=True)
class PersonPicker:
    label: str
    action: str


@dataclass(frozen=True)
class Menu:
    label: str
    action: str
    options: tuple[tuple[str, str], ...]
    """At most 25 pairs of a label and the value that a click carries, each up to 75 characters."""


@dataclass(frozen=True)
class Controls:
    """One row: at most five buttons, or one picker or menu. A card has at most five rows."""

    items: tuple[Button, ...] | tuple[PersonPicker] | tuple[Menu]


Block = Heading | Text | Quote | Note | Controls

LONGEST_FORM_TEXT = 1000
LONGEST_EDIT = 3000


@dataclass(frozen=True)
class Card:
    summary: str
    """One short line for notifications. It repeats what the blocks say and may be shortened."""
    blocks: tuple[Block, ...]


def notice(text: str, *buttons: Button) -> Card:
    return Card(text, (Text(text), *([Controls(buttons)] if buttons else [])))
