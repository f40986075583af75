"""Picks what runs a Python script: uv, the project's `.venv`, or the machine's Python."""

import glob
import os
import re
import shutil
import sys
from importlib.machinery import PathFinder
from importlib.metadata import distributions

from sks.base.errors import SksError
from sks.base.paths import lineage
from sks.operations.run import inline_metadata, programs
from sks.operations.run.script import Script

PLAIN_NAMES = ("python3", "python")
_IN_VENV = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
_SITE_PACKAGES = "Lib/site-packages" if sys.platform == "win32" else "lib/*/site-packages"
_IS_PYTHON_3 = "import sys; sys.exit(sys.version_info[0] < 3)"
_PRINT_PATH = "import sys; print('\\n'.join(sys.path))"


def runner(script: Script, name: str) -> list[str]:
    """Return the words that go before the script's path. `name` is the Python that it asks for."""
    needs = inline_metadata.needs(script)
    if (needs.dependencies or needs.python) and (uv := programs.find("uv")):
        return [uv, "run", *_away_from_clone(uv, script, needs.python), "--script"]
    python = program(script, name)
    if missing := _missing(needs.packages(), script, python):
        message = (
            f"{script.path} needs {', '.join(missing)}, which {python} lacks. "
            "Install uv (https://docs.astral.sh/uv/), which fetches what a script needs."
        )
        raise SksError(message, "not_runnable")
    return [python]


def program(script: Script, name: str) -> str:
    """Return the Python of the script's project, or else the machine's."""
    venv = _venv(script)
    return os.path.normpath(os.path.join(venv, _IN_VENV)) if venv else installed(name)


def installed(name: str) -> str:
    """Return the Python of this name or, if the machine lacks it, one that it has."""
    for candidate in dict.fromkeys([name, *PLAIN_NAMES, "py"]):
        found = programs.find(candidate)
        if found is None:
            continue
        # Windows has a stub in this folder, which only advertises its Store.
        may_be_stub = "windowsapps" in (shutil.which(found) or "").lower()
        if candidate == name and not may_be_stub:
            return found
        if programs.answer([found, "-c", _IS_PYTHON_3]) is not None:
            return found
    return sys.executable


def _venv(script: Script) -> str | None:
    venvs = (os.path.join(folder, ".venv") for folder in script.project_folders())
    return next((venv for venv in venvs if shutil.which(os.path.join(venv, _IN_VENV))), None)


def _away_from_clone(uv: str, script: Script, versions: str) -> list[str]:
    """Return the options that keep uv from the working folder's settings and its `.venv`."""
    if script.project:
        return []
    options = ["--project", script.folder]
    marks = (".venv", "pyvenv.cfg")
    around = [os.path.join(folder, mark) for folder in lineage(os.getcwd()) for mark in marks]
    if any(map(os.path.exists, around)):
        options += ["--python", _python_for_uv(uv, script, versions)]
    return options


def _python_for_uv(uv: str, script: Script, versions: str) -> str:
    """Return the path of a Python that is outside the working folder, and fits if any does."""
    if versions.lstrip().startswith(("<", ">", "=", "~", "!")):
        search = [uv, "python", "find", "--system", "--no-project", versions]
        found = programs.answer(search, script.folder)
        if found and os.path.isfile(found):
            return found
    return shutil.which(installed("python3")) or sys.executable


def _missing(packages: list[str], script: Script, python: str) -> list[str]:
    """Return the packages that the Python lacks. A project's Python is not started to ask it."""
    if not packages:
        return []
    if venv := _venv(script):
        folders = glob.glob(os.path.join(glob.escape(venv), _SITE_PACKAGES))
    else:
        folders = (programs.answer([python, "-c", _PRINT_PATH]) or "").splitlines()
    folders = [script.folder, *filter(None, folders)]
    return [package for package in packages if not _is_installed(package, folders)]


def _is_installed(package: str, folders: list[str]) -> bool:
    if any(distributions(name=package, path=folders)):
        return True
    module = re.sub(r"[-.]", "_", package)
    return PathFinder.find_spec(module, folders) is not None
