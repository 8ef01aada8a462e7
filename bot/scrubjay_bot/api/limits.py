"""Rate limits, for every route that takes a token."""

import time
from collections import Counter

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from scrubjay_bot.api.errors import error_reply

AT_ONCE = 32
# Alertmanager does not send again what was refused with 429.
_UNLIMITED = ("/v1/blockers", "/v1/heartbeats", "/v1/alertmanager", "/ping/")


class RateLimit:
    """Per token and process. A blocker or a heartbeat is never turned away."""

    def __init__(self, app: ASGIApp, per_minute: int) -> None:
        self._app = app
        self._per_minute = per_minute
        self._running: Counter[bytes] = Counter()
        self._minute = 0
        self._made: Counter[bytes] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        token = dict(scope.get("headers", ())).get(b"authorization")
        if token is None or scope["path"].startswith(_UNLIMITED):
            await self._app(scope, receive, send)
        elif refusal := self._refusal(token):
            await refusal(scope, receive, send)
        else:
            self._running[token] += 1
            try:
                await self._app(scope, receive, send)
            finally:
                self._running -= Counter([token])

    def _refusal(self, token: bytes) -> Response | None:
        minute, second = divmod(int(time.monotonic()), 60)
        if minute != self._minute:
            self._minute, self._made = minute, Counter()
        self._made[token] += 1
        if self._made[token] > self._per_minute:
            cause, wait = f"{self._per_minute} requests a minute", 60 - second
        elif self._running[token] >= AT_ONCE:
            cause, wait = f"{AT_ONCE} requests at once", 1
        else:
            return None
        return error_reply(429, f"A token may make {cause}.", {"Retry-After": str(wait)})
