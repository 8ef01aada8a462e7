"""Routes to ask, to search and to open a citation."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from scrubjay_bot.actions import lookups, validators
from scrubjay_bot.answer import LONGEST_QUESTION, Citation, Question
from scrubjay_bot.api.dependencies import Agent, Shared
from scrubjay_bot.api.idempotency import Idempotent
from scrubjay_bot.api.schemas import (
    AskReply,
    AskRequest,
    Earlier,
    Request,
    ScopeName,
    Words,
)
from scrubjay_storage.conversations import Excerpt

router = APIRouter(prefix="/v1", tags=["memory"], route_class=Idempotent)


class SearchRequest(Request):
    query: Words = Field(max_length=LONGEST_QUESTION)
    scope: ScopeName | None = None
    earlier: Earlier = Field([])
    limit: int = Field(10, ge=1, le=20)
    offset: int = Field(0, ge=0, le=80)


class SearchReply(BaseModel):
    matches: list[Citation] = Field(description="Nearest first. None need be an answer.")
    next_offset: int | None


class ContextReply(BaseModel):
    excerpts: list[Excerpt]


@router.post("/ask")
async def ask(request: AskRequest, agent: Agent, services: Shared) -> AskReply:
    """Exact quotes with their sources, or a status that says why there are none."""
    scope = request.scope and validators.scope(request.scope)
    question = Question(request.question, tuple(request.earlier))
    answer = await services.in_turn(
        services.answering, lambda: services.answerer.ask(agent, question, scope)
    )
    return AskReply.of(answer)


@router.post("/search")
async def search(request: SearchRequest, agent: Agent, services: Shared) -> SearchReply:
    """The passages that would be gathered for an answer, with no judgement of them."""
    scope, end = request.scope and validators.scope(request.scope), request.offset + request.limit
    query, part = Question(request.query, tuple(request.earlier)), slice(request.offset, end + 1)
    found = await services.in_turn(
        services.answering, lambda: lookups.search(agent, services.answerer, query, scope, part)
    )
    more = len(found) > request.limit and end <= 80
    return SearchReply(matches=found[: request.limit], next_offset=end if more else None)


@router.get("/records/{id}")
def open_record(
    id: int, agent: Agent, line: Annotated[int | None, Query(ge=1, lt=10**18)] = None
) -> ContextReply:
    """A citation in context: the lines around `line`, or the turns around it."""
    return ContextReply(excerpts=lookups.in_context(agent, id, line))
