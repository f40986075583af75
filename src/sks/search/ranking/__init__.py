"""Scores and orders hits. `stages` is where a search starts, and `confidence` a suggestion."""
