"""What every route is given: the services, and the agent behind the token."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, fail_after, to_thread
from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.monitoring import metrics
from scrubjay_bot.settings import Settings
from scrubjay_storage import identity
from scrubjay_storage.database import Actor, Database
from scrubjay_storage.errors import Busy, Unauthenticated

T = TypeVar("T")

_MOST_WAITING = 8
_LONGEST_QUEUING = 10


class Lane:
    """Connections and threads of its own, which no other kind of request can use up."""

    def __init__(self, database: Database, width: int, seconds: float) -> None:
        self.database = database.apart(width, seconds)
        self._threads = CapacityLimiter(width)

    async def run(self, work: Callable[[], T]) -> T:
        # Against a frozen database, each in a long queue would otherwise wait out its own turn.
        try:
            with fail_after(_LONGEST_QUEUING):
                await self._threads.acquire()
        except TimeoutError:
            raise Busy("Scrubjay cannot take this just now. Try again shortly.") from None
        try:
            return await to_thread.run_sync(work, limiter=CapacityLimiter(1))
        finally:
            self._threads.release()


@dataclass(frozen=True)
class Services:
    database: Database
    answerer: Answerer
    lifeline: Lane
    """For blockers, heartbeats and the checking of tokens."""
    probes: Lane
    settings: Settings
    warm: threading.Event = field(default_factory=threading.Event)
    answering: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(3))
    """Questions queue here, so they cannot use up the threads that accept blockers."""
    recalling: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(3))
    """A prompt waits for its hook, so it does not queue behind questions."""

    async def in_turn(self, queue: CapacityLimiter, work: Callable[[], T]) -> T:
        if queue.statistics().tasks_waiting >= _MOST_WAITING:
            metrics.BUSY.inc()
            raise Busy("Scrubjay is busy: too many questions are waiting. Try again shortly.")
        return await to_thread.run_sync(work, limiter=queue)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Shared = Annotated[Services, Depends(_services)]
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def _agent(services: Shared, bearer: _Bearer) -> Actor:
    if bearer is None:
        raise Unauthenticated("Send the agent's token as: Authorization: Bearer TOKEN")
    await authenticate(services, bearer.credentials)
    return services.database.as_agent(bearer.credentials)


async def authenticate(services: Services, token: str) -> str | None:
    def check() -> str | None:
        with services.lifeline.database.as_agent(token).transaction() as tx:
            return identity.check_token(tx, services.settings.mcp_url)

    return await services.lifeline.run(check)


async def on_lifeline(services: Services, agent: Actor, work: Callable[[Actor], T]) -> T:
    lane = services.lifeline
    return await lane.run(lambda: work(Actor(lane.database, agent.identity)))


Agent = Annotated[Actor, Depends(_agent)]
