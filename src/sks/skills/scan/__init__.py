"""Walks the roots and reads the files that it finds."""
