"""The commands as Typer knows them. Each parses, calls one operation, and prints its result."""
