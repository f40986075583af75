"""Chooses what runs a Python script: uv for PEP 723, the project's `.venv`, or the system's."""

import glob
import os
import re
import sys
import tomllib
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from typing import NamedTuple

from sks.base import programs
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import self_and_ancestors
from sks.base.platforms import IS_WINDOWS
from sks.formats.inline_metadata import find_script_block
from sks.run.script import Script, read_command_output

PLAIN_PYTHONS = ("python3", "python")
_IN_VENV = "Scripts/python.exe" if IS_WINDOWS else "bin/python"
_SITE_PACKAGES = "Lib/site-packages" if IS_WINDOWS else "lib/*/site-packages"
_IS_PYTHON_3 = "import sys; sys.exit(sys.version_info[0] < 3)"
_PRINT_PATH = "import sys; print('\\n'.join(sys.path))"


def build_python_command(script: Script, name: str) -> list[str]:
    """Return the argv that goes before the script's path. `name` is the Python it asks for."""
    needs = _read_requirements(script)
    if (needs.dependencies or needs.python) and programs.which("uv"):
        return ["uv", "run", *_build_uv_isolation_options(script, needs.python), "--script"]
    python = choose_python(script, name)
    if missing := _find_missing_packages(needs.packages(), script, python):
        message = Message(
            "{path} needs {missing}, which {python} lacks. Install uv "
            "(https://docs.astral.sh/uv/), which fetches what a script needs.",
            path=script.path,
            missing=", ".join(missing),
            python=python,
        )
        raise SksError(message, "not_runnable")
    return [python]


def choose_python(script: Script, name: str) -> str:
    """Return the Python of the script's project, or else the machine's."""
    venv = _find_venv(script)
    return os.path.normpath(os.path.join(venv, _IN_VENV)) if venv else _find_installed_python(name)


def _find_installed_python(name: str) -> str:
    """Return this Python if it is installed, or else another Python 3."""
    for candidate in dict.fromkeys([name, *PLAIN_PYTHONS, "py"]):
        found = programs.which(candidate)
        if found is None:
            continue
        # Windows has a stub in this folder that only opens the Microsoft Store.
        may_be_stub = "windowsapps" in found.lower()
        is_sure = candidate == name and not may_be_stub
        if is_sure or read_command_output([found, "-c", _IS_PYTHON_3]) is not None:
            return candidate
    return sys.executable


def _find_venv(script: Script) -> str | None:
    venvs = (os.path.join(folder, ".venv") for folder in script.project_folders())
    return next((venv for venv in venvs if programs.which(os.path.join(venv, _IN_VENV))), None)


def _build_uv_isolation_options(script: Script, versions: str) -> list[str]:
    """Return the options that stop uv from using the working folder's settings and `.venv`."""
    if script.project:
        return []
    options = ["--project", script.folder]
    markers = (".venv", "pyvenv.cfg")
    around = [
        os.path.join(folder, mark) for folder in self_and_ancestors(os.getcwd()) for mark in markers
    ]
    if any(map(os.path.exists, around)):
        options += ["--python", _find_python_for_uv(script, versions)]
    return options


def _find_python_for_uv(script: Script, versions: str) -> str:
    """Return a Python outside the working folder, matching `versions` if possible."""
    if versions.lstrip().startswith(("<", ">", "=", "~", "!")):
        search = ["uv", "python", "find", "--system", "--no-project", versions]
        found = read_command_output(search, script.folder)
        if found and os.path.isfile(found):
            return found
    return programs.which(_find_installed_python("python3")) or sys.executable


def _find_missing_packages(packages: list[str], script: Script, python: str) -> list[str]:
    """A project's Python is untrusted, so its packages are listed without running it."""
    if not packages:
        return []
    if venv := _find_venv(script):
        folders = glob.glob(os.path.join(glob.escape(venv), _SITE_PACKAGES))
    else:
        folders = (read_command_output([python, "-c", _PRINT_PATH]) or "").splitlines()
    folders = [script.folder, *filter(None, folders)]
    return [package for package in packages if not _is_installed(package, folders)]


def _is_installed(package: str, folders: list[str]) -> bool:
    if any(distributions(name=package, path=folders)):
        return True
    module = re.sub(r"[-.]", "_", package)
    return PathFinder.find_spec(module, folders) is not None


class Requirements(NamedTuple):
    dependencies: list[str]
    python: str
    """Its `requires-python`, if any."""

    def packages(self) -> list[str]:
        """Return the names of the dependencies that have no environment marker."""
        everywhere = [line.strip() for line in self.dependencies if ";" not in line]
        return [re.split(r"[^\w.-]", line)[0] for line in everywhere]


def _read_requirements(script: Script) -> Requirements:
    try:
        metadata = tomllib.loads(find_script_block(script.text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = Message(
            "The `# /// script` block of {path} is not valid TOML: {error}.",
            path=script.path,
            error=error,
        )
        raise SksError(message, "not_runnable") from None
    dependencies = metadata.get("dependencies", [])
    if not isinstance(dependencies, list):
        raise SksError(
            Message("The dependencies of {path} must be a list.", path=script.path), "not_runnable"
        )
    return Requirements(list(map(str, dependencies)), str(metadata.get("requires-python", "")))
