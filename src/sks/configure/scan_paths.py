"""Appends to `scan_paths` in the global config file, preserving the rest of its text."""

from contextlib import suppress

import yaml

from sks.base import app_paths
from sks.base.errors import SksError
from sks.base.message import Message
from sks.changes.plan import Plan
from sks.formats.exact_text import EditableText
from sks.skills.header.writer import format_scalar

_SCAN_PATHS = "scan_paths"


def add_scan_paths(plan: Plan, paths: list[str]) -> None:
    file = app_paths.global_config_file()
    paths = list(map(app_paths.to_portable_path, paths))
    source = EditableText(plan.read(file) or b"", file)
    with suppress(yaml.YAMLError):
        edited = _append_items(
            source.text, [format_scalar(path) for path in paths], source.line_ending()
        )
        old = yaml.safe_load(source.text) or {}
        listed = old.get(_SCAN_PATHS) or []
        expected = [*listed, *paths] if isinstance(listed, list) else [listed, *paths]
        if yaml.safe_load(edited) == old | {_SCAN_PATHS: expected}:
            source.lines = [edited]
            plan.write(file, source.to_bytes())
            return
    raise SksError(
        Message(
            "Can't edit {file} safely. Add {path} to its scan_paths yourself.",
            file=file,
            path=paths[0],
        ),
        "write_failed",
    )


def _append_items(text: str, items: list[str], newline: str) -> str:
    top = yaml.compose(text, yaml.SafeLoader)
    pairs = top.value if isinstance(top, yaml.MappingNode) else []
    node = next((value for key, value in pairs if key.value == _SCAN_PATHS), None)
    if node is None:
        above = text if not text or text.endswith("\n") else text + newline
        return above + newline.join([f"{_SCAN_PATHS}:", *(f"  - {item}" for item in items), ""])
    start, stop = node.start_mark.index, node.end_mark.index
    if isinstance(node, yaml.ScalarNode):
        kept = [] if node.tag.endswith(":null") else [format_scalar(node.value)]
        return f"{text[:start].rstrip(' ')} [{', '.join(kept + items)}]{text[stop:]}"
    if not node.value:
        return f"{text[:start]}[{', '.join(items)}]{text[stop:]}"
    position = node.value[-1].end_mark.index
    if node.flow_style:
        added = "".join(f", {item}" for item in items)
    else:
        position += len(text[position:].partition(newline)[0])
        added = "".join(f"{newline}{' ' * node.start_mark.column}- {item}" for item in items)
    return text[:position] + added + text[position:]
