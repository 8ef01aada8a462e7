"""Routes for drafts, which an agent prepares and a person sends."""

from html import escape
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from pydantic import Field

from scrubjay_bot.actions import errands
from scrubjay_bot.api.dependencies import Agent, Shared
from scrubjay_bot.api.idempotency import Idempotent
from scrubjay_bot.api.pages import html_page
from scrubjay_bot.api.schemas import Created, Request, Words
from scrubjay_storage.errors import NotFound

router = APIRouter(tags=["memory"], route_class=Idempotent)


class DraftRequest(Request):
    text: Words = Field(max_length=10000)
    to: Words | None = Field(None, max_length=300)
    subject: Words | None = Field(None, max_length=300)


@router.post("/v1/drafts", status_code=201)
def add_draft(request: DraftRequest, agent: Agent) -> Created:
    """Shown to the agent's owner, who may send it themselves. Scrubjay never does."""
    return Created(id=errands.add_draft(agent, request.to, request.subject, request.text))


@router.get("/drafts/{token}", include_in_schema=False)
def open_draft(token: str, services: Shared) -> HTMLResponse:
    """A page, because chat products will not link to `mailto:` themselves."""
    try:
        draft = errands.linked_draft(services.database, token)
    except NotFound as refusal:
        return html_page(f"<p>{escape(str(refusal))}</p>", 404)
    to, subject = (" ".join((draft[name] or "").split()) for name in ("to", "subject"))
    body = quote("\r\n".join(draft["text"].splitlines()), safe="")
    mailto = f"mailto:{quote(to, safe='@,')}?subject={quote(subject, safe='')}&body={body}"
    return html_page(
        f"<h1>A draft from {escape(draft['agent'])}</h1><p>To: {escape(to)}</p>"
        f"<p>Subject: {escape(subject)}</p><blockquote>{escape(draft['text'])}</blockquote>"
        f'<p><a href="{escape(mailto)}">Open it in your mail program</a></p>'
    )
