"""Writes docs/commands.md from the command line's own help. With --check, only compares."""

import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sks.cli.app import COMMANDS, root_command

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
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            label = parameter.metavar or parameter.name.upper()
        else:
            value = (
                ""
                if parameter.is_flag
                else f" {parameter.metavar or parameter.opts[0].lstrip('-').upper()}"
            )
            label = ", ".join(parameter.opts + parameter.secondary_opts) + value
        default = (
            f" Default: {parameter.default}." if parameter.default not in (None, False, "") else ""
        )
        rows.append(f"| `{label}` | {parameter.help or ''}{default} |")
    if rows:
        yield "\n".join(["| | |", "|---|---|", *rows, ""])
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from describe(f"{name} {inner}", subcommand)


def main() -> None:
    commands = root_command().commands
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
