"""The HTTP API and the MCP server, which agents talk to."""
