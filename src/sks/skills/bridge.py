"""Names the skill that teaches an agent to search. It is never offered, nor adopted."""

NAME = "search-my-skills-before-any-task"
"""It explains itself, as an agent may show only names."""

FORMER_NAME = "sks"
"""The name of the copies that version 2.0 installed."""

NAMES = (NAME, FORMER_NAME)
