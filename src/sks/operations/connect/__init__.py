"""Gives agents the library.

`mcp_entry` registers the MCP server with an agent, and `serving` decides what that server offers.
`bridge_skill` is for agents that have only a shell, `export` is for model APIs, and `adopt` takes
over an agent's own skills.
"""
