"""Routes to say that an automation is stuck, or still alive."""

import time
from datetime import timedelta
from functools import partial
from importlib.resources import files
from typing import Annotated

import anyio
from fastapi import APIRouter, Path, Query
from fastapi.responses import PlainTextResponse

from scrubjay_bot.actions import blockers, heartbeats, validators
from scrubjay_bot.api.dependencies import Agent, Shared, on_lifeline
from scrubjay_bot.api.idempotency import Idempotent
from scrubjay_bot.api.schemas import BlockerReply, BlockerRequest, HeartbeatReply, HeartbeatRequest

router = APIRouter(tags=["blockers"], route_class=Idempotent)

_Name = Annotated[str, Path(max_length=100)]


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
    )
    return BlockerReply.of(await on_lifeline(services, agent, report))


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


@router.put("/v1/heartbeats/{name}")
async def beat(
    name: _Name, request: HeartbeatRequest, agent: Agent, services: Shared
) -> HeartbeatReply:
    """Each call is one beat, and says when the next is expected."""
    schedule = request.cron or timedelta(seconds=request.every_seconds or 0)
    grace = timedelta(seconds=request.grace_seconds)
    age = timedelta(seconds=request.age_seconds)
    due = await on_lifeline(
        services,
        agent,
        lambda it: heartbeats.beat(it, name, schedule, grace, request.time_zone, age),
    )
    return HeartbeatReply(name=name, due_at=due)


@router.delete("/v1/heartbeats/{name}", status_code=204)
def stop_heartbeat(name: _Name, agent: Agent) -> None:
    heartbeats.stop_heartbeat(agent, name)
