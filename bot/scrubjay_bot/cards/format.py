"""Small pieces that many cards share."""

import hashlib
from collections.abc import Sequence

from scrubjay_bot.cards.card import Button, Controls, Menu
from scrubjay_bot.translations import later, say

_KINDS = {
    "document": later("Document"),
    "thread": later("Chat message"),
    "conversation": later("Conversation with an agent"),
    "decision": later("Decision"),
    "fact": later("Fact"),
    "preference": later("Preference"),
    "hypothesis": later("Hypothesis (not proven)"),
    "research": later("Research"),
    "status": later("Status"),
    "procedure": later("Procedure"),
    "lesson": later("Lesson"),
    "intention": later("Intention"),
}
_STANDINGS = {
    "unreviewed": later("{kind}, not reviewed"),
    "approved": later("{kind}, approved"),
    "verified": later("{kind}, approved and verified"),
}
_ROLES = {
    "reader": later("reader"),
    "contributor": later("contributor"),
    "approver": later("approver"),
    "admin": later("admin"),
    "member": later("member"),
    "guest": later("guest"),
}


def joined(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def shortened(text: str, most: int) -> str:
    """For labels and lists, where the whole text is shown elsewhere."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def first_lines(lines: Sequence[str], most: int) -> str:
    """So that no list floods a chat."""
    rest = [say("And {count} more.", count=f"{len(lines) - most:,}")] if len(lines) > most else []
    return "\n".join([*lines[:most], *rest])


def kind_name(kind: str) -> str:
    return say(_KINDS[kind])


def role_name(role: str) -> str:
    return say(_ROLES[role])


def standing_name(standing: str, kind: str) -> str:
    return say(_STANDINGS[standing], kind=kind_name(kind))


def scope_name(scope: str) -> str:
    """Those that a team names itself stay as they are typed in commands."""
    kind, _, name = scope.partition("/")
    if kind == "private":
        return say("{name} alone", name=name)
    if kind == "channel":
        return say("the members of a private channel ({id})", id=name.upper())
    return say("the whole team") if scope == "system" else scope


def scope_tag(scope: str) -> str:
    """Stands for a scope in a button, where its name may not fit."""
    return hashlib.sha256(scope.encode()).hexdigest()[:12]


def rows(buttons: Sequence[Button]) -> list[Controls]:
    return [Controls(tuple(buttons[start : start + 5])) for start in range(0, len(buttons), 5)]


def menu(label: str, action: str, options: Sequence[tuple[str, str]]) -> list[Controls]:
    """With the first 25 options, and nothing if there are none."""
    fitted = tuple((shortened(text, 75), value) for text, value in options[:25])
    return [Controls((Menu(label, action, fitted),))] if fitted else []


def opener(number: int, action: str) -> Button:
    return Button(say("Open {number}", number=number), action)
