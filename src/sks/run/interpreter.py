"""Picks the program that runs a script, from among those that are installed."""

import glob
import os
import re
import shlex
import subprocess
import sys
import tomllib
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from importlib.resources import files
from typing import NamedTuple

from sks.base import programs, textfile
from sks.base.errors import SksError
from sks.base.paths import is_inside, leads_into, lineage
from sks.formats.inline_metadata import script_block
from sks.skills import languages
from sks.skills.skill import Skill

_HEAD_BYTES = 64 * 1024
_SPLIT_OPTION = re.compile(r"(?:-S|--split-string[= ])\s*")

_PLAIN_PYTHONS = ("python3", "python")
_IN_VENV = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_SITE_PACKAGES = "Lib/site-packages" if sys.platform == "win32" else "lib/*/site-packages"
_IS_PYTHON_3 = "import sys; sys.exit(sys.version_info[0] < 3)"
_PRINT_PATH = "import sys; print('\\n'.join(sys.path))"

_NODE_WITH_FLAG = (22, 6)
_NODE_WITHOUT_FLAG = (23, 6)

_ANSWER_SECONDS = 20


class Script(NamedTuple):
    path: str
    text: str
    project: str | None
    """The current project, if the script is its own. Only then may it supply what runs it."""

    @property
    def folder(self) -> str:
        return os.path.dirname(os.path.realpath(self.path))

    def project_folders(self) -> list[str]:
        """Return the folders from the script's up to its project's. Other scripts have none."""
        if self.project is None:
            return []
        return [folder for folder in lineage(self.folder) if is_inside(folder, self.project)]


def owning_project(skill: Skill, project: str) -> str | None:
    """Return the project if the skill is its own, and no link to a file elsewhere."""
    is_own = skill.scope == "project" and leads_into(skill.path, project)
    return project if is_own else None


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
    if program in _PLAIN_PYTHONS:
        if starts_script:
            return _python_runner(script, program) + rest
        return [_python_for(script, program), *rest]
    is_typescript = languages.of_file(script.path) is languages.LANGUAGES["typescript"]
    if program == "node" and starts_script and is_typescript:
        return _typescript_runner(script) + rest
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
    if programs.find(program):
        return program
    name = os.path.basename(program)
    if name.startswith("python") and not programs.find(name):
        return "python3"
    return name


# Picks what runs a Python script: uv, the project's `.venv`, or the machine's Python.


def _python_runner(script: Script, name: str) -> list[str]:
    """Return the words that go before the script's path. `name` is the Python that it asks for."""
    needs = _needs_of(script)
    if (needs.dependencies or needs.python) and programs.find("uv"):
        return ["uv", "run", *_away_from_clone(script, needs.python), "--script"]
    python = _python_for(script, name)
    if missing := _missing(needs.packages(), script, python):
        message = (
            f"{script.path} needs {', '.join(missing)}, which {python} lacks. "
            "Install uv (https://docs.astral.sh/uv/), which fetches what a script needs."
        )
        raise SksError(message, "not_runnable")
    return [python]


def _python_for(script: Script, name: str) -> str:
    """Return the Python of the script's project, or else the machine's."""
    venv = _venv(script)
    return os.path.normpath(os.path.join(venv, _IN_VENV)) if venv else _installed_python(name)


def _installed_python(name: str) -> str:
    """Return the Python of this name or, if the machine lacks it, one that it has."""
    for candidate in dict.fromkeys([name, *_PLAIN_PYTHONS, "py"]):
        found = programs.find(candidate)
        if found is None:
            continue
        # Windows has a stub in this folder, which only advertises its Store.
        may_be_stub = "windowsapps" in found.lower()
        is_sure = candidate == name and not may_be_stub
        if is_sure or _output_of([found, "-c", _IS_PYTHON_3]) is not None:
            return candidate
    return sys.executable


def _venv(script: Script) -> str | None:
    venvs = (os.path.join(folder, ".venv") for folder in script.project_folders())
    return next((venv for venv in venvs if programs.find(os.path.join(venv, _IN_VENV))), None)


def _away_from_clone(script: Script, versions: str) -> list[str]:
    """Return the options that keep uv from the working folder's settings and its `.venv`."""
    if script.project:
        return []
    options = ["--project", script.folder]
    marks = (".venv", "pyvenv.cfg")
    around = [os.path.join(folder, mark) for folder in lineage(os.getcwd()) for mark in marks]
    if any(map(os.path.exists, around)):
        options += ["--python", _python_for_uv(script, versions)]
    return options


def _python_for_uv(script: Script, versions: str) -> str:
    """Return the path of a Python that is outside the working folder, and fits if any does."""
    if versions.lstrip().startswith(("<", ">", "=", "~", "!")):
        search = ["uv", "python", "find", "--system", "--no-project", versions]
        found = _output_of(search, script.folder)
        if found and os.path.isfile(found):
            return found
    return programs.find(_installed_python("python3")) or sys.executable


def _missing(packages: list[str], script: Script, python: str) -> list[str]:
    """Return the packages that the Python lacks. A project's Python is not started to ask it."""
    if not packages:
        return []
    if venv := _venv(script):
        folders = glob.glob(os.path.join(glob.escape(venv), _SITE_PACKAGES))
    else:
        folders = (_output_of([python, "-c", _PRINT_PATH]) or "").splitlines()
    folders = [script.folder, *filter(None, folders)]
    return [package for package in packages if not _is_installed(package, folders)]


def _is_installed(package: str, folders: list[str]) -> bool:
    if any(distributions(name=package, path=folders)):
        return True
    module = re.sub(r"[-.]", "_", package)
    return PathFinder.find_spec(module, folders) is not None


# Reads what a Python script needs from its `# /// script` block (PEP 723).


class Needs(NamedTuple):
    dependencies: list[str]
    python: str
    """The versions of Python that it accepts, if it says."""

    def packages(self) -> list[str]:
        """Return the names of the dependencies that no marker limits to some machines."""
        everywhere = [line.strip() for line in self.dependencies if ";" not in line]
        return [re.split(r"[^\w.-]", line)[0] for line in everywhere]


def _needs_of(script: Script) -> Needs:
    try:
        metadata = tomllib.loads(script_block(script.text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = f"The `# /// script` block of {script.path} is not valid TOML: {error}."
        raise SksError(message, "not_runnable") from None
    dependencies = metadata.get("dependencies", [])
    if not isinstance(dependencies, list):
        raise SksError(f"The dependencies of {script.path} must be a list.", "not_runnable")
    return Needs(list(map(str, dependencies)), str(metadata.get("requires-python", "")))


# Picks an installed runtime that can read TypeScript. None is ever downloaded.


def _typescript_runner(script: Script) -> list[str]:
    """Return the words that go before the script's path. Node is last, as it reads no `enum`."""
    for folder in script.project_folders():
        if tsx := programs.find(os.path.join(folder, "node_modules", ".bin", "tsx")):
            return [tsx]
    if programs.find("tsx"):
        return ["tsx"] if script.project else ["tsx", "--tsconfig", _own_tsconfig(script)]
    if programs.find("bun"):
        # Bun would read the working folder's `.env`, and its settings, which can name code to load.
        without_settings = [f"--config={os.devnull}", f"--env-file={os.devnull}"]
        return ["bun"] if script.project else ["bun", *without_settings]
    if programs.find("deno"):
        return ["deno", "run", "--allow-all"]
    version = tuple(map(int, re.findall(r"\d+", _output_of(["node", "--version"]) or "")[:2]))
    if version >= _NODE_WITH_FLAG:
        return ["node"] if version >= _NODE_WITHOUT_FLAG else ["node", "--experimental-strip-types"]
    message = f"{script.path} is TypeScript. Install tsx, bun, deno, or Node.js 22.6 or later."
    raise SksError(message, "not_runnable")


def _own_tsconfig(script: Script) -> str:
    """tsx would read the working folder's settings, which can redirect imports."""
    own = (os.path.join(folder, "tsconfig.json") for folder in lineage(script.folder))
    return next(filter(os.path.isfile, own), str(files("sks") / "data" / "empty_tsconfig.json"))


def _output_of(words: list[str], folder: str | None = None) -> str | None:
    """Return what a command prints, or None if it fails."""
    try:
        done = programs.run(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).strip()
