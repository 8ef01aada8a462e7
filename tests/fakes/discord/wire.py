"""HTTP on a thread of its own: routing, the token, and faults on demand."""

import asyncio
import hashlib
import json
import math
import threading
import time
import traceback
from functools import partial, wraps

from aiohttp import web

from tests.fakes.allowance import Allowances
from tests.fakes.discord import limits
from tests.fakes.discord.api import POST_MESSAGE
from tests.fakes.discord.interactions import EDIT_ORIGINAL, FOLLOW_UP
from tests.fakes.discord.world import Refusal

PREFIX = "/api/v10"
# Calls and seconds. Discord documents the headers but not the sizes, so these are assumed.
_BUCKETS = {
    POST_MESSAGE: (5, 5),
    "PATCH /channels/{channel_id}/messages/{message_id}": (5, 5),
    "GET /guilds/{guild_id}/members": (10, 10),
}


def on_server_thread(method):
    @wraps(method)
    def call(self, *args, **kwargs):
        return self.wire.call(lambda: method(self, *args, **kwargs))

    return call


def _json(data, status=200, **headers):
    # discord.py takes a body for JSON only when its type names no charset.
    headers |= {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(data).encode(), status=status, headers=headers)


class Wire:
    def __init__(self, gateway, routes):
        self.gateway = gateway
        self.violations = []
        self.requests = []
        """`(route, body)` for each request, with the route as Discord's specification names it."""
        self.reachable = True
        self.rate_limits = []
        self.limits = Allowances()
        self.lose_next_reply = False
        self.port = None
        self.files = {}
        app = web.Application()
        app.router.add_get("/gateway", gateway.serve)
        app.router.add_get("/attachments/{id}", self._file)
        for route, handler in routes.items():
            method, path = route.split()
            app.router.add_route(method, PREFIX + path, partial(self._serve, route, handler))
        app.router.add_route("*", "/{rest:.*}", self._unknown)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def start(self):
        self._thread.start()
        self._wait(self._runner.setup())
        self._wait(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self.port = self._runner.addresses[0][1]

    def stop(self):
        self.call(self.gateway.cut)
        self._wait(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    def call(self, function):
        """Run it on the server's thread, the only one that may touch the world."""
        if threading.current_thread() is self._thread:
            return function()

        async def run():
            return function()

        return self._wait(run())

    async def _file(self, request):
        if "Authorization" in request.headers:
            self.violations.append("a token was sent to the file server")
        return web.Response(body=self.files[request.match_info["id"]])

    async def _unknown(self, request):
        self.violations.append(f"{request.method} {request.path}: no such route")
        return _json({"code": 0, "message": "404: Not Found"}, 404)

    async def _serve(self, route, handler, request):
        if not self.reachable:
            return web.Response(status=503, text="upstream connect error")
        is_post = route in (POST_MESSAGE, FOLLOW_UP, EDIT_ORIGINAL)
        try:
            given = await self._admit(route, request)
            if is_post and self.rate_limits:
                wait = self.rate_limits.pop(0)
                limited = {"message": "You are being rate limited.", "retry_after": wait}
                return _json(limited | {"global": False}, 429, **{"Retry-After": f"{wait:.0f}"})
            bucket, refusal = self._take_from_buckets(route, request.match_info)
            if refusal:
                return _json(refusal, 429, **bucket)
            reply = handler(given, **request.match_info)
        except Refusal as refusal:
            if refusal.code in (limits.MALFORMED, limits.EMPTY):
                self.violations.append(f"{route}: {refusal}")
            return _json({"code": refusal.code, "message": str(refusal)}, refusal.status)
        except ConnectionError:
            return web.Response(status=400)
        except Exception:
            self.violations.append(f"{route}: {traceback.format_exc()}")
            return _json({"code": 0, "message": "400: Bad Request"}, 400)
        if is_post and self.lose_next_reply:
            self.lose_next_reply = False
            request.transport.abort()
        return _json(reply, **bucket)

    def _take_from_buckets(self, route, ids):
        """The headers that describe the route's bucket, and the body of a 429 if one is due."""
        count, seconds = _BUCKETS.get(route, (5, 1))
        major = ids.get("channel_id") or ids.get("guild_id") or ids.get("webhook_token")
        if route.startswith("POST /interactions"):
            return {}, None
        # Replies to interactions do not count towards the global limit.
        left, pause = (0, 0) if "_token}" in route else self.limits.take("global", 50, 1)
        if everywhere := left < 0:
            headers = {"X-RateLimit-Global": "true", "X-RateLimit-Scope": "global"}
        else:
            left, pause = self.limits.take((route, major), count, seconds)
            headers = {
                "X-RateLimit-Bucket": hashlib.sha256(route.encode()).hexdigest()[:16],
                "X-RateLimit-Limit": str(count),
                "X-RateLimit-Remaining": str(max(left, 0)),
                "X-RateLimit-Reset": f"{time.time() + pause:.3f}",
                "X-RateLimit-Reset-After": f"{pause:.3f}",
            }
        if left >= 0:
            return headers, None
        refusal = {
            "message": "You are being rate limited.",
            "retry_after": pause,
            "global": everywhere,
        }
        return headers | {"Retry-After": str(math.ceil(pause))}, refusal

    async def _admit(self, route, request):
        """The request's JSON body, or its query if it is a GET."""
        own_token = "_token}" in route
        if not own_token and request.headers.get("Authorization") != f"Bot {self.gateway.token}":
            raise Refusal(401, 0, "401: Unauthorized")
        for name, value in request.match_info.items():
            limits.require(not name.endswith("_id") or value.isdecimal(), f"{name} is no snowflake")
        if request.method == "GET" or route.endswith("/typing"):
            self.requests.append((route, None))
            return request.query
        limits.require(request.content_type == "application/json", "the body must be JSON")
        self.requests.append((route, await request.json()))
        return await request.json()
