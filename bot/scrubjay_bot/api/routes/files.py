"""The route that takes a file."""

from typing import Annotated

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile

from scrubjay_bot.actions import validators
from scrubjay_bot.api.dependencies import Agent
from scrubjay_bot.importers import files
from scrubjay_storage.errors import Invalid
from scrubjay_storage.proposals import Outside

router = APIRouter(prefix="/v1", tags=["files"])

# One at a time, so that converting cannot use up the memory or threads that answer questions.
_converting = CapacityLimiter(1)
_FILE = {"schema": {"type": "string", "format": "binary"}}


class Skipped(BaseModel):
    name: str
    cause: str


class UploadReply(BaseModel):
    scope: str
    added: int = Field(description="Documents, mails and chat messages.")
    changed: int
    unchanged: int
    removed: int
    skipped: list[Skipped]
    left_out: dict[str, int]
    notes: list[str]


@router.put(
    "/files/{name:path}",
    openapi_extra={"requestBody": {"content": {"application/octet-stream": _FILE}}},
)
async def upload(
    request: Request,
    agent: Agent,
    name: Annotated[str, Path(max_length=300)],
    scope: Annotated[
        str | None, Query(max_length=200, description="By default the owner's private scope.")
    ] = None,
    outside: Annotated[Outside | None, Query(description="If the team did not write it.")] = None,
) -> UploadReply:
    """The body is the file. Searchable at once, as unreviewed. The same name replaces it."""
    scope, data = scope and validators.scope(scope), await _body(request)
    summary = await to_thread.run_sync(
        files.upload, agent, scope or None, name, data, outside, limiter=_converting
    )
    return UploadReply(
        scope=summary.scope,
        **{kind: summary.counts[kind] for kind in ("added", "changed", "unchanged", "removed")},
        skipped=[Skipped(name=name, cause=cause) for name, cause in summary.skipped],
        left_out=summary.left_out,
        notes=sorted(summary.notes),
    )


async def _body(request: Request) -> bytes:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return await request.body()
    async with request.form(max_files=1) as form:
        sent = [value for _, value in form.multi_items()]
        if len(sent) != 1 or not isinstance(sent[0], UploadFile):
            raise Invalid("A form must hold the file alone. Name the scope in the query.")
        return await sent[0].read()
