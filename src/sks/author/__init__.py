"""Creates, edits, annotates, tags, disables, links, removes and restores skills."""
