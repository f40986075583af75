"""Scores and orders hits. A search starts in `stages`, and a suggestion in `confidence`."""
