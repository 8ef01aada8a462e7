"""The HTTP API."""

import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import Response
from fastapi_offline import FastAPIOffline
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecuritySettings
from starlette.routing import Route

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.api.dependencies import Lane, Services
from scrubjay_bot.api.errors import LARGEST_BODY, BodyLimit, explain_errors
from scrubjay_bot.api.limits import AT_ONCE, RateLimit, SignInLimit
from scrubjay_bot.api.mcp_tools import create_server
from scrubjay_bot.api.routes import (
    alertmanager,
    blocker_pages,
    blockers,
    conversations,
    drafts,
    files,
    heartbeats,
    memories,
    permissions,
    proposals,
    readiness,
    scopes,
    search,
    sign_in,
)
from scrubjay_bot.plugin import archive
from scrubjay_bot.settings import Settings, load_settings
from scrubjay_storage.database import Database

_ABOUT = """\
Send an agent's token as `Authorization: Bearer TOKEN`. No route approves anything.

A body may have {kib} KiB. A token may make {rate} requests a minute and {at_once} at once, not
counting blockers, alerts and heartbeats; past that it gets 429 with `Retry-After`. A POST that is
repeated with the same `Idempotency-Key` header gets the first reply, for a day."""


def create_app(database: Database, answerer: Answerer, settings: Settings | None = None) -> FastAPI:
    """Blockers are accepted at once; the models load meanwhile."""
    settings = settings or load_settings()
    lifeline, probes = Lane(database, width=4, seconds=10), Lane(database, width=1, seconds=5)
    services = Services(database, answerer, lifeline, probes, settings)
    auth = AuthSettings.model_validate(
        {
            "issuer_url": settings.outside_url,
            "resource_server_url": settings.mcp_url if settings.signs_in else None,
            # `authenticate` does, for the HTTP routes too.
            "validate_token_resource": False,
        }
    )
    tools = create_server(services, auth)
    # Any Host will do: it may stand behind a proxy, and a web page has no token to send.
    anywhere = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    mcp = tools.streamable_http_app(
        stateless_http=True,
        json_response=True,
        transport_security=anywhere,
        max_request_body_size=LARGEST_BODY,
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with lifeline.database, probes.database:
            async with tools.session_manager.run():
                yield

    app = FastAPIOffline(
        title="Scrubjay",
        description=_ABOUT.format(
            kib=LARGEST_BODY // 1024, rate=settings.requests_per_minute, at_once=AT_ONCE
        ),
        version=version("scrubjay"),
        redoc_url=None,
        # Or Swagger UI would ask its maker's server to validate the description.
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.state.services = services
    app.add_middleware(BodyLimit)
    app.add_middleware(RateLimit, per_minute=settings.requests_per_minute)
    app.add_middleware(SignInLimit, per_minute=120)
    explain_errors(app)
    for routes in (
        search,
        scopes,
        proposals,
        memories,
        drafts,
        conversations,
        blockers,
        permissions,
        heartbeats,
        alertmanager,
        blocker_pages,
        sign_in,
        files,
        readiness,
    ):
        app.include_router(routes.router)
    # A route rather than a mount, which would redirect to `/mcp/`.
    app.router.routes.append(Route("/mcp", mcp))
    app.router.routes += sign_in.oauth_routes(services, auth)
    app.get("/scrubjay.pyz", response_class=Response)(_download_plugin)
    threading.Thread(target=_warm_up, args=[services], daemon=True).start()
    return app


def _warm_up(services: Services) -> None:
    services.answerer.warm_up()
    services.warm.set()


def _download_plugin() -> Response:
    """Connects Claude Code. It holds nothing of the team's, so it needs no token."""
    return Response(archive.build(), media_type="application/zip")
