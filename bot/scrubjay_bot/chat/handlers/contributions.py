"""Teammates adding to the memory, and passing on what it does not know."""

from collections.abc import Sequence
from typing import Any

from scrubjay_bot.actions import errands, memories
from scrubjay_bot.cards.card import (
    LONGEST_EDIT,
    Block,
    Button,
    Card,
    Controls,
    Menu,
    Note,
    Quote,
    Text,
    notice,
)
from scrubjay_bot.cards.format import rows, scope_name, scope_tag, shortened
from scrubjay_bot.cards.proposals import proposed
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.discussions import Settled
from scrubjay_bot.chat.handlers import undo
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers.chat_messages import with_forwards
from scrubjay_bot.text.hidden_characters import without_hidden
from scrubjay_bot.translations import say, stored
from scrubjay_storage.errors import Forbidden, Invalid

ROLES = {"keep": "contributor", "import": "contributor", "forward": "reader"}
"""What a person must be in a scope, for each thing that they choose one for."""

_BUTTONS, _MENU, _ROWS_LEFT = 5, 25, 4


def remember(
    attempt: ReplyAttempt, text: str, kind: str | None = None, *, guessed: bool = False, **more: Any
) -> None:
    fields = {"text": text, "kind": kind or "fact", "place": attempt.beginning, **more}
    _scopes_to_keep_in(attempt)
    errands.hold_memory(attempt.person, attempt.key, fields)
    undo.keep(attempt, "held", key=attempt.key, kind="memory")
    _ask_who_reads(attempt, attempt.key, guessed=guessed)


def _scopes_to_keep_in(attempt: ReplyAttempt) -> list[str]:
    if scopes := errands.scopes_with(attempt.person, "contributor"):
        return scopes
    raise Forbidden("You may not add to the memory. An admin can change that.")


def _ask_who_reads(attempt: ReplyAttempt, key: str, *, guessed: bool) -> None:
    held = errands.held(attempt.person, key, "memory")
    lead: list[Block] = [Text(say("I would propose this:"))] if guessed else []
    lead.append(Quote(held["text"]))
    if guessed and held.get("url"):
        lead.append(Note("", say("Where it was said"), held["url"]))
    lead.append(Text(say("Who should be able to read this?")))
    changes = [Button(say("Undo"), f"undo:{key}")] if guessed else []
    if guessed and len(held["text"]) <= LONGEST_EDIT:
        changes.insert(
            0, Button(say("Edit"), f"reword:{key}", prompt=say("The right words"), prefilled=True)
        )
    scopes = _scopes_to_keep_in(attempt)
    attempt.tell(choice(lead, f"keep:{key}", scopes, attempt.bound_scope, changes))


def reword(attempt: ReplyAttempt, key: str) -> None:
    errands.reword_held(attempt.person, key, attempt.event.text)
    _ask_who_reads(attempt, key, guessed=True)


def remember_typed(
    attempt: ReplyAttempt, text: str, kind: str | None, *, guessed: bool = False
) -> None:
    """With a forwarded message, that is the memory or, under words of their own, its source."""
    forwards = attempt.event.forwards
    # Cut from the middle of a sentence.
    if guessed and text.split()[0].isalpha() and text.split()[0].islower():
        text = text[0].upper() + text[1:]
    if forwards and not text:
        _remember_said(attempt, "", kind)
    elif forwards:
        excerpt = shortened(without_hidden(with_forwards("", forwards)), 2000)
        remember(attempt, text, kind, guessed=guessed, excerpt=excerpt, url=forwards[0].url)
    elif text:
        remember(attempt, text, kind, guessed=guessed)
    else:
        raise Invalid(
            'Say "remember that" and the words. Or say "remember this" in a thread, '
            "or forward a message with it."
        )


def remember_settled(attempt: ReplyAttempt, settled: Settled) -> None:
    authors = [_author(attempt, message.account) for message in settled.by]
    inside = all(member for _, member in authors) and not any(m.outside for m in settled.by)
    remember(
        *(attempt, without_hidden(settled.text), settled.kind),
        guessed=True,
        url=settled.by[-1].permalink,
        reason=_said_by(authors[-1][0]),
        outside=None if inside else "other",
    )


def _said_by(name: str | None) -> str:
    return without_hidden(stored("Said in chat by {0}.", name or stored("a bot")))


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
            only.author or name or stored("someone who is not named"),
            only.url or url,
        )
    else:
        name, inside = _author(attempt, event.author if text else event.account)
        inside = inside and all(_author(attempt, f.account)[1] for f in event.forwards)
        text = with_forwards(text, event.forwards)
    outside = None if inside else "other"
    remember(attempt, without_hidden(text), kind, url=url, reason=_said_by(name), outside=outside)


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
    proposal = errands.propose_held(attempt.person, key, scope, attempt.answerer.models)
    undo.forget(attempt, key)
    card = proposed(proposal)
    if proposal.status == "pending":
        undo.keep(attempt, "proposal", memory=proposal.id)
        card = notice(card.summary, undo.button(attempt))
    attempt.tell(card)


def forward(attempt: ReplyAttempt, key: str, tag: str = "") -> None:
    scopes = _choices(attempt, "forward")
    if tag or attempt.event.text:
        scope = chosen(attempt, tag, "reader")
    elif attempt.bound_scope in scopes or len(scopes) == 1:
        scope = attempt.bound_scope if attempt.bound_scope in scopes else scopes[0]
    elif scopes:
        attempt.tell(
            choice([Text(say("Whose approvers should I ask?"))], f"forward:{key}", scopes, None)
        )
        return
    else:
        raise Forbidden(
            "You have not been given access to anything in this team's memory. "
            "One of its admins can change that."
        )
    errands.ask_a_person(attempt.person, key, scope)
    attempt.tell(
        notice(
            say(
                "I have asked the approvers for {scope}. You will get their reply.",
                scope=scope_name(scope),
            )
        )
    )


def _choices(attempt: ReplyAttempt, verb: str) -> list[str]:
    scopes = errands.scopes_with(attempt.person, ROLES[verb])
    return [s for s in scopes if verb != "forward" or not s.startswith("private/")]


def choice(
    lead: list[Block],
    action: str,
    scopes: Sequence[str],
    likely: str | None,
    more: Sequence[Button] = (),
) -> Card:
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
    menus = _menus(action, scopes, 0, first, _ROWS_LEFT - bool(more))
    return Card(say("Who is it for?"), (*lead, *rows(buttons), *menus, *rows(more)))


def more_scopes(attempt: ReplyAttempt, action: str, start: int) -> None:
    menus = _menus(action, _choices(attempt, action.partition(":")[0]), start)
    attempt.tell(Card(say("Who is it for?"), (Text(say("Who is it for?")), *menus)))


def _menus(
    action: str, scopes: Sequence[str], start: int, but: Sequence[str] = (), room: int = _ROWS_LEFT
) -> list[Controls]:
    """The last row leads on if they are too few."""
    end = start + room * _MENU + len(but)
    onward = []
    if end < len(scopes):
        end = start + (room - 1) * _MENU
        onward = rows([Button(say("More…"), f"scopes:{end}:{action}")])
    shown = [scope for scope in scopes[start:end] if scope not in but]
    menus = [
        Menu(
            say("Others…") if len(shown) <= _MENU else _span(shown[at : at + _MENU]),
            f"{action}::{start + at}",
            tuple((_label(scope), scope_tag(scope)) for scope in shown[at : at + _MENU]),
        )
        for at in range(0, len(shown), _MENU)
    ]
    return [*(Controls((menu,)) for menu in menus), *onward]


def _span(scopes: Sequence[str]) -> str:
    return f"{shortened(_label(scopes[0]), 35)} – {shortened(_label(scopes[-1]), 35)}"


def _label(scope: str) -> str:
    if scope.startswith("private/"):
        return say("Only me")
    return say("The whole team") if scope == "system" else shortened(scope_name(scope), 75)


def chosen(attempt: ReplyAttempt, tag: str, role: str) -> str:
    for scope in errands.scopes_with(attempt.person, role):
        if scope_tag(scope) == (tag or attempt.event.text):
            return scope
    raise Forbidden("You can no longer add to that.")
