"""Routes to propose and to revise. None decides: this process's login cannot."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from scrubjay_bot.actions import assistants, review, validators
from scrubjay_bot.actions.stuck_notes import notice_blocker
from scrubjay_bot.api.dependencies import Agent, Shared
from scrubjay_bot.api.idempotency import Idempotent
from scrubjay_bot.api.schemas import (
    ProposalReply,
    ProposalRequest,
    VersionRequest,
)
from scrubjay_storage.errors import NotFound
from scrubjay_storage.proposals import ProposalStatus

router = APIRouter(prefix="/v1", tags=["memory"], route_class=Idempotent)


class ProposalsReply(BaseModel):
    proposals: list[ProposalReply]
    next_offset: int | None


def _notice_blocker(
    agent: Agent, request: VersionRequest, scope: str | None, services: Shared
) -> None:
    """The excerpt is left out, being someone else's words."""
    # Someone's assistant is talking with them, so they know.
    if request.unattended and not assistants.is_assistant(agent):
        note = f"{request.text}\n{request.reason or ''}"
        notice_blocker(agent, note, scope, services.answerer)


@router.post("/proposals", status_code=201)
def propose(request: ProposalRequest, agent: Agent, services: Shared) -> ProposalReply:
    """The scope's approvers get a card. Until one approves, the text is used nowhere."""
    _notice_blocker(agent, request, validators.scope(request.scope), services)
    fields = request.stored_fields()
    return ProposalReply.model_validate(
        review.propose(agent, validators.scope(request.scope), fields, services.answerer.models)
    )


@router.post("/proposals/{id}/versions", status_code=201)
def revise(id: str, request: VersionRequest, agent: Agent, services: Shared) -> ProposalReply:
    """Needs a new approval; the last approved version stays in use meanwhile."""
    scope = None
    with suppress(NotFound):
        scope = review.look_up(agent, id).scope
    _notice_blocker(agent, request, scope, services)
    fields = request.stored_fields()
    return ProposalReply.model_validate(review.revise(agent, id, fields, services.answerer.models))


@router.get("/proposals")
def list_proposals(
    agent: Agent,
    status: Annotated[list[ProposalStatus] | None, Query(description="May be repeated.")] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> ProposalsReply:
    """This agent's own, newest first: the latest version of each, and what became of it."""
    found = review.all_own(agent, status or (), limit + 1, offset)
    return ProposalsReply(
        proposals=[ProposalReply.model_validate(proposal) for proposal in found[:limit]],
        next_offset=offset + limit if found[limit:] else None,
    )


@router.get("/proposals/{id}")
def look_up_proposal(id: str, agent: Agent) -> ProposalReply:
    """The latest version, and what was decided about it."""
    return ProposalReply.model_validate(review.look_up(agent, id))
