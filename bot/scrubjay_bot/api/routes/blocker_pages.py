"""The page behind a link in an email. Opening it changes nothing, since mail scanners do."""

from collections.abc import Sequence
from html import escape
from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from scrubjay_bot.actions import blockers
from scrubjay_bot.api.dependencies import Shared
from scrubjay_bot.api.errors import STATUS
from scrubjay_bot.api.pages import html_page
from scrubjay_bot.cards.blockers import blocker_card, digest_card, move_of, one_line
from scrubjay_bot.cards.card import LONGEST_FORM_TEXT, Button, Card, Controls, Quote, notice
from scrubjay_storage.errors import Refused

router = APIRouter(include_in_schema=False)

_TAGS = {"Heading": "h1", "Text": "p", "Quote": "blockquote", "Note": "small"}


@router.get("/blockers/{token}")
def confirm(token: str, services: Shared, blocker: str | None = None) -> Response:
    """`blocker` picks one out of a digest."""
    try:
        listed = blockers.behind_link(services.database, token)
    except Refused as refusal:
        return _page(notice(str(refusal)), STATUS[type(refusal)])
    chosen = [b for b in listed if b.id == blocker] or listed
    if len(chosen) == 1:
        return _page(blocker_card(chosen[0]))
    card = digest_card("", listed, whole=True)
    lines = [
        f'<p><a href="?blocker={b.id}">{escape(one_line(b))}</a> ({b.status})</p>' for b in listed
    ]
    heading = tuple(block for block in card.blocks if not isinstance(block, Quote))
    return _page(Card(card.summary, heading), after=lines)


@router.post("/blockers/{token}")
def act(
    token: str,
    services: Shared,
    action: Annotated[str, Form()],
    note: Annotated[str, Form(max_length=2 * LONGEST_FORM_TEXT)] = "",
) -> Response:
    try:
        move = move_of(action, note)
        verb, blocker, *_ = action.split(":")
        blockers.act_by_link(services.database, token, None if verb == "ackall" else blocker, move)
    except Refused as refusal:
        return _page(notice(str(refusal)), STATUS[type(refusal)])
    return RedirectResponse(token, 303)


def _page(card: Card, status: int = 200, after: Sequence[str] = ()) -> HTMLResponse:
    parts, buttons = [], list[Button]()
    for block in card.blocks:
        if isinstance(block, Controls):
            buttons += [item for item in block.items if isinstance(item, Button)]
        else:
            tag = _TAGS[type(block).__name__]
            parts.append(f"<{tag}>{escape(block.text)}</{tag}>")
    for button in buttons:
        if button.prompt:
            field = f'<textarea name="note" maxlength="{LONGEST_FORM_TEXT}"></textarea>'
            parts.append(f"<label>{escape(button.prompt)}{field}</label>")
    # A link can speak for its reader about a blocker, but never about the memory.
    parts += [
        f'<button name="action" value="{escape(button.action)}">{escape(button.label)}</button>'
        for button in buttons
        if not button.action.startswith("lesson:")
    ]
    return html_page("\n".join([*parts, *after]), status)
