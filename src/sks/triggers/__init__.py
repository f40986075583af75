"""Adds, generates, imports and lists triggers, which are example requests for a skill."""
