"""How the real `git` is started, so that nothing that a repository holds can run."""

import os
import re

TIMEOUT_SECONDS = 600
COMMAND = (
    "git",
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "gc.auto=0"),
    *("-c", "maintenance.auto=false"),
)
_MAX_COMPLAINT = 400
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT.*)"
)


def environment() -> dict[str, str]:
    """Return this process's environment, less what would point git at another repository."""
    return {
        name: value
        for name, value in os.environ.items()
        if not _OF_ANOTHER_REPOSITORY.fullmatch(name)
    }


def complaint(stderr: str) -> str:
    """Return the start of what git said, on one line."""
    return " ".join(stderr.split())[:_MAX_COMPLAINT]


def write_info(repository: str, name: str, data: bytes) -> None:
    """Write a file in `.git/info` of a repository that was made without a template."""
    folder = os.path.join(repository, ".git", "info")
    os.mkdir(folder)
    with open(os.path.join(folder, name), "wb") as file:
        file.write(data)
