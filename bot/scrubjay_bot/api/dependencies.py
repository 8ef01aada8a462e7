"""What every route is given: the services, and the agent behind the token."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.monitoring import metrics
from scrubjay_storage import identity
from scrubjay_storage.database import Actor, Database
from scrubjay_storage.errors import Busy, Unauthenticated

T = TypeVar("T")

_MOST_WAITING = 8


@dataclass(frozen=True)
class Services:
    database: Database
    answerer: Answerer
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


def _agent(services: Shared, bearer: _Bearer) -> Actor:
    if bearer is None:
        raise Unauthenticated("Send the agent's token as: Authorization: Bearer TOKEN")
    return authenticated(services, bearer.credentials)


def authenticated(services: Services, token: str) -> Actor:
    agent = services.database.as_agent(token)
    with agent.transaction() as tx:
        identity.require_agent(tx)
    return agent


Agent = Annotated[Actor, Depends(_agent)]
