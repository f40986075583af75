"""Writes, tags, links, removes and restores the user's own skills."""
