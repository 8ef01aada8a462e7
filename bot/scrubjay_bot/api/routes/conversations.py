"""Routes that an agent's hooks call: what to inject, and what was said."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from scrubjay_bot.actions import conversations, lookups, validators
from scrubjay_bot.actions.lookups import Anchor, Intention
from scrubjay_bot.actions.snapshot import LONGEST, Snapshot, snapshot
from scrubjay_bot.answer import LONGEST_QUESTION
from scrubjay_bot.api.dependencies import Agent, Shared
from scrubjay_bot.api.idempotency import Idempotent
from scrubjay_bot.api.schemas import Instant, NonEmptyOutput, Request, ScopeName
from scrubjay_bot.cards.context import notes

router = APIRouter(prefix="/v1", tags=["conversations"], route_class=Idempotent)

_Name = Annotated[NonEmptyOutput, Field(max_length=200)]


class RecallRequest(Request):
    prompt: NonEmptyOutput = Field(max_length=LONGEST_QUESTION)
    conversation: _Name | None = Field(None, description="Its own turns are left out.")


class RecallReply(BaseModel):
    text: str = Field(description="Empty when nothing really matches.")
    anchors: list[Anchor]


class IntentionsReply(BaseModel):
    intentions: list[Intention]


class SaidTurn(Request):
    role: Literal["person", "agent"]
    text: NonEmptyOutput = Field(max_length=20_000)
    at: Instant = None
    line: int | None = Field(None, ge=1, le=10**9, description="In the transcript.")


class TurnsRequest(Request):
    conversation: _Name
    project: _Name
    scope: ScopeName | None = Field(None, description="By default the owner's private scope.")
    unattended: bool = Field(False, description="Then words that say it is stuck are a blocker.")
    past: bool = Field(False, description="From history, so nothing in it is stuck any more.")
    reported: bool = Field(False, description="It raises its own blocker, so its words raise none.")
    turns: list[SaidTurn] = Field(max_length=50)


class TurnsReply(BaseModel):
    added: int
    known: int


class Offered(BaseModel):
    proposed: int


@router.get("/snapshot")
def take_snapshot(
    agent: Agent,
    conversation: Annotated[str | None, Query(max_length=200, description="Freezes it.")] = None,
    max_characters: Annotated[int, Query(ge=500, le=20_000)] = LONGEST,
) -> Snapshot:
    """Whole items only, most important first."""
    return snapshot(agent, conversation, max_characters)


@router.post("/recall")
async def recall(request: RecallRequest, agent: Agent, services: Shared) -> RecallReply:
    """Up to three notes that bear on a prompt, from approved memory and the owner's own records."""
    found, anchors = await services.in_turn(
        services.recalling,
        lambda: lookups.recalled(
            agent, services.answerer.models, request.prompt, request.conversation
        ),
    )
    return RecallReply(text=notes(found), anchors=anchors)


@router.get("/intentions")
def list_intentions(agent: Agent) -> IntentionsReply:
    """Approved intentions that name paths, to show when a tool touches one."""
    return IntentionsReply(intentions=lookups.intentions(agent))


@router.post("/turns")
def record_turns(request: TurnsRequest, agent: Agent) -> TurnsReply:
    """Searchable at once, as unreviewed. Sending a turn again changes nothing."""
    name, attended = request.conversation, not request.unattended
    source = f"{request.project}/{name}.jsonl"
    turns = [
        conversations.Turn(name, source, t.role == "person", t.text, t.at, t.line, attended)
        for t in request.turns
    ]
    scope = request.scope and validators.scope(request.scope)
    added = conversations.record(agent, turns, scope, past=request.past, reported=request.reported)
    return TurnsReply(added=added, known=len(turns) - added)


@router.post("/turns/review")
def review_turns(agent: Agent) -> Offered:
    """Sends the owner the ten best durable things now, rather than in the day's digest."""
    return Offered(proposed=conversations.offer_findings(agent))
