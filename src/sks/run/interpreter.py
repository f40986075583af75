"""Chooses the installed program that runs a script."""

import os
import re
import shlex

from sks.base import programs, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import resolves_inside
from sks.run.python_runtime import PLAIN_PYTHONS, build_python_command, choose_python
from sks.run.script import Script
from sks.run.typescript_runtime import build_typescript_command
from sks.skills import languages
from sks.skills.skill import Skill

_HEAD_BYTES = 64 * 1024
_SPLIT_OPTION = re.compile(r"(?:-S|--split-string[= ])\s*")


def find_owning_project(skill: Skill, project: str) -> str | None:
    """Return the project if the skill is really inside it, and not a symlink to elsewhere."""
    is_own = skill.scope == "project" and resolves_inside(skill.path, project)
    return project if is_own else None


def build_interpreter_command(
    path: str, text: str | None = None, project: str | None = None
) -> list[str]:
    """Return the argv that runs a file, by its shebang or else its extension.

    `project` is the project that owns the file, if any.
    """
    if text is None:
        with open(path, "rb") as file:
            text = textfile.decode(file.read(_HEAD_BYTES))
    argv = _find_interpreter_by_shebang(text) or _find_interpreter_by_extension(path)
    if not argv:
        message = Message(
            "Can't tell how to run {path}. Add a shebang or a command_template.", path=path
        )
        raise SksError(message, "not_runnable")
    program, *options = argv
    return resolve_runtime(
        [_find_program_or_fallback(program), *options, path],
        Script(path, text, project),
    )


def resolve_runtime(argv: list[str], script: Script) -> list[str]:
    """Replace a plain `python` or `node` with what the script needs, such as `uv run`."""
    program, *rest = argv
    starts_script = rest[:1] == [script.path]
    if program in PLAIN_PYTHONS:
        if starts_script:
            return build_python_command(script, program) + rest
        return [choose_python(script, program), *rest]
    is_typescript = languages.from_extension(script.path) is languages.LANGUAGES["typescript"]
    if program == "node" and starts_script and is_typescript:
        return build_typescript_command(script) + rest
    return programs.find_interpreter(program) + rest


def _find_interpreter_by_shebang(text: str) -> list[str]:
    first_line = text.partition("\n")[0].strip()
    if not re.match(r"#!\s*[/\w]", first_line) or "\0" in first_line:
        return []
    program, *rest = first_line.removeprefix("#!").split(maxsplit=1)
    argument = "".join(rest)
    if os.path.basename(program) == "env" and argument:
        return _parse_env_shebang(program, argument)
    return [program, *argument.split()]


def _parse_env_shebang(env: str, argument: str) -> list[str]:
    """Return the command after `env`. Keep `env` itself only if it has options or variables."""
    if split_option := _SPLIT_OPTION.match(argument):
        argument = argument[split_option.end() :]
    if re.search(r"[$\\]", argument):  # `env` has its own rules for variables and escapes
        return [env, "-S", argument]
    try:
        argv = shlex.split(argument)
    except ValueError as error:
        raise SksError(
            Message("The shebang can't be split into words: {error}.", error=error), "not_runnable"
        ) from None
    if argv and (argv[0].startswith("-") or "=" in argv[0]):
        return [env, *argv]
    return argv


def _find_interpreter_by_extension(path: str) -> list[str]:
    language = languages.from_extension(path)
    return list(language.interpreter) if language else []


def _find_program_or_fallback(program: str) -> str:
    """For a missing `/usr/bin/python3.9`, try `python3.9` on `PATH`, and then `python3`."""
    if programs.which(program):
        return program
    name = os.path.basename(program)
    if name.startswith("python") and not programs.which(name):
        return "python3"
    return name
