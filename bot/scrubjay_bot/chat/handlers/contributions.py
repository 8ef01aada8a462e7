"""Teammates adding to the memory, and passing on what it does not know."""

from collections.abc import Sequence
from typing import Any

from scrubjay_bot.actions import errands, memories
from scrubjay_bot.cards.card import Block, Button, Card, Controls, Menu, Quote, Text, notice
from scrubjay_bot.cards.format import rows, scope_name, scope_tag, shortened
from scrubjay_bot.cards.proposals import proposed
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_storage.errors import Forbidden


def remember(attempt: ReplyAttempt, text: str, kind: str | None = None, **more: Any) -> None:
    scopes = errands.scopes_with(attempt.person, "contributor")
    if not scopes:
        raise Forbidden("You have not been given a scope to contribute to.")
    errands.hold_memory(attempt.person, attempt.key, {"text": text, "kind": kind or "fact", **more})
    lead: list[Block] = [Quote(text), Text("Who should be able to read this?")]
    attempt.tell(choice(lead, f"keep:{attempt.key}", scopes, attempt.bound_scope))


def remember_message(attempt: ReplyAttempt) -> None:
    """The shortcut on someone's message. What a bot or an outsider said is not the team's own."""
    event, name, inside = attempt.event, "a bot", False
    if event.author:
        try:
            author = attempt.gateway.account(event.author)
            name, inside = author.display_name or author.name, author.status == "member"
        except DeliveryError as error:
            if not error.permanent:
                raise
    outside = None if inside else "other"
    reason = f"Said in chat by {name}."
    remember(attempt, event.text, url=event.url or None, reason=reason, outside=outside)


def share(attempt: ReplyAttempt, memory: str, shown: str) -> None:
    """The one way that something from a person's own scope reaches other approvers."""
    versions, _ = memories.story(attempt.person, memory)
    [own] = [version for version in versions if version.sha256.startswith(shown)]
    kept = {name: getattr(own, name) for name in ("excerpt", "valid_until", "outside", "url")}
    remember(attempt, own.text, own.kind, **kept, instead_of=[own.id, own.sha256])


def keep(attempt: ReplyAttempt, key: str, tag: str = "") -> None:
    scope = chosen(attempt, tag, "contributor")
    attempt.tell(
        proposed(errands.propose_held(attempt.person, key, scope, attempt.answerer.models))
    )


def forward(attempt: ReplyAttempt, key: str, tag: str = "") -> None:
    scopes = [
        s for s in errands.scopes_with(attempt.person, "reader") if not s.startswith("private/")
    ]
    if tag or attempt.event.text:
        scope = chosen(attempt, tag, "reader")
    elif attempt.bound_scope in scopes or len(scopes) == 1:
        scope = attempt.bound_scope if attempt.bound_scope in scopes else scopes[0]
    elif scopes:
        attempt.tell(
            choice([Text("Whose approvers should I ask?")], f"forward:{key}", scopes, None)
        )
        return
    else:
        raise Forbidden("You have not been given access to any scope.")
    errands.ask_a_person(attempt.person, key, scope)
    attempt.tell(
        notice(f"I have asked the approvers of {scope_name(scope)}. You will get their reply.")
    )


def choice(lead: list[Block], action: str, scopes: Sequence[str], likely: str | None) -> Card:
    """Buttons for a few scopes, menus for many; the channel's own comes first."""
    ordered = sorted(scopes, key=lambda scope: scope != likely)
    labels = {s: "Only me" if s.startswith("private/") else scope_name(s) for s in ordered}
    buttons = [
        Button(
            shortened(labels[s], 75),
            f"{action}:{scope_tag(s)}",
            "primary" if s == likely else "plain",
        )
        for s in ordered[:5]
    ]
    menus = [
        Menu(
            "Another scope…",
            f"{action}::{start}",
            tuple((shortened(labels[s], 75), scope_tag(s)) for s in ordered[start : start + 25]),
        )
        for start in range(5, min(len(ordered), 105), 25)
    ]
    return Card("Choose a scope", (*lead, *rows(buttons), *(Controls((m,)) for m in menus)))


def chosen(attempt: ReplyAttempt, tag: str, role: str) -> str:
    for scope in errands.scopes_with(attempt.person, role):
        if scope_tag(scope) == (tag or attempt.event.text):
            return scope
    raise Forbidden("You no longer have that scope.")
