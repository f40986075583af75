"""The Typer commands. Each parses its arguments, calls one operation, and prints the result.

A command with a `flags: WriteFlags` parameter gets `--dry-run`, `--yes` and `--json`.
"""
