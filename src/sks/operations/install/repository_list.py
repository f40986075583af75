"""Reads a list of repositories to import: `repositories: [{name, url, enabled}]`."""

import re
from typing import NamedTuple

from sks.base import textfile
from sks.base.errors import UsageError
from sks.base.prose import did_you_mean
from sks.formats import yamltext
from sks.formats.booleans import parse_boolean


class Repository(NamedTuple):
    name: str
    url: str


def load(path: str, only: list[str]) -> list[Repository]:
    """The enabled ones or, with `only`, those named. JSON is read as the YAML that it is."""
    try:
        raw = yamltext.load(textfile.read(path))
    except yamltext.YamlError as error:
        raise UsageError(f"{path}:{error.line}: not valid YAML or JSON: {error}.") from None
    items = _lowered(raw).get("repositories") if isinstance(raw, dict) else raw
    if not isinstance(items, list):
        raise UsageError(f"{path}: expected `repositories:` and a list of {{name, url, enabled}}.")
    found = []
    for number, item in enumerate(items, 1):
        values = _lowered(item) if isinstance(item, dict) else {"url": item}
        url, enabled = values.get("url"), parse_boolean(values.get("enabled", "true"))
        if not url or not isinstance(url, str) or enabled is None:
            raise UsageError(f"{path}: entry {number} needs a url, and true or false for enabled.")
        name = str(values.get("name") or re.split("[/@]", url.partition("?")[0].rstrip("/"))[-1])
        found.append((Repository(name, url), enabled))
    names = [repository.name for repository, _ in found]
    if unknown := [name for name in only if name not in names]:
        near = did_you_mean(unknown[0], names)
        raise UsageError(f"{path} has no repository {unknown[0]!r}.{near}")
    return [it for it, enabled in found if (it.name in only if only else enabled)]


def _lowered(values: dict[str, object]) -> dict[str, object]:
    return {key.lower(): value for key, value in values.items()}
