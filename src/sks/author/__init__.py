"""Writes, tags, disables, links, removes and restores the user's skills."""
