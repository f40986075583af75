"""The user's other MCP servers, which are connected only on demand.

The user edits the list through `manage`, and a model reaches the servers through `gateway_tools`.
"""
