"""Idempotency keys, so that a repeated POST is served once."""

import hashlib
from collections.abc import Callable, Coroutine
from datetime import timedelta
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from scrubjay_bot.api.dependencies import on_lifeline
from scrubjay_storage import kept_replies
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Conflict, Invalid

_KEPT_FOR = timedelta(days=1)


class Idempotent(APIRoute):
    """A POST that is repeated with its `Idempotency-Key` gets the first reply, for a day."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        serve = super().get_route_handler()

        async def once(request: Request) -> Response:
            key = request.headers.get("idempotency-key")
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if not key or request.method != "POST" or scheme.lower() != "bearer":
                return await serve(request)
            if len(key) > 200:
                raise Invalid("An Idempotency-Key has at most 200 characters.")
            services = request.app.state.services
            agent, key = services.database.as_agent(token), f"request {key}"
            asked = hashlib.sha256(request.url.path.encode() + await request.body()).hexdigest()
            if earlier := await on_lifeline(services, agent, lambda it: _claim(it, key, asked)):
                return earlier
            response = None
            try:
                response = await serve(request)
                return response
            finally:
                await on_lifeline(services, agent, lambda it: _keep(it, key, response))

        return once


def _claim(agent: Actor, key: str, asked: str) -> Response | None:
    with agent.transaction() as tx:
        kept = kept_replies.claim(tx, key, asked)
    if kept is None:
        return None
    if kept.request != asked:
        raise Invalid("This Idempotency-Key was used for a different request.")
    if kept.reply is None:
        raise Conflict("The first request with this Idempotency-Key is still being served.")
    return Response(kept.reply["body"], kept.reply["status"], media_type="application/json")


def _keep(agent: Actor, key: str, response: Response | None) -> None:
    """A request that failed leaves its key free for another try."""
    reply = response and {"status": response.status_code, "body": bytes(response.body).decode()}
    with agent.transaction() as tx:
        kept_replies.keep(tx, key, reply, _KEPT_FOR)
