"""The route by which an agent asks whether it may make one tool call."""

from functools import partial
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from scrubjay_bot.actions import permissions, validators
from scrubjay_bot.api.dependencies import Agent, Shared, on_lifeline
from scrubjay_bot.api.schemas import NonEmptyOutput, Output, Request, ScopeName
from scrubjay_storage.permissions import Answer

# It ignores an Idempotency-Key, which would say "allowed" a second time.
router = APIRouter(tags=["blockers"])


class PermissionRequest(Request):
    tool: NonEmptyOutput = Field(max_length=200)
    input: dict[str, Any] = Field(description="The call's arguments, all of them.")
    place: Output | None = Field(None, max_length=1000, description="Where it would be made.")
    summary: NonEmptyOutput | None = Field(None, max_length=2000, description="Why it is needed.")
    fingerprint: Output | None = Field(
        None, max_length=200, description="A hash of the exact call, if `input` is redacted."
    )
    job: Output | None = Field(
        None, max_length=100, description="Resolving this job withdraws the request."
    )
    scope: ScopeName | None = Field(None, description="Chooses that scope's chain.")
    urgent: bool = Field(False, description="Ignores quiet hours.")
    wait_seconds: float = Field(
        0, ge=0, le=366 * 86400, description="How long the run will wait, for the card to say."
    )


class PermissionReply(BaseModel):
    id: str = Field(description="Of its blocker, on which to wait before asking again.")
    status: Answer
    owner: str | None
    by: str | None = Field(description="Who answered.")
    note: str | None


@router.post("/v1/permissions")
async def ask_permission(
    request: PermissionRequest, agent: Agent, services: Shared
) -> PermissionReply:
    """Asks the agent's chain, or brings their answer. Only `allowed` allows, and it comes once."""
    asking = partial(
        permissions.ask,
        arguments=request.input,
        scope=request.scope and validators.scope(request.scope),
        **request.model_dump(exclude={"input", "scope"}),
    )
    answer, blocker = await on_lifeline(services, agent, asking)
    by = None if answer == "waiting" else blocker.holder
    return PermissionReply(
        id=blocker.id, status=answer, owner=blocker.owner, by=by, note=blocker.resolved_note
    )
