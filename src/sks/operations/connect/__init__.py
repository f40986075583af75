"""Gives agents the library.

`mcp_entry` registers the MCP server with an agent, and `server_policy` decides what that server
offers. `hook_entry` installs the hook, and `bridge_skill` the skill that teaches an agent to
search. `adopt` takes single descriptions out of a listing, and `export` is for model APIs. Every
edit of an agent's settings goes through `ledger`.
"""
