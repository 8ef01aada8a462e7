"""Routes to say that an automation is stuck, or no longer is."""

import time
from functools import partial
from importlib.resources import files
from typing import Annotated

import anyio
from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from scrubjay_bot.actions import blockers, validators
from scrubjay_bot.api.dependencies import Agent, Shared, on_lifeline
from scrubjay_bot.api.idempotency import Idempotent
from scrubjay_bot.api.schemas import (
    BlockerReply,
    BlockerRequest,
    BlockersReply,
    ResolveReply,
    ResolveRequest,
)
from scrubjay_storage.blockers import State

router = APIRouter(tags=["blockers"], route_class=Idempotent)


@router.get("/client.py", response_class=PlainTextResponse)
def download_client() -> str:
    """The one-file client. It holds nothing of the team's, so it needs no token."""
    return files("scrubjay_bot").joinpath("client.py").read_text(encoding="utf-8")


@router.post("/v1/blockers", status_code=202)
async def raise_blocker(request: BlockerRequest, agent: Agent, services: Shared) -> BlockerReply:
    """Climbs the agent's chain until a person takes it. A repeat folds into the open one."""
    report = partial(
        blockers.raise_blocker,
        summary=request.summary,
        detail=request.detail or None,
        options=request.options or (),
        key=request.key,
        scope=request.scope and validators.scope(request.scope),
        urgent=request.urgent,
        report_id=request.report_id or None,
        job=request.job or None,
    )
    return BlockerReply.of(await on_lifeline(services, agent, report))


@router.post("/v1/blockers/resolve")
async def resolve_blocker(request: ResolveRequest, agent: Agent, services: Shared) -> ResolveReply:
    """Says that the cause has gone. People see that it recovered by itself."""
    ending = partial(
        blockers.resolve_own,
        key=request.key,
        job=request.job,
        blocker=request.id,
        note=request.note,
    )
    return ResolveReply(resolved=await on_lifeline(services, agent, ending))


@router.get("/v1/blockers")
def list_blockers(
    agent: Agent,
    status: Annotated[list[State] | None, Query(description="May be repeated.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> BlockersReply:
    """This agent's own: the unresolved first, then the newest."""
    found = blockers.all_own(agent, status or (), limit + 1, offset)
    return BlockersReply(
        blockers=[BlockerReply.of(blocker) for blocker in found[:limit]],
        next_offset=offset + limit if found[limit:] else None,
    )


@router.get("/v1/blockers/{id}")
async def look_up_blocker(
    id: str, agent: Agent, wait: Annotated[float, Query(ge=0, le=300)] = 0
) -> BlockerReply:
    """With `wait`, holds the reply for up to that many seconds, until the blocker is resolved."""
    deadline = time.monotonic() + wait
    while True:
        blocker = await anyio.to_thread.run_sync(blockers.look_up, agent, id)
        if blocker.status == "resolved" or time.monotonic() >= deadline:
            return BlockerReply.of(blocker)
        await anyio.sleep(0.5)
