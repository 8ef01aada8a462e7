"""Routes to say that a job is alive: with a token, or by a URL that needs none."""

from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Path, Request
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from scrubjay_bot.actions import heartbeats
from scrubjay_bot.api.dependencies import Agent, Services, Shared, on_lifeline
from scrubjay_bot.api.schemas import HeartbeatReply, HeartbeatRequest
from scrubjay_storage.heartbeats import Heartbeat

router = APIRouter(tags=["heartbeats"])

_Name = Annotated[str, Path(max_length=100)]
_PINGS = ["GET", "HEAD", "POST", "PUT"]
_EACH_END = 32 * 1024


@router.put("/v1/heartbeats/{name}")
async def beat(
    name: _Name, given: HeartbeatRequest, agent: Agent, services: Shared, request: Request
) -> HeartbeatReply:
    """Each call is one beat, and says when the next is expected.

    So is a request to `ping_url`, which needs no token. Add `/start`, `/fail` or an exit status
    such as `/1` to it. A failure's body becomes the blocker's detail.
    """
    schedule = given.cron or timedelta(seconds=given.every_seconds or 0)
    grace, age = timedelta(seconds=given.grace_seconds), timedelta(seconds=given.age_seconds)
    heartbeat = await on_lifeline(
        services,
        agent,
        lambda it: heartbeats.beat(
            it, name, schedule, grace, given.time_zone, age, failed=given.failed
        ),
    )
    return _reply(heartbeat, services, request)


@router.post("/v1/heartbeats/{name}/ping_url")
def replace_ping_url(
    name: _Name, agent: Agent, services: Shared, request: Request
) -> HeartbeatReply:
    """Makes a new URL. The old one stops working at once."""
    return _reply(heartbeats.replace_url(agent, name), services, request)


@router.delete("/v1/heartbeats/{name}", status_code=204)
def stop_heartbeat(name: _Name, agent: Agent) -> None:
    heartbeats.stop(agent, name)


def _reply(heartbeat: Heartbeat, services: Services, request: Request) -> HeartbeatReply:
    # With no public address set, the one that the caller used is the one known to work for it.
    base = (services.settings.public_url or str(request.base_url)).rstrip("/")
    url = heartbeats.ping_url(base, heartbeat)
    return HeartbeatReply(name=heartbeat.name, due_at=heartbeat.due_at, ping_url=url)


@router.api_route("/ping/{token}", methods=_PINGS, include_in_schema=False)
@router.api_route("/ping/{token}/{signal:path}", methods=_PINGS, include_in_schema=False)
async def ping(token: str, request: Request, services: Shared) -> PlainTextResponse:
    signal, output = request.path_params.get("signal", "").strip("/"), await _output(request)
    lane = services.lifeline
    await lane.run(lambda: heartbeats.ping(lane.database, token, signal, output))
    return PlainTextResponse("OK", headers={"Cache-Control": "no-store"})


async def _output(request: Request) -> str:
    """Both ends of the body. A failure counts even if its log is too long, or is cut off."""
    kept = bytearray()
    with suppress(HTTPException, ClientDisconnect):
        async for chunk in request.stream():
            kept += chunk
            del kept[_EACH_END:-_EACH_END]
    return kept.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")
