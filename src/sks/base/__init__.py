"""Helpers that know nothing of skills: errors, messages, paths, files, git and the cache."""
