"""Answers an agent's hook: with the menu at a start, and with suggestions for a prompt.

`event` reads what the agent sends, `memory` knows what a conversation has been told, `context`
words the suggestions, and `answer` puts the three together. All are on the lean path.
"""
