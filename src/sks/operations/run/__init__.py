"""Runs script skills.

For a user, `prepare` builds the command, which `attached` or `captured` starts. For a model,
`by_model` does both.
"""
