"""Parses a file that lists sources: `repositories: [{name, url, enabled}]`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.text import did_you_mean
from sks.formats import yamltext
from sks.formats.yamltext import parse_boolean


class Repository(NamedTuple):
    name: str
    url: str
    enabled: bool


def load_repositories(path: str, only: Sequence[str]) -> list[Repository]:
    """Return the enabled repositories, or those named in `only`."""
    repositories = [
        _parse_repository(item, path, number) for number, item in enumerate(_read_items(path), 1)
    ]
    if not only:
        return [repository for repository in repositories if repository.enabled]
    names = [repository.name for repository in repositories]
    for name in only:
        if name not in names:
            raise UsageError(
                Message(
                    "{path} has no repository {name!r}.{hint}",
                    path=path,
                    name=name,
                    hint=did_you_mean(name, names),
                )
            )
    return [repository for repository in repositories if repository.name in only]


def _read_items(path: str) -> list[object]:
    """JSON is parsed as YAML, of which it is a subset."""
    try:
        raw = yamltext.load(textfile.read(path))
    except yamltext.YamlError as error:
        message = Message(
            "{path}:{line}: not valid YAML or JSON: {error}.",
            path=path,
            line=error.line,
            error=error,
        )
        raise UsageError(message, "invalid_config") from None
    items = _lowercase_keys(raw).get("repositories") if isinstance(raw, dict) else raw
    if not isinstance(items, list):
        message = Message(
            "{path}: expected `repositories:` and a list of {{name, url, enabled}}.", path=path
        )
        raise UsageError(message, "invalid_config")
    return items


def _parse_repository(item: object, path: str, number: int) -> Repository:
    """Parse one item, which is a map or just a URL."""
    values = _lowercase_keys(item) if isinstance(item, dict) else {"url": item}
    url = values.get("url")
    enabled = parse_boolean(values.get("enabled", "true"))
    if not url or not isinstance(url, str) or enabled is None:
        message = Message(
            "{path}: entry {number} needs a url, and true or false for enabled.",
            path=path,
            number=number,
        )
        raise UsageError(message, "invalid_config")
    return Repository(str(values.get("name") or _get_last_url_segment(url)), url, enabled)


def _get_last_url_segment(url: str) -> str:
    without_query, _, _ = url.partition("?")
    return re.split("[/@]", without_query.rstrip("/"))[-1]


def _lowercase_keys(values: dict[str, object]) -> dict[str, object]:
    return {key.lower(): value for key, value in values.items()}
