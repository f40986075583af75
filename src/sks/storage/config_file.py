"""Adds to the `scan_paths` of the user's config file, and changes nothing else in it."""

from contextlib import suppress

import yaml

from sks.base import places
from sks.base.errors import SksError
from sks.formats.exact_text import ExactText
from sks.skills.header.writer import scalar
from sks.storage.plan import Plan

_SCAN_PATHS = "scan_paths"


def add_scan_paths(plan: Plan, paths: list[str]) -> None:
    """Have these absolute paths scanned."""
    file = places.global_config()
    source = ExactText(plan.read(file) or b"", file)
    with suppress(yaml.YAMLError):
        edited = _with_items(source.text, [scalar(path) for path in paths], source.line_end())
        old = yaml.safe_load(source.text) or {}
        listed = old.get(_SCAN_PATHS) or []
        expected = [*listed, *paths] if isinstance(listed, list) else [listed, *paths]
        if yaml.safe_load(edited) == old | {_SCAN_PATHS: expected}:
            source.lines = [edited]
            plan.write(file, source.encoded())
            return
    raise SksError(
        f"Can't change {file} without harm. Add {paths[0]} to {_SCAN_PATHS}.", "write_failed"
    )


def _with_items(text: str, items: list[str], end: str) -> str:
    top = yaml.compose(text, yaml.SafeLoader)
    pairs = top.value if isinstance(top, yaml.MappingNode) else []
    node = next((value for key, value in pairs if key.value == _SCAN_PATHS), None)
    if node is None:
        above = text if not text or text.endswith("\n") else text + end
        return above + end.join([f"{_SCAN_PATHS}:", *(f"  - {item}" for item in items), ""])
    start, stop = node.start_mark.index, node.end_mark.index
    if isinstance(node, yaml.ScalarNode):
        kept = [] if node.tag.endswith(":null") else [scalar(node.value)]
        return f"{text[:start].rstrip(' ')} [{', '.join(kept + items)}]{text[stop:]}"
    if not node.value:
        return f"{text[:start]}[{', '.join(items)}]{text[stop:]}"
    position = node.value[-1].end_mark.index
    if node.flow_style:
        added = "".join(f", {item}" for item in items)
    else:
        position += len(text[position:].partition(end)[0])
        added = "".join(f"{end}{' ' * node.start_mark.column}- {item}" for item in items)
    return text[:position] + added + text[position:]
