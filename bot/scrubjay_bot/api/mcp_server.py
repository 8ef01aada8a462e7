"""The SDK's server, with the rules that every tool call obeys."""

import asyncio
import time
from typing import Any

from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, Tool
from pydantic import ValidationError

from scrubjay_bot.api.dependencies import Services, authenticate
from scrubjay_bot.models import ModelError
from scrubjay_storage.errors import Invalid, Refused, Unauthenticated, Unavailable

# Clients give up after 60 seconds, and then tell their model nothing of the cause.
LONGEST_CALL: float = 55
LONGEST_WAIT: float = 50


class _Access(AccessToken):
    arrived: float
    """Checking the token takes some of a call's time."""


class Verifier:
    def __init__(self, services: Services) -> None:
        self._services = services

    async def verify_token(self, token: str) -> AccessToken | None:
        arrived = time.monotonic()
        try:
            client = await authenticate(self._services, token)
        except (Unauthenticated, Invalid):
            return None
        return _Access(token=token, client_id=client or "", scopes=[], arrived=arrived)


def seconds_spent() -> float:
    access = get_access_token()
    return time.monotonic() - access.arrived if isinstance(access, _Access) else 0


class StrictServer(MCPServer):
    """The SDK drops an argument that it does not know, and lets a call take any time."""

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = {**tool.input_schema, "additionalProperties": False}
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name not in known:
            raise ToolError(f"There is no tool {name}. The tools are: {', '.join(known)}.")
        if unknown := [given for given in arguments if given not in known[name]]:
            raise ToolError(
                f"Nothing was done: {name} has no argument {', '.join(unknown)}. "
                f"It takes: {', '.join(known[name]) or 'no arguments'}."
            )
        # A thread cannot be stopped, so a late call keeps its place in its queue until it ends.
        call = asyncio.shield(super().call_tool(name, arguments, context))
        try:
            return await asyncio.wait_for(call, LONGEST_CALL - seconds_spent())
        except TimeoutError:
            raise ToolError(
                "Scrubjay did not finish in time, which does not mean that nothing is known. "
                "A change may still take effect. It is safe to repeat the same call."
            ) from None
        except ToolError as error:
            if cause := _explained(error.__cause__):
                raise ToolError(cause) from None
            raise


def _explained(error: BaseException | None) -> str | None:
    """The SDK hides the text of any error but its own."""
    match error:
        case ValidationError():
            faults = (
                (".".join(map(str, fault["loc"])), fault["msg"].removeprefix("Value error, "))
                for fault in error.errors()[:10]
            )
            return "; ".join(": ".join(filter(None, fault)) for fault in faults)
        case Refused():
            return str(error)
        case Unavailable() | ModelError():
            return "The memory is unavailable, which does not mean empty. Try again."
    return None
