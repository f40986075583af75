"""`sks mcp`: the MCP server. Its tools are in `tools`, and what it may serve is in `policy`."""
