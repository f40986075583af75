"""The MCP servers of the user, which are connected only when something asks for them."""
