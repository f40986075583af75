"""Edits agents' own settings files, in a way that can be undone."""
