"""Lets a model carry out a skill. All but `history` and `events` need the `ask` extra.

A front end makes a `conversation.Conversation`, and shows the `events` that it streams.
"""
