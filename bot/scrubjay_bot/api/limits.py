"""Rate limits, for every route that takes a token and for signing in."""

import time
from collections import Counter

from fastapi import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from scrubjay_bot.api.errors import error_reply

AT_ONCE = 32
# Alertmanager does not send again what was refused with 429.
_UNLIMITED = ("/v1/blockers", "/v1/permissions", "/v1/heartbeats", "/v1/alertmanager", "/ping/")


class RateLimit:
    """Per token and process. A blocker or a heartbeat is never turned away."""

    _who = "A token"

    def __init__(self, app: ASGIApp, per_minute: int) -> None:
        self._app = app
        self._per_minute = per_minute
        self._running: Counter[bytes] = Counter()
        self._minute = 0
        self._made: Counter[bytes] = Counter()

    def _caller(self, scope: Scope) -> bytes | None:
        token: bytes | None = dict(scope.get("headers", ())).get(b"authorization")
        return None if token is None or scope["path"].startswith(_UNLIMITED) else token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (caller := self._caller(scope)) is None:
            await self._app(scope, receive, send)
        elif refusal := self._refusal(caller):
            await refusal(scope, receive, send)
        else:
            self._running[caller] += 1
            try:
                await self._app(scope, receive, send)
            finally:
                self._running -= Counter([caller])

    def _refusal(self, caller: bytes) -> Response | None:
        minute, second = divmod(int(time.monotonic()), 60)
        if minute != self._minute:
            self._minute, self._made = minute, Counter()
        self._made[caller] += 1
        if self._made[caller] > self._per_minute:
            cause, wait = f"{self._per_minute} requests a minute", 60 - second
        elif self._running[caller] >= AT_ONCE:
            cause, wait = f"{AT_ONCE} requests at once", 1
        else:
            return None
        return error_reply(429, f"{self._who} may make {cause}.", {"Retry-After": str(wait)})


class SignInLimit(RateLimit):
    """Per network address, for the routes on which anyone can store or guess something."""

    _who = "To sign in, an address"

    def _caller(self, scope: Scope) -> bytes | None:
        if not scope.get("path", "").startswith(("/register", "/authorize", "/sign-in/")):
            return None
        return str((scope.get("client") or [""])[0]).encode()
