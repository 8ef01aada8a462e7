"""What every text passes through before it is stored for a person to read."""

from collections.abc import Mapping
from typing import Any

from scrubjay_bot.client import REDACTED, redact
from scrubjay_bot.text.hidden_characters import hidden_character
from scrubjay_bot.translations import stored
from scrubjay_storage.errors import Invalid

_LONGEST = {"text": 10000, "reason": 1000, "excerpt": 2000, "quote": 2000, "url": 1000}
_LONGEST |= {"anchor_path": 500}


# A refusal names the field, and is translated with it.
_FIELDS = (stored("text"), stored("reason"), stored("reply"), stored("note"), stored("excerpt"))


def screen(text: str, name: str = "text") -> str:
    """Refuses what could hide words from the reader, and takes secrets out."""
    if not text.strip():
        raise Invalid(f"The {name} is empty.")
    if found := hidden_character(text):
        raise Invalid(f"The {name} holds a hidden character, {found}. Remove it and try again.")
    clean = redact(text)
    if len(clean) > (most := _LONGEST.get(name, 1000)):
        raise Invalid(f"The {name} is longer than {most} characters.")
    return clean


def screened(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: screen(value, name) if name in _LONGEST and value is not None else value
        for name, value in fields.items()
    }


def lost_a_secret(edited: str, before: str) -> bool:
    """If so, these are not the words that their author wrote, who has yet to see them."""
    return edited.count(REDACTED) > before.count(REDACTED)
