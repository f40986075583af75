"""Walks the scan roots, and reads the files that it finds."""
