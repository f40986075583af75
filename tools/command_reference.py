"""Writes docs/commands.md from the command line's own help. With --check, only compares."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.main import get_command

from sks.cli.app import COMMANDS, app

TARGET = Path(__file__).resolve().parent.parent / "docs/commands.md"
INTRODUCTION = """\
# Command reference

Generated from `sks --help` by `make docs`.

Commands exit 0 on success, 1 on failure and 2 on a bad command line or config. `pick` and `run`
have [their own](picker.md) [codes](running.md). `sks --version` prints the version, and
`sks --install-completion` sets up shell completion, which covers skill names.
"""


def describe(name: str, command: Any) -> Iterator[str]:
    summary, _, example = inspect.cleandoc(command.help).partition("\n\nExample: ")
    yield f"### sks {name}\n\n{summary}\n"
    if example:
        yield f"```sh\n{example}\n```\n"
    rows = []
    for it in command.params:
        if it.param_type_name == "argument":
            label = it.metavar or it.name.upper()
        else:
            value = "" if it.is_flag else f" {it.metavar or it.opts[0].lstrip('-').upper()}"
            label = ", ".join(it.opts + it.secondary_opts) + value
        default = f" Default: {it.default}." if it.default not in (None, False, "") else ""
        rows.append(f"| `{label}` | {it.help or ''}{default} |")
    if rows:
        yield "\n".join(["| | |", "|---|---|", *rows, ""])
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from describe(f"{name} {inner}", subcommand)


def main() -> None:
    commands = get_command(app).commands
    parts = [INTRODUCTION]
    for group, names in (COMMANDS | {"MCP servers": ["servers"]}).items():
        parts.append(f"## {group}\n")
        parts += [part for name in names for part in describe(name, commands[name])]
    text = "\n".join(parts)
    if "--check" not in sys.argv:
        TARGET.write_text(text, encoding="utf-8")
    elif TARGET.read_text(encoding="utf-8") != text:
        sys.exit("docs/commands.md is out of date. Run `make docs`.")


main()
