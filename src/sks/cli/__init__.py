"""The command line. `app` has every command; `lean` runs the plain ones without Typer."""
