"""Lets a model carry out a skill. Talking to the model needs the `ask` extra.

A front end makes a `conversation.Conversation`, and shows the `events` that it streams.
One whose user comes and goes keeps `chats.Chats`, which answers in the background.
"""
