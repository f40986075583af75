"""Lets a model carry out a skill. It needs the `ask` extra."""
