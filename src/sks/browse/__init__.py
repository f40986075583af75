"""Reads skills for a front end: one skill, a filtered list, or an export."""
