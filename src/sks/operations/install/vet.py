"""What must be true of a skill from elsewhere before it is copied or shown."""

import os
import re
from collections.abc import Iterator

from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.operations.check import risk
from sks.operations.install.discover import Offer
from sks.skills.problem import Problem

MAX_BYTES = 256 << 20
MAX_FILES = 20_000
_ENV_FILE = re.compile(r"\.env(\.(?!example|sample|template).*)?")
_LEFT_BEHIND = re.compile(rf"\.git|__pycache__|\.venv|node_modules|{_ENV_FILE.pattern}")


def entries(offer: Offer) -> Iterator[str]:
    """The files and links that would be copied."""
    if not offer.is_folder:
        yield offer.path
    for folder, subfolders, names in os.walk(offer.unit):
        subfolders[:] = sorted(name for name in subfolders if not _LEFT_BEHIND.fullmatch(name))
        for name in subfolders + sorted(it for it in names if not _LEFT_BEHIND.fullmatch(it)):
            path = os.path.join(folder, name)
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            if not is_folder and path not in offer.ignored:
                yield path


def left_behind(offer: Offer) -> list[str]:
    """The ignored files and the `.env` files, by their paths from the skill's folder."""
    paths = set(offer.ignored)
    for folder, subfolders, names in os.walk(offer.unit):
        paths.update(os.path.join(folder, name) for name in filter(_ENV_FILE.fullmatch, names))
        subfolders[:] = [name for name in subfolders if not _LEFT_BEHIND.fullmatch(name)]
    return sorted(os.path.relpath(path, offer.unit).replace(os.sep, "/") for path in paths)


def require_safe(offer: Offer) -> None:
    total = 0
    for number, path in enumerate(entries(offer), 1):
        shown = os.path.relpath(path, offer.unit)
        if os.path.islink(path):
            # Both as it resolves here, and as it would after the folder has moved.
            written = os.path.normpath(os.path.join(os.path.dirname(shown), os.readlink(path)))
            leaves = os.path.isabs(written) or written.split(os.sep)[0] == ".."
            if leaves or not is_inside(os.path.realpath(path), offer.unit):
                raise SksError(f"{offer.name}: the link {shown} leaves the skill.", "unsafe")
        elif not os.path.isfile(path):
            raise SksError(f"{offer.name}: {shown} is not a regular file.", "unsafe")
        total += os.lstat(path).st_size
        if number > MAX_FILES or total > MAX_BYTES:
            raise SksError(
                f"{offer.name} is over {MAX_FILES:,} files or {MAX_BYTES >> 20} MB.", "file"
            )


def risks(offer: Offer) -> list[Problem]:
    """Findings in every file, hidden ones too. No setting switches these off."""
    top = os.path.dirname(offer.path)
    return [
        finding
        for path in entries(offer)
        if not os.path.islink(path)
        for finding in risk.in_file(path, f"{offer.name}/{os.path.relpath(path, top)}")
    ]
