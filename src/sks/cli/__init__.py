"""The command line. `app` has every command, and `fast_parser` runs common ones without Typer."""
