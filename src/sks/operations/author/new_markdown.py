"""Composes the `SKILL.md` of a new skill, from nothing or from an imported Markdown file."""

import os
import re
import unicodedata

from sks.base import textfile
from sks.base.errors import UsageError
from sks.formats import markdown
from sks.formats.exact_text import ExactText
from sks.operations.author.draft import Draft, MainFile, checked_description
from sks.operations.check.rules import MAX_DESCRIPTION, MAX_NAME, NAME_PATTERN
from sks.skills import header
from sks.skills.bundle import STANDARD_FOLDERS
from sks.skills.header import Header
from sks.skills.header.writer import scalar

_FILE_NAME = "SKILL.md"


def compose(draft: Draft, original: bytes | None) -> MainFile:
    """Return the new file. `original` holds the bytes of the file to import, if there is one."""
    if draft.origin and original is not None:
        return _imported(draft, draft.origin, original)
    name = _checked_name(draft.name)
    description = checked_description(draft.description)
    return _with_header(draft, name, description, _body(name, draft.instructions))


def _imported(draft: Draft, origin: str, original: bytes) -> MainFile:
    text = textfile.decode(original)
    if "\ufffd" in text and "\ufffd".encode() not in original:
        raise UsageError(f"{os.path.basename(origin)} is not UTF-8. Save it as that.", "not_text")
    old, _ = header.read(text, _FILE_NAME)
    name_from_path = _name_from_path(origin)
    name_in_header = old.text("name") if old else ""
    name = _checked_name(_kebab(draft.name or name_in_header or name_from_path))
    description = checked_description(draft.description or _guessed_description(old))
    if old and old.block:
        return MainFile(name, _FILE_NAME, original).relabelled(description, draft.tags)
    return _with_header(draft, name, description, original)


def _name_from_path(origin: str) -> str:
    """Return the file's name without its extension or, for a `SKILL.md`, its folder's name."""
    stem, _ = os.path.splitext(os.path.basename(origin))
    if stem.lower() != "skill":
        return stem
    folder = os.path.dirname(os.path.abspath(origin))
    if any(os.path.isdir(os.path.join(folder, name)) for name in STANDARD_FOLDERS):
        raise UsageError(f"That skill has files of its own. Copy it with `sks add {folder}`.")
    return os.path.basename(folder)


def _guessed_description(old: Header | None) -> str:
    if old is None:
        return ""
    return old.text("description") or markdown.first_paragraph(old.body)[:MAX_DESCRIPTION]


def _checked_name(name: str) -> str:
    if not NAME_PATTERN.fullmatch(name) or len(name) > MAX_NAME:
        example = _kebab(name) or "my-skill"
        message = f"Give a name of up to {MAX_NAME} of a-z, 0-9 and single hyphens, like {example}."
        raise UsageError(message, "invalid_path")
    return name


def _kebab(text: str) -> str:
    """Return the text's words in plain lower-case letters, with hyphens between them."""
    decomposed = unicodedata.normalize("NFKD", text)
    unaccented = "".join(char for char in decomposed if not unicodedata.combining(char))
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", unaccented)
    words = re.findall(r"[a-z0-9]+", parted.lower())
    return "-".join(words)[:MAX_NAME].rstrip("-")


def _body(name: str, instructions: str) -> bytes:
    body = instructions.strip() or "Say here, step by step, what the agent should do."
    if not body.startswith("#"):
        title = name.replace("-", " ").capitalize()
        body = f"# {title}\n\n## Instructions\n\n{body}"
    return f"\n{body}\n".encode(errors="replace")


def _with_header(draft: Draft, name: str, description: str, body: bytes) -> MainFile:
    lines = [f"name: {scalar(name)}", f"description: {scalar(description)}"]
    if draft.license:
        lines.append(f"license: {scalar(draft.license)}")
    if metadata := _metadata_lines(draft):
        lines += ["metadata:", *metadata]
    text = ExactText(body, name)
    text.lines[:0] = [line + text.line_end() for line in ["---", *lines, "---"]]
    return MainFile(name, _FILE_NAME, text.encoded())


def _metadata_lines(draft: Draft) -> list[str]:
    """Return the lines below `metadata:`.

    The specification wants each value there to be text, so the tags are one text with commas
    between. They are a list only if some tag would not survive that.
    """
    metadata = dict(draft.metadata)
    listed = []
    if draft.tags and _survive_joining(draft.tags):
        metadata["tags"] = ", ".join(draft.tags)
    elif draft.tags:
        metadata.pop("tags", None)
        listed = ["  tags:", *(f"    - {scalar(tag)}" for tag in draft.tags)]
    return [f"  {scalar(key)}: {scalar(value)}" for key, value in metadata.items()] + listed


def _survive_joining(tags: list[str]) -> bool:
    """Tell whether the tags are read back as they are from one text with commas between."""
    joined = scalar(", ".join(tags))
    trial, _ = header.read(f"---\ntags: {joined}\n---\n", _FILE_NAME)
    return trial is not None and trial.tags == tags
