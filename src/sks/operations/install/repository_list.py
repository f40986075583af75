"""Reads a list of repositories to import: `repositories: [{name, url, enabled}]`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import UsageError
from sks.base.prose import did_you_mean
from sks.formats import yamltext
from sks.formats.booleans import parse_boolean


class Repository(NamedTuple):
    name: str
    url: str
    enabled: bool


def load(path: str, only: Sequence[str]) -> list[Repository]:
    """Return the file's enabled repositories or, with `only`, those with these names."""
    repositories = [_repository(item, path, number) for number, item in enumerate(_items(path), 1)]
    if not only:
        return [repository for repository in repositories if repository.enabled]
    names = [repository.name for repository in repositories]
    for name in only:
        if name not in names:
            raise UsageError(f"{path} has no repository {name!r}.{did_you_mean(name, names)}")
    return [repository for repository in repositories if repository.name in only]


def _items(path: str) -> list[object]:
    """Return the items of the file's list. JSON is read as the YAML that it is."""
    try:
        raw = yamltext.load(textfile.read(path))
    except yamltext.YamlError as error:
        message = f"{path}:{error.line}: not valid YAML or JSON: {error}."
        raise UsageError(message, "invalid_config") from None
    items = _lowered(raw).get("repositories") if isinstance(raw, dict) else raw
    if not isinstance(items, list):
        message = f"{path}: expected `repositories:` and a list of {{name, url, enabled}}."
        raise UsageError(message, "invalid_config")
    return items


def _repository(item: object, path: str, number: int) -> Repository:
    """Read one item, which is a map or just a URL."""
    values = _lowered(item) if isinstance(item, dict) else {"url": item}
    url = values.get("url")
    enabled = parse_boolean(values.get("enabled", "true"))
    if not url or not isinstance(url, str) or enabled is None:
        message = f"{path}: entry {number} needs a url, and true or false for enabled."
        raise UsageError(message, "invalid_config")
    return Repository(str(values.get("name") or _last_part(url)), url, enabled)


def _last_part(url: str) -> str:
    without_query, _, _ = url.partition("?")
    return re.split("[/@]", without_query.rstrip("/"))[-1]


def _lowered(values: dict[str, object]) -> dict[str, object]:
    return {key.lower(): value for key, value in values.items()}
