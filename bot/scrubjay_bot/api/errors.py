"""Every error leaves as JSON that names its cause."""

import logging
from collections.abc import Mapping

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scrubjay_bot.importers.files import LARGEST_UPLOAD
from scrubjay_bot.models import ModelError
from scrubjay_bot.monitoring import disk
from scrubjay_storage import errors

log = logging.getLogger(__name__)

LARGEST_BODY = 256 * 1024
# A job's whole log, or a group of thousands of alerts, is no reason to lose a blocker.
_LARGER = {"/v1/files/": LARGEST_UPLOAD, "/ping/": LARGEST_UPLOAD, "/v1/alertmanager": 8 * 10**6}

STATUS = {
    errors.Invalid: 422,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Busy: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}


def error_reply(status: int, cause: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": cause.encode(errors="replace").decode()}, status, headers)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(errors.Refused)
    async def refused(_: Request, error: errors.Refused) -> JSONResponse:
        status = STATUS[type(error)]
        return error_reply(status, str(error), _HEADERS.get(status))

    @app.exception_handler(errors.Unavailable)
    async def unavailable(_: Request, error: errors.Unavailable) -> JSONResponse:
        log.warning("%s", error)
        cause = disk.FULL if isinstance(error, errors.Full) else "The database is unavailable."
        return error_reply(503, f"{cause} Try again.", _HEADERS[503])

    @app.exception_handler(ModelError)
    async def without_models(_: Request, error: ModelError) -> JSONResponse:
        log.warning("%s", error)
        return error_reply(503, "A model is unavailable. Try again.", {"Retry-After": "30"})

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        faults = []
        for fault in error.errors():
            if fault["type"] == "json_invalid":
                return error_reply(400, f"The body is not valid JSON: {fault['ctx']['error']}.")
            place = ".".join(map(str, fault["loc"][1:])) or fault["loc"][0]
            if place == "body" and "json" not in request.headers.get("content-type", ""):
                return error_reply(415, "Send a JSON body with Content-Type: application/json.")
            cause = fault["msg"].removeprefix("Value error, ")
            if isinstance(fault.get("input"), str):
                cause = cause.replace("items after validation", "characters")
            faults.append(f"{place}: {cause}")
        return error_reply(422, "; ".join(faults[:10]))

    @app.exception_handler(HTTPException)
    async def unroutable(_: Request, error: HTTPException) -> JSONResponse:
        return error_reply(error.status_code, error.detail, error.headers)

    @app.exception_handler(Exception)
    async def broken(*_: object) -> JSONResponse:
        return error_reply(500, "Scrubjay failed on this request. Its log has the details.")


class BodyLimit:
    """Refuses a large body without waiting for the rest of it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared = int(dict(scope.get("headers", ())).get(b"content-length", 0))
        received = 0
        path = scope.get("path", "")
        most = next((size for at, size in _LARGER.items() if path.startswith(at)), LARGEST_BODY)

        async def counted() -> Message:
            nonlocal received
            if declared <= most:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= most:
                    return message
            size = f"{most // 10**6} MB" if most > LARGEST_BODY else f"{most // 1024} KiB"
            raise HTTPException(413, f"The body is larger than {size}.")

        await self._app(scope, counted, send)
