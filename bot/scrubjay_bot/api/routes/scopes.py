"""The route by which an agent learns where it may do what."""

from fastapi import APIRouter
from pydantic import BaseModel

from scrubjay_bot.actions import agents
from scrubjay_bot.api.dependencies import Agent
from scrubjay_storage.identity import AgentsScope

router = APIRouter(prefix="/v1", tags=["memory"])


class ScopesReply(BaseModel):
    scopes: list[AgentsScope]


@router.get("/scopes")
def list_scopes(agent: Agent) -> ScopesReply:
    """`record` is to store conversations and upload files there."""
    return ScopesReply(scopes=agents.own_scopes(agent))
