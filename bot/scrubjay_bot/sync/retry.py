"""How long a run bears with a service that asks it to wait."""

from collections.abc import Callable
from typing import NoReturn, TypeVar, cast

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from scrubjay_bot.sync.errors import Failed

T = TypeVar("T")

SECONDS_A_CALL = 300
_TRIES = 4
_LONGEST_PAUSE = 60


class Again(Exception):
    """Worth another try, and failing that a `Failed`."""

    def __init__(self, failure: Failed, retry_after: str | None = None) -> None:
        self.failure = failure
        given = (retry_after or "").strip()
        self.seconds = int(given[:6]) if given.isascii() and given.isdecimal() else None


def patiently(request: Callable[[], T]) -> T:
    """A long wait is left to the schedule, since each item is saved as it arrives."""
    retrying = Retrying(
        retry=retry_if_exception_type(Again),
        wait=_pause,
        stop=lambda state: state.attempt_number == _TRIES or state.upcoming_sleep > _LONGEST_PAUSE,
        retry_error_callback=_give_up,
    )
    return retrying(request)


def _again(state: RetryCallState) -> Again:
    return cast(Again, state.outcome and state.outcome.exception())


def _pause(state: RetryCallState) -> float:
    asked = _again(state).seconds
    return wait_exponential()(state) if asked is None else asked


def _give_up(state: RetryCallState) -> NoReturn:
    failure = _again(state).failure
    failure.wait = int(state.upcoming_sleep)
    raise failure from None
