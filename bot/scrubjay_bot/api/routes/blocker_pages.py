"""The page behind a link in an email. Opening it changes nothing, since mail scanners do."""

from collections.abc import Callable, Sequence
from html import escape
from typing import Annotated

from fastapi import APIRouter, Form
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from scrubjay_bot.actions import blockers
from scrubjay_bot.api.dependencies import Services, Shared
from scrubjay_bot.api.errors import STATUS
from scrubjay_bot.api.pages import html_page, linked
from scrubjay_bot.cards.blockers import blocker_card, digest_card, move_of, one_line
from scrubjay_bot.cards.card import LONGEST_FORM_TEXT, Button, Card, Controls, Quote, notice
from scrubjay_bot.translations import say, switch_to, translated, written_for
from scrubjay_storage.errors import Refused

router = APIRouter(include_in_schema=False)

_TAGS = {"Heading": "h1", "Text": "p", "Quote": "blockquote", "Note": "small"}
_SHORT = 200


@router.get("/blockers/{token}")
def confirm(token: str, services: Shared, blocker: str | None = None) -> Response:
    """`blocker` picks one out of a digest."""
    return _for_its_reader(services, token, lambda: _shown(services, token, blocker))


def _for_its_reader(services: Services, token: str, serve: Callable[[], Response]) -> Response:
    with written_for(None):
        try:
            switch_to(*blockers.link_locale(services.database, token))
            return serve()
        except Refused as refusal:
            return _page(notice(translated(str(refusal), refusal=True)), STATUS[type(refusal)])


def _shown(services: Services, token: str, blocker: str | None) -> Response:
    listed = blockers.behind_link(services.database, token, blocker)
    if len(listed) == 1:
        return _page(blocker_card(listed[0], whole=True), read_first=bool(listed[0].permission))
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
    def serve() -> Response:
        move = move_of(action, note)
        verb, blocker, *_ = action.split(":")
        blockers.act_by_link(services.database, token, None if verb == "ackall" else blocker, move)
        return RedirectResponse(f"{token}?blocker={blocker}" if verb == "note" else token, 303)

    return _for_its_reader(services, token, serve)


def _page(
    card: Card, status: int = 200, after: Sequence[str] = (), *, read_first: bool = False
) -> HTMLResponse:
    """The buttons follow the title and a short summary, so that a phone shows them at once.

    With `read_first` they come last, so that nobody allows a call that is still off the screen.
    """
    texts = [block for block in card.blocks if not isinstance(block, Controls)]
    lead = 2 if len(texts) > 1 and len(texts[1].text) <= _SHORT else 1
    lead = len(texts) if read_first else lead
    parts = [f"<{(tag := _TAGS[type(b).__name__])}>{linked(b.text)}</{tag}>" for b in texts]
    return html_page("\n".join([*parts[:lead], *_controls(card), *parts[lead:], *after]), status)


def _controls(card: Card) -> list[str]:
    items = [item for block in card.blocks if isinstance(block, Controls) for item in block.items]
    # A link can speak for its reader about a blocker, but never about the memory.
    buttons = [b for b in items if isinstance(b, Button) and not b.action.startswith("lesson:")]
    buttons.sort(key=lambda button: button.style != "primary")
    parts = [_menu([button for button in buttons if not button.prompt])]
    if asking := [button for button in buttons if button.prompt]:
        field = f'<textarea name="note" rows="2" maxlength="{LONGEST_FORM_TEXT}"></textarea>'
        label = say("A note, or what fixed it") if asking[1:] else asking[0].prompt
        parts += [f"<label>{escape(label or '')}{field}</label>", _menu(asking)]
    return parts


def _menu(buttons: Sequence[Button]) -> str:
    drawn = "".join(
        f'<button name="action" value="{escape(button.action)}" class="{button.style}">'
        f"{escape(button.label)}</button>"
        for button in buttons
    )
    return drawn and f"<menu>{drawn}</menu>"
