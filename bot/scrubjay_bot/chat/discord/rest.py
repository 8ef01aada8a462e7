"""Blocking calls to Discord's REST API, made on an event loop in the background."""

import asyncio
import atexit
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError
from typing import TypeVar

import aiohttp
import discord
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exception

from scrubjay_bot.chat.discord.client import Client, token
from scrubjay_bot.chat.discord.errors import delivery_error
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.settings import Settings

T = TypeVar("T")

_TIMEOUT = 30.0
_LONGEST_WAIT = 3.0
_SHORTEST_WAIT = 0.05


class Rest:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._lock = threading.Lock()
        self._session: _Session | None = None

    def run(self, work: Callable[[Client], Awaitable[T]]) -> T:
        """Raises only `DeliveryError`. After a short rate limit, `work` starts over."""
        with self._lock:
            # A forked worker inherits the session but not its thread.
            if self._session is None or self._session.pid != os.getpid():
                self._session = _Session(self._settings)
                atexit.register(self.close)
            call = asyncio.run_coroutine_threadsafe(self._session.run(work), self._session.loop)
        try:
            return call.result()
        except CancelledError:
            raise DeliveryError("Scrubjay is stopping") from None
        except Exception as error:
            raise delivery_error(error) from None

    def close(self) -> None:
        with self._lock:
            session, self._session = self._session, None
            atexit.unregister(self.close)
        if session and session.pid == os.getpid():
            session.close()


class _Session:
    def __init__(self, settings: Settings) -> None:
        self.pid = os.getpid()
        self.loop = asyncio.new_event_loop()
        self._settings = settings
        self._client: Client | None = None
        self._logging_in = asyncio.Lock()
        self._thread = threading.Thread(target=self.loop.run_forever, name="discord", daemon=True)
        self._thread.start()

    async def run(self, work: Callable[[Client], Awaitable[T]]) -> T:
        async def once() -> T:
            return await work(await self._logged_in())

        async with asyncio.timeout(_TIMEOUT):
            return await AsyncRetrying(
                retry=retry_if_exception_type(discord.RateLimited),
                wait=wait_exception(_pause),
                stop=lambda state: state.idle_for + state.upcoming_sleep > _LONGEST_WAIT,
                reraise=True,
            )(once)

    async def _logged_in(self) -> Client:
        async with self._logging_in:
            if self._client is None:
                trace = aiohttp.TraceConfig()
                trace.on_request_end.append(_raise_rate_limit)
                client = Client(self._settings, http_trace=trace)
                try:
                    await client.login(token(self._settings))
                except BaseException:
                    await client.close()
                    raise
                self._client = client
            return self._client

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._finish(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    async def _finish(self) -> None:
        calls = asyncio.all_tasks() - {asyncio.current_task()}
        for call in calls:
            call.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        if self._client:
            await self._client.close()


def _pause(limit: BaseException) -> float:
    return max(getattr(limit, "retry_after", 0), _SHORTEST_WAIT)


async def _raise_rate_limit(
    _session: aiohttp.ClientSession, _context: object, end: aiohttp.TraceRequestEndParams
) -> None:
    """Take 429s away from discord.py, which sleeps through them and logs the URL, token and all.

    Its own `max_ratelimit_timeout` cannot go below 30 seconds, and also refuses requests to any
    bucket that refills slowly, however many it has left.
    """
    response = end.response
    if response.status != 429:
        return
    try:
        seconds = float((await response.json())["retry_after"])
    except (aiohttp.ClientError, KeyError, TypeError, ValueError):
        header = response.headers.get("Retry-After", "")
        seconds = float(header) if header.isdecimal() else 60.0
    finally:
        response.release()
    raise discord.RateLimited(seconds)
