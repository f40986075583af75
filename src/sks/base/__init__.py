"""Knows nothing of skills: errors, places, the cache, and safe reads and writes."""
