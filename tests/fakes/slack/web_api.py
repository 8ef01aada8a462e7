"""The HTTP side: tokens, encodings, response URLs and the faults a test asks for."""

import math
from collections import defaultdict, deque

from aiohttp import web

from tests.fakes.allowance import Allowances
from tests.fakes.slack.sockets import reset
from tests.fakes.slack.workspace import APP, Refused

BOT_TOKEN = "xoxb-not-a-real-token"
APP_TOKEN = "xapp-not-a-real-token"

# Refusals that are the bot's fault, rather than something that happened in the workspace.
_VIOLATIONS = {
    "block_mismatch",
    "exchanged_trigger_id",
    "invalid_arguments",
    "invalid_blocks",
    "invalid_cursor",
    "invalid_limit",
    "invalid_metadata_schema",
    "invalid_trigger_id",
    "invalid_ts_oldest",
    "missing_scope",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_text",
    "unknown_method",
    "view_too_large",
}
_A_MINUTE = {1: 1, 2: 20, 3: 50, 4: 100}
_TIERS = {"users.list": 2, "conversations.list": 2}
_TIERS |= dict.fromkeys(["chat.update", "users.conversations", "apps.connections.open"], 3)
_TIERS |= {f"conversations.{name}": 3 for name in ("history", "info", "open", "replies")}
_TIERS |= {"reactions.add": 3, "reactions.remove": 2}
_TAKES_JSON = ("apps.", "assistant.", "auth.", "chat.", "conversations.open", "views.")
_POSTS = ("chat.postMessage", "chat.postEphemeral")


class Http:
    def __init__(self, methods, interactions, sockets, on_post):
        self.methods = methods
        self.interactions = interactions
        self.sockets = sockets
        self.on_post = on_post
        self.tokens = {BOT_TOKEN: "bot", APP_TOKEN: "app"}
        self.calls = []
        self.limits = Allowances()
        self.violations = []
        self.faults = defaultdict(deque)
        """For a method, or for `posts`: what happens to its next calls."""

    def application(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_post("/respond/{key}", self._respond)
        app.router.add_get("/files/{id}", self._file)
        app.router.add_get("/link/", self.sockets.serve)
        return app

    async def _api(self, request):
        method = request.match_info["method"]
        arguments = dict(request.query)
        if request.content_type != "application/json":
            arguments.update(await request.post())
        elif await request.read() and method.startswith(_TAKES_JSON):
            arguments.update(await request.json())
        self.calls.append(method)
        queue = self.faults[method] or (self.faults["posts"] if method in _POSTS else None)
        fault, detail = queue.popleft() if queue else (None, None)
        if not fault and (pause := self._over_its_tier(method, arguments)):
            fault, detail = "rate_limit", pause
        if fault == "rate_limit":
            body = {"ok": False, "error": "ratelimited"}
            wait = {"Retry-After": str(math.ceil(detail))}
            return web.json_response(body, status=429, headers=wait)
        if fault == "outage":
            return web.Response(status=503, text="<h1>Unavailable</h1>", content_type="text/html")
        try:
            if fault == "error":
                raise Refused(detail)
            reply = {"ok": True, **self._call(request, method, arguments)}
        except Refused as refusal:
            self._record(method, refusal)
            reply = {"ok": False, "error": refusal.code}
        if fault == "lose_reply":
            reset(request.transport)
        scopes = {"x-oauth-scopes": ",".join(sorted(self.methods.scopes))}
        return web.json_response(reply, headers=scopes)

    def _over_its_tier(self, method, arguments):
        if method == "chat.postMessage":
            # About one a second in a channel, with short bursts let through.
            left, pause = self.limits.take((method, arguments.get("channel")), 5, 5)
        else:
            left, pause = self.limits.take(method, _A_MINUTE[_TIERS.get(method, 4)], 60)
        return pause if left < 0 else None

    def _call(self, request, method, arguments):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (token := token or arguments.get("token")):
            raise Refused("not_authed")
        if token not in self.tokens:
            raise Refused("invalid_auth")
        if (self.tokens[token] == "app") != (method == "apps.connections.open"):
            raise Refused("not_allowed_token_type")
        if method == "apps.connections.open":
            ticket = self.sockets.new_ticket()
            return {"url": f"ws://{request.host}/link/?ticket={ticket}&app_id={APP}"}
        reply = self.methods.call(method, arguments)
        if method == "chat.postMessage":
            self.on_post(reply["channel"], reply["message"])
        return reply

    async def _file(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.tokens.get(token) != "bot" or "files:read" not in self.methods.scopes:
            raise web.HTTPFound("/signin")
        return web.Response(body=self.methods.workspace.files[request.match_info["id"]])

    async def _respond(self, request):
        try:
            self.interactions.respond(request.match_info["key"], await request.json())
        except Refused as refusal:
            self._record("response_url", refusal)
            return web.Response(status=404 if "url" in refusal.code else 500, text=refusal.code)
        return web.Response(text="ok")

    def _record(self, method, refusal):
        if refusal.code in _VIOLATIONS:
            self.violations.append(f"{method}: {refusal}")
