"""Runs script skills.

`prepare` turns what the user typed into a `command`, with an `interpreter`. `attached` starts it
for a person, and `captured` for a program or a model.
"""
