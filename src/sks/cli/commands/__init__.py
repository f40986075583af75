"""The commands as Typer knows them. Each parses, calls one operation, and prints its result.

A command that has a `Writing` parameter gets `--dry-run`, `--yes` and `--json` from `cli/app.py`.
"""
