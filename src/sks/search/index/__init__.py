"""Builds, stores and opens the search index. docs/internals.md describes the design."""
