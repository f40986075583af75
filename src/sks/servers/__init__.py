"""The user's other MCP servers, which are connected only when something asks for them.

A user changes the list through `manage`. A model reaches them through `tools`.
"""
