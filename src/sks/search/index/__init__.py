"""The search index: how it is stored, kept fresh and queried. docs/internals.md has the design."""
