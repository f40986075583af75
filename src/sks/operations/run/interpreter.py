"""Picks the program that runs a script."""

import os
import re
import shutil
import sys

from sks.base import textfile
from sks.base.errors import SksError
from sks.skills import languages


def command_for(path: str, text: str | None = None) -> list[str]:
    """Return the words that run a file: by its shebang, or else by its extension."""
    if text is None:
        with open(path, "rb") as file:
            text = textfile.decode(file.read(1024))
    words = _from_shebang(text) or _from_extension(path)
    if not words:
        message = f"{path} needs a shebang or a command_template to say what runs it."
        raise SksError(message, "not_runnable")
    program, *options = words
    return [_installed(program), *options, path]


def _from_shebang(text: str) -> list[str]:
    first_line = text.partition("\n")[0].strip()
    if not re.match(r"#!\s*[/\w]", first_line):
        return []
    program, *options = first_line.removeprefix("#!").split()
    if os.path.basename(program) == "env" and len(options) == 1:
        return options
    return [program, *options]


def _from_extension(path: str) -> list[str]:
    language = languages.of_file(path)
    return list(language.interpreter) if language else []


def _installed(program: str) -> str:
    """Return the program or, if this machine lacks it, the nearest thing to it."""
    if shutil.which(program):
        return program
    name = os.path.basename(program)
    if name.startswith("python") and not shutil.which(name):
        return sys.executable
    return name
