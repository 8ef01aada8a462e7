"""Small pieces that many cards share."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from scrubjay_bot.answer import Language
from scrubjay_bot.cards.card import Button, Controls
from scrubjay_bot.translations import day, say


def joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def shortened(text: str, most: int) -> str:
    """For labels and lists, where the whole text is shown elsewhere."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def first_lines(lines: Sequence[str], most: int) -> str:
    """So that no list floods a chat."""
    rest = [f"And {len(lines) - most:,} more."] if len(lines) > most else []
    return "\n".join([*lines[:most], *rest])


def moment(at: datetime, zone: str | None = None) -> str:
    try:
        local = at.astimezone(ZoneInfo(zone or "UTC"))
    except (ZoneInfoNotFoundError, ValueError, OverflowError):
        local = at
    return f"{day(local)}, {local:%H:%M %Z}"


def scope_name(scope: str, language: Language = "en") -> str:
    return f"system ({say('everyone', language)})" if scope == "system" else scope


def scope_tag(scope: str) -> str:
    """Stands for a scope in a button, where its name may not fit."""
    return hashlib.sha256(scope.encode()).hexdigest()[:12]


def rows(buttons: Sequence[Button]) -> list[Controls]:
    return [Controls(tuple(buttons[start : start + 5])) for start in range(0, len(buttons), 5)]
