"""The MCP servers of the user, which are connected only when something asks for them.

A user changes the list through `manage`, and tests it through `probe`. A model gets `tools`.
"""
