"""The official MCP client, called from ordinary tests."""

import asyncio
import ssl

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

# Making one takes longer than a call.
TRUST = ssl.create_default_context()


def with_client(url, token, use):
    async def run():
        headers = {"Authorization": f"Bearer {token}", "Host": "memory.example.com"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False, verify=TRUST) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client,
        ):
            return await use(client)

    return asyncio.run(run())


def caller(url, token):
    """Its calls return the tool's result, or the text of its error."""

    def call(tool, **arguments):
        result = with_client(url, token, lambda client: client.call_tool(tool, arguments))
        return result.content[0].text if result.is_error else result.structured_content

    return call
