"""Trying again while a fault may pass."""

import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

import aiohttp
import discord
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception,
    stop_after_delay,
    wait_exponential,
)

from scrubjay_bot.chat.discord.errors import is_permanent
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_storage.errors import Unavailable

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE = 0.25
BACK_OFF = wait_exponential(multiplier=FIRST_PAUSE, max=30)
_LONGEST = 24 * 3600


async def persist(what: str, attempt: Callable[[], Awaitable[T]]) -> T:
    def warn(state: RetryCallState) -> None:
        # Only the type: a database error can quote what it refused.
        cause = type(state.outcome and state.outcome.exception()).__name__
        log.warning("Could not %s (%s); again in %g s", what, cause, state.upcoming_sleep)

    async def once() -> T:
        return await attempt()

    return await AsyncRetrying(
        retry=retry_if_exception(_may_pass),
        wait=BACK_OFF,
        stop=stop_after_delay(_LONGEST),
        before_sleep=warn,
        reraise=True,
    )(once)


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, discord.HTTPException | DeliveryError):
        return not is_permanent(error)
    return isinstance(error, Unavailable | OSError | aiohttp.ClientError | discord.RateLimited)
