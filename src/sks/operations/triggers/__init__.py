"""Writes, imports and lists triggers, which are example requests for a skill.

The operations are in `generate`, `transfer`, `listing` and `clear`.
"""
