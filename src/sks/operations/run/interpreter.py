"""Picks the program that runs a script."""

import os
import re
import shlex
import shutil

from sks.base import textfile
from sks.base.errors import SksError
from sks.operations.run import python, typescript
from sks.operations.run.script import Script
from sks.skills import languages

_HEAD_BYTES = 64 * 1024
_SPLIT_OPTION = re.compile(r"(?:-S|--split-string[= ])\s*")


def command_for(path: str, text: str | None = None, project: str | None = None) -> list[str]:
    """Return the words that run a file: by its shebang, or else by its extension.

    `project` is the project that owns the file, if one does.
    """
    if text is None:
        with open(path, "rb") as file:
            text = textfile.decode(file.read(_HEAD_BYTES))
    words = _from_shebang(text) or _from_extension(path)
    if not words:
        message = f"{path} needs a shebang or a command_template to say what runs it."
        raise SksError(message, "not_runnable")
    program, *options = words
    return fitted([_installed(program), *options, path], Script(path, text, project))


def fitted(words: list[str], script: Script) -> list[str]:
    """Return the command with what the script needs in place of a plain `python` or `node`."""
    program, *rest = words
    starts_script = rest[:1] == [script.path]
    if program in python.PLAIN_NAMES:
        if starts_script:
            return python.runner(script, program) + rest
        return [python.program(script, program), *rest]
    is_typescript = languages.of_file(script.path) is languages.LANGUAGES["typescript"]
    if program == "node" and starts_script and is_typescript:
        return typescript.runner(script) + rest
    return words


def _from_shebang(text: str) -> list[str]:
    first_line = text.partition("\n")[0].strip()
    if not re.match(r"#!\s*[/\w]", first_line) or "\0" in first_line:
        return []
    program, *rest = first_line.removeprefix("#!").split(maxsplit=1)
    argument = "".join(rest)
    if os.path.basename(program) == "env" and argument:
        return _after_env(program, argument)
    return [program, *argument.split()]


def _after_env(env: str, argument: str) -> list[str]:
    """Return the command that `env` is given, with `env` itself only where it has work to do."""
    if split_option := _SPLIT_OPTION.match(argument):
        argument = argument[split_option.end() :]
    if re.search(r"[$\\]", argument):  # `env` has its own rules for variables and escapes
        return [env, "-S", argument]
    try:
        words = shlex.split(argument)
    except ValueError as error:
        raise SksError(f"The shebang can't be split into words: {error}.", "not_runnable") from None
    if words and (words[0].startswith("-") or "=" in words[0]):
        return [env, *words]
    return words


def _from_extension(path: str) -> list[str]:
    language = languages.of_file(path)
    return list(language.interpreter) if language else []


def _installed(program: str) -> str:
    """Return the program or, if this machine lacks it, the nearest thing to it."""
    if shutil.which(program):
        return program
    name = os.path.basename(program)
    if name.startswith("python") and not shutil.which(name):
        return "python3"
    return name
