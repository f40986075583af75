"""What must be true of a skill from elsewhere before it is copied or shown."""

import os
import re
from collections.abc import Iterator

from sks.base.errors import SksError
from sks.base.paths import leads_into, link_text, relative
from sks.operations.check import risk
from sks.skills.problem import Problem
from sks.skills.source.offer import Offer

MAX_BYTES = 256 << 20
MAX_FILES = 20_000
_ENV_FILE = re.compile(r"\.env(\.(?!example|sample|template).*)?")
_TOOLS_OWN = re.compile(r"\.git|__pycache__|\.venv|node_modules")


def files_to_copy(offer: Offer) -> Iterator[str]:
    """Yield the files and links that would be copied, by their paths in the skill's folder."""
    yield from (path for path in _own_files(offer) if path not in offer.linked)
    yield from (path for path in sorted(offer.linked) if not os.path.isdir(path))


def stays_link(offer: Offer, path: str) -> bool:
    """Tell whether the path is installed as a link, and not as a copy of what it leads to."""
    return os.path.islink(path) and path not in offer.linked


def is_env_file(name: str) -> bool:
    return bool(_ENV_FILE.fullmatch(name))


def is_tools_own(name: str) -> bool:
    """Tell whether this names a folder that git, Python or npm keeps, which is never copied."""
    return bool(_TOOLS_OWN.fullmatch(name))


def _own_files(offer: Offer) -> Iterator[str]:
    if not offer.is_folder:
        yield offer.path
    for folder, subfolders, names in os.walk(offer.unit):
        subfolders[:] = _copied_names(subfolders)
        for name in subfolders + _copied_names(names):
            path = os.path.join(folder, name)
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            if not is_folder and path not in offer.ignored:
                yield path


def left_behind(offer: Offer) -> list[str]:
    """Return the ignored and `.env` files and the unusable links, by their paths in the skill."""
    paths = set(offer.ignored)
    for folder, subfolders, names in os.walk(offer.unit):
        paths.update(os.path.join(folder, name) for name in filter(_ENV_FILE.fullmatch, names))
        subfolders[:] = _copied_names(subfolders)
    return sorted(relative(path, offer.unit) for path in paths)


def require_safe(offer: Offer) -> None:
    """Raise if the skill is too large, or holds a special file or a link that leaves it."""
    total = 0
    for number, path in enumerate(files_to_copy(offer), 1):
        shown = relative(path, offer.unit)
        is_link = stays_link(offer, path)
        if is_link:
            if leaves(path, offer.unit):
                raise SksError(f"{offer.name}: the link {shown} leaves the skill.", "unsafe")
        elif not os.path.isfile(path):
            raise SksError(f"{offer.name}: {shown} is not a regular file.", "unsafe")
        total += os.stat(path, follow_symlinks=not is_link).st_size
        if number > MAX_FILES or total > MAX_BYTES:
            message = f"{offer.name} is over {MAX_FILES:,} files or {MAX_BYTES >> 20} MB."
            raise SksError(message, "file")


def risks(offer: Offer) -> list[Problem]:
    """Return the risk findings in every file, hidden ones too. No setting switches these off."""
    folder = os.path.dirname(offer.path)
    findings: list[Problem] = []
    for path in files_to_copy(offer):
        if not stays_link(offer, path):
            findings += risk.in_file(path, f"{offer.name}/{relative(path, folder)}")
    return findings


def _copied_names(names: list[str]) -> list[str]:
    return sorted(name for name in names if not is_tools_own(name) and not is_env_file(name))


def leaves(link: str, folder: str) -> bool:
    """Tell whether a link leads out of the folder, as it is here or once the folder has moved."""
    parent = os.path.dirname(relative(link, folder))
    as_written = os.path.normpath(os.path.join(parent, link_text(link)))
    if os.path.isabs(as_written) or as_written.split(os.sep)[0] == "..":
        return True
    return not leads_into(link, folder)
