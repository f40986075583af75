"""Reads the library: one skill, the tree of categories, the tags, and the status."""
