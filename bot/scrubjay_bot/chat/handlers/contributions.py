"""Teammates adding to the memory, and passing on what it does not know."""

from collections.abc import Sequence
from typing import Any

from scrubjay_bot.actions import errands, memories
from scrubjay_bot.cards.card import Block, Button, Card, Controls, Menu, Quote, Text, notice
from scrubjay_bot.cards.format import rows, scope_name, scope_tag, shortened
from scrubjay_bot.cards.proposals import proposed
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers.chat_messages import with_forwards
from scrubjay_bot.text.hidden_characters import without_hidden
from scrubjay_storage.errors import Forbidden, Invalid

ROLES = {"keep": "contributor", "import": "contributor", "forward": "reader"}
"""What a person must be in a scope, for each thing that they choose one for."""

_BUTTONS, _MENU = 5, 25


def remember(attempt: ReplyAttempt, text: str, kind: str | None = None, **more: Any) -> None:
    scopes = errands.scopes_with(attempt.person, "contributor")
    if not scopes:
        raise Forbidden("You have not been given a scope to contribute to.")
    errands.hold_memory(attempt.person, attempt.key, {"text": text, "kind": kind or "fact", **more})
    lead: list[Block] = [Quote(text), Text("Who should be able to read this?")]
    attempt.tell(choice(lead, f"keep:{attempt.key}", scopes, attempt.bound_scope))


def remember_typed(attempt: ReplyAttempt, text: str, kind: str | None) -> None:
    """With a forwarded message, that is the memory or, under words of their own, its source."""
    forwards = attempt.event.forwards
    if forwards and not text:
        _remember_said(attempt, "", kind)
    elif forwards:
        excerpt = shortened(without_hidden(with_forwards("", forwards)), 2000)
        remember(attempt, text, kind, excerpt=excerpt, url=forwards[0].url)
    elif text:
        remember(attempt, text, kind)
    else:
        raise Invalid('Say "remember:" and the words, or forward a message with "remember this".')


def remember_message(attempt: ReplyAttempt) -> None:
    """The shortcut on someone's message."""
    _remember_said(attempt, attempt.event.text, None)


def _remember_said(attempt: ReplyAttempt, text: str, kind: str | None) -> None:
    """What a bot, an outsider or nobody known has said is not the team's own."""
    event, url = attempt.event, attempt.event.url or None
    if not text and len(event.forwards) == 1:
        [only] = event.forwards
        name, inside = _author(attempt, only.account)
        text, name, url = (
            only.text,
            only.author or name or "someone who is not named",
            only.url or url,
        )
    else:
        name, inside = _author(attempt, event.author if text else event.account)
        inside = inside and all(_author(attempt, f.account)[1] for f in event.forwards)
        text = with_forwards(text, event.forwards)
    reason = without_hidden(f"Said in chat by {name or 'a bot'}.")
    outside = None if inside else "other"
    remember(attempt, without_hidden(text), kind, url=url, reason=reason, outside=outside)


def _author(attempt: ReplyAttempt, account: str | None) -> tuple[str | None, bool]:
    """Their name, and whether they are a member."""
    try:
        if account:
            author = attempt.gateway.account(account)
            return author.display_name or author.name, author.status == "member"
    except DeliveryError as error:
        if not error.permanent:
            raise
    return None, False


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
    scopes = _choices(attempt, "forward")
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


def _choices(attempt: ReplyAttempt, verb: str) -> list[str]:
    scopes = errands.scopes_with(attempt.person, ROLES[verb])
    return [s for s in scopes if verb != "forward" or not s.startswith("private/")]


def choice(lead: list[Block], action: str, scopes: Sequence[str], likely: str | None) -> Card:
    """Buttons for a few scopes, menus for many; the channel's own comes first."""
    ordered = sorted(scopes, key=lambda scope: scope != likely)
    own = next((scope for scope in scopes if scope.startswith("private/")), None)
    first = ordered[:_BUTTONS]
    if own and own not in first:
        first[-1] = own
    buttons = [
        Button(_label(s), f"{action}:{scope_tag(s)}", "primary" if s == likely else "plain")
        for s in first
    ]
    return Card("Choose a scope", (*lead, *rows(buttons), *_menus(action, scopes, 0, but=first)))


def more_scopes(attempt: ReplyAttempt, action: str, start: int) -> None:
    menus = _menus(action, _choices(attempt, action.partition(":")[0]), start)
    attempt.tell(Card("Choose a scope", (Text("More scopes:"), *menus)))


def _menus(
    action: str, scopes: Sequence[str], start: int, but: Sequence[str] = ()
) -> list[Controls]:
    """Four rows, which is what a card has left. The last leads on if that is too few."""
    end = start + 4 * _MENU + len(but)
    onward = []
    if end < len(scopes):
        end = start + 3 * _MENU
        onward = rows([Button("More scopes…", f"scopes:{end}:{action}")])
    shown = [scope for scope in scopes[start:end] if scope not in but]
    menus = [
        Menu(
            "Another scope…" if len(shown) <= _MENU else _span(shown[at : at + _MENU]),
            f"{action}::{start + at}",
            tuple((_label(scope), scope_tag(scope)) for scope in shown[at : at + _MENU]),
        )
        for at in range(0, len(shown), _MENU)
    ]
    return [*(Controls((menu,)) for menu in menus), *onward]


def _span(scopes: Sequence[str]) -> str:
    return f"{shortened(_label(scopes[0]), 35)} to {shortened(_label(scopes[-1]), 35)}"


def _label(scope: str) -> str:
    return "Only me" if scope.startswith("private/") else shortened(scope_name(scope), 75)


def chosen(attempt: ReplyAttempt, tag: str, role: str) -> str:
    for scope in errands.scopes_with(attempt.person, role):
        if scope_tag(scope) == (tag or attempt.event.text):
            return scope
    raise Forbidden("You no longer have that scope.")
