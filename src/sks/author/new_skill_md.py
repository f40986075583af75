"""Builds a new `SKILL.md`, from scratch or from an imported Markdown file."""

import os
import re
import unicodedata

from sks.author.draft import Draft, MainFile, validate_description
from sks.base import textfile
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.formats import markdown
from sks.formats.exact_text import EditableText
from sks.skills import header
from sks.skills.header import Header
from sks.skills.header.writer import format_scalar
from sks.skills.skill import STANDARD_FOLDERS
from sks.skills.spec import MAX_DESCRIPTION, MAX_NAME, NAME_PATTERN, PLACEHOLDER_BODY

_FILE_NAME = "SKILL.md"


def build_skill_md(draft: Draft, original: bytes | None) -> MainFile:
    """`original` is the content of the file to import, if any."""
    if draft.from_file and original is not None:
        return _import_markdown(draft, draft.from_file, original)
    name = _validate_name(draft.name)
    description = validate_description(draft.description)
    return _add_header(draft, name, description, _build_body(name, draft.instructions))


def _import_markdown(draft: Draft, from_file: str, original: bytes) -> MainFile:
    text = textfile.decode(original)
    if "\ufffd" in text and "\ufffd".encode() not in original:
        raise UsageError(
            Message(
                "{from_file} is not UTF-8. Save it as UTF-8, and try again.",
                from_file=os.path.basename(from_file),
            ),
            "not_text",
        )
    old, _ = header.parse_header(text, _FILE_NAME)
    name_from_path = _name_from_path(from_file)
    name_in_header = old.text("name") if old else ""
    name = _validate_name(_to_kebab_case(draft.name or name_in_header or name_from_path))
    description = validate_description(draft.description or _guess_description(old))
    if old and old.block:
        return MainFile(name, _FILE_NAME, original).with_header_values(description, draft.tags)
    return _add_header(draft, name, description, original)


def _name_from_path(from_file: str) -> str:
    stem, _ = os.path.splitext(os.path.basename(from_file))
    if stem.lower() != "skill":
        return stem
    folder = os.path.dirname(os.path.abspath(from_file))
    if any(os.path.isdir(os.path.join(folder, name)) for name in STANDARD_FOLDERS):
        raise UsageError(
            Message(
                "That skill has bundled files. To copy them too, run `sks add {folder}`.",
                folder=folder,
            )
        )
    return os.path.basename(folder)


def _guess_description(old: Header | None) -> str:
    if old is None:
        return ""
    return old.text("description") or markdown.first_paragraph(old.body)[:MAX_DESCRIPTION]


def _validate_name(name: str) -> str:
    if not name:  # as for a file whose name has no Latin letters
        message = Message("Give it a name of a-z, 0-9 and hyphens, like my-skill.")
        raise UsageError(message, "invalid_path")
    if not NAME_PATTERN.fullmatch(name) or len(name) > MAX_NAME:
        example = _to_kebab_case(name) or "my-skill"
        message = Message(
            "{name!r} is not a valid name. Use up to {limit} of a-z, 0-9 and single hyphens, "
            "like {example}.",
            name=name,
            limit=MAX_NAME,
            example=example,
        )
        raise UsageError(message, "invalid_path")
    return name


def _to_kebab_case(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text)
    unaccented = "".join(char for char in decomposed if not unicodedata.combining(char))
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", unaccented)
    words = re.findall(r"[a-z0-9]+", parted.lower())
    return "-".join(words)[:MAX_NAME].rstrip("-")


def _build_body(name: str, instructions: str) -> bytes:
    body = instructions.strip() or PLACEHOLDER_BODY
    if not body.startswith("#"):
        title = name.replace("-", " ").capitalize()
        body = f"# {title}\n\n## Instructions\n\n{body}"
    return f"\n{body}\n".encode(errors="replace")


def _add_header(draft: Draft, name: str, description: str, body: bytes) -> MainFile:
    lines = [f"name: {format_scalar(name)}", f"description: {format_scalar(description)}"]
    if draft.license:
        lines.append(f"license: {format_scalar(draft.license)}")
    if metadata := _format_metadata_lines(draft):
        lines += ["metadata:", *metadata]
    text = EditableText(body, name)
    text.lines[:0] = [line + text.line_ending() for line in ["---", *lines, "---"]]
    return MainFile(name, _FILE_NAME, text.to_bytes())


def _format_metadata_lines(draft: Draft) -> list[str]:
    """Return the lines under `metadata:`.

    The specification requires string values there, so tags are joined with commas. They become a
    list only if a tag would not survive that.
    """
    metadata = dict(draft.metadata)
    listed = []
    if draft.tags and _can_join_tags(draft.tags):
        metadata["tags"] = ", ".join(draft.tags)
    elif draft.tags:
        metadata.pop("tags", None)
        listed = ["  tags:", *(f"    - {format_scalar(tag)}" for tag in draft.tags)]
    return [
        f"  {format_scalar(key)}: {format_scalar(value)}" for key, value in metadata.items()
    ] + listed


def _can_join_tags(tags: list[str]) -> bool:
    """Return whether the tags parse back unchanged from a comma-separated string."""
    joined = format_scalar(", ".join(tags))
    trial, _ = header.parse_header(f"---\ntags: {joined}\n---\n", _FILE_NAME)
    return trial is not None and trial.tags == tags
