"""Trying again until something works."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE = 0.25
BACK_OFF = wait_exponential(multiplier=FIRST_PAUSE, max=30)


async def persist(what: str, attempt: Callable[[], Awaitable[T]]) -> T:
    def warn(state: RetryCallState) -> None:
        # Only the type: a database error can quote what it refused.
        cause = type(state.outcome and state.outcome.exception()).__name__
        log.warning("Could not %s (%s); again in %g s", what, cause, state.upcoming_sleep)

    async def once() -> T:
        return await attempt()

    retrying = AsyncRetrying(retry=retry_if_exception_type(), wait=BACK_OFF, before_sleep=warn)
    return await retrying(once)
