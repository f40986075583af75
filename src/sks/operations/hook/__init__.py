"""Answers an agent's prompt hook with suggestions. It is on the lean path.

`event` reads what the agent sends, `memory` knows what was suggested lately, `context` words the
suggestions, and `answer` puts the three together.
"""
