"""Makes new skills: from nothing, from a Markdown file, or from a script."""

import os
import re
import stat
import unicodedata
from dataclasses import dataclass, field

from sks.base import files, textfile
from sks.base.errors import SksError, UsageError
from sks.formats import markdown
from sks.formats.exact_text import ExactText
from sks.library import Library, lookup
from sks.operations.author import marks
from sks.operations.check.rules import MAX_DESCRIPTION, MAX_NAME, NAME_PATTERN
from sks.skills import header, languages
from sks.skills.bundle import STANDARD_FOLDERS
from sks.skills.header import edit
from sks.skills.header.writer import Writer, scalar
from sks.skills.languages import Language
from sks.skills.skill import is_markdown
from sks.storage import writing
from sks.storage.lockfile import Changes
from sks.storage.shelf import Shelf

_SCRIPT_NAME = re.compile(r"\w[\w-]*")
# Lines that work only at the very top of a script.
_PREAMBLE = re.compile(r"#!|@echo off\s*$|\s*#.*coding[:=]|# frozen_string_literal", re.IGNORECASE)
_OPENS_PHP = re.compile(r"<\?php\s*(?:declare\(\w+ ?= ?\d\);\s*)?", re.IGNORECASE)


@dataclass
class Draft:
    path: str
    """`CATEGORY/NAME`. The name may be left out when importing."""
    description: str = ""
    tags: list[str] = field(default_factory=list)
    language: str | None = None
    origin: str | None = None
    """A file to import."""
    instructions: str = ""
    license: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)


@dataclass
class Created:
    name: str
    path: str
    categories: list[str]
    links: list[str]


def create(
    library: Library, shelf: Shelf, draft: Draft, agents: list[str], dry_run: bool = False
) -> Created:
    *categories, name = draft.path.replace("\\", "/").split("/")
    tags = marks.checked_tags(library, draft.tags)
    max_size = library.config().max_file_size
    original = textfile.read_bytes(draft.origin, max_size) if draft.origin else None
    is_script = bool(draft.language or (draft.origin and not is_markdown(draft.origin)))
    if is_script and (agents or draft.folders):
        raise UsageError("Only a SKILL.md can have folders of its own, or be given to an agent.")
    if is_script:
        name, file_name, data = _script(draft, name, tags, original)
        target = main = shelf.place_for_new(*categories, file_name)
    else:
        name, data = _skill_md(draft, name, tags, original)
        target = shelf.place_for_new(*categories, name)
        main = os.path.join(target, "SKILL.md")
    if len(data) > max_size or not header.read(textfile.decode(data), main)[0]:
        raise UsageError(
            "The skill would be too large to index, or is not text.", "invalid_description"
        )

    with writing.exclusively(dry_run):
        _require_free(library, shelf, name, target)
        created = Created(name, main, categories, shelf.agent_links(agents, target))
        if dry_run:
            return created
        if is_script:
            files.write(target, data, _mode(draft.origin, 0o755))
        else:
            _write_folder(shelf, created, data, draft)
    return created


def _write_folder(shelf: Shelf, created: Created, data: bytes, draft: Draft) -> None:
    """Write the skill's folder last, so that after a kill the same command can still be given."""
    target = os.path.dirname(created.path)
    staged = files.sibling(target)
    try:
        files.write(os.path.join(staged, "SKILL.md"), data, _mode(draft.origin, None))
        for folder in draft.folders:
            os.mkdir(os.path.join(staged, folder))
        for link in created.links:
            shelf.link(link, target)
        files.move(staged, target)
    except (OSError, SksError):
        for link in filter(os.path.islink, created.links):
            os.remove(link)
        raise
    finally:
        files.discard(staged)


def kebab(text: str) -> str:
    plain = "".join(
        it for it in unicodedata.normalize("NFKD", text) if not unicodedata.combining(it)
    )
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", plain)
    return "-".join(re.findall(r"[a-z0-9]+", parted.lower()))[:MAX_NAME].rstrip("-")


def _require_free(library: Library, shelf: Shelf, name: str, target: str) -> None:
    namesakes = [it.path for it in lookup.named(library.skills(), name) if it.root == shelf.folder]
    if taken := [target] if os.path.lexists(target) else namesakes:
        raise SksError(f"{taken[0]} already exists. Choose another name.", "skill_exists")


def _mode(origin: str | None, default: int | None) -> int | None:
    """A copy is as private as its original."""
    return stat.S_IMODE(os.stat(origin).st_mode) & 0o777 | 0o200 if origin else default


def _description(text: str) -> str:
    if not 0 < len(text := text.strip()) <= MAX_DESCRIPTION:
        message = f"Give a description of 1 to {MAX_DESCRIPTION} characters, with -d."
        raise UsageError(message, "invalid_description")
    return text


def _skill_md(
    draft: Draft, name: str, tags: list[str], original: bytes | None
) -> tuple[str, bytes]:
    old = None
    if draft.origin and original is not None:
        old, _ = header.read(textfile.decode(original), "SKILL.md")
        stem = os.path.splitext(os.path.basename(draft.origin))[0]
        if stem.lower() == "skill":
            folder = os.path.dirname(os.path.abspath(draft.origin))
            if any(os.path.isdir(os.path.join(folder, it)) for it in STANDARD_FOLDERS):
                raise UsageError(
                    f"That skill has files of its own. Copy it with `sks add {folder}`."
                )
            stem = os.path.basename(folder)
        name = kebab(name or (old and old.text("name")) or stem)
    if not NAME_PATTERN.fullmatch(name) or len(name) > MAX_NAME:
        example = kebab(name) or "my-skill"
        message = f"A name has up to {MAX_NAME} of a-z, 0-9 and single hyphens, like {example}."
        raise UsageError(message, "invalid_path")
    if original is not None and old:
        guessed = old.text("description") or markdown.first_paragraph(old.body)[:MAX_DESCRIPTION]
        description = _description(draft.description or guessed)
        if old.block:
            return name, _relabel(original, "SKILL.md", name, description, tags)
    else:
        description = _description(draft.description)

    lines = [f"name: {scalar(name)}", f"description: {scalar(description)}"]
    if draft.license:
        lines.append(f"license: {scalar(draft.license)}")
    if metadata := draft.metadata | ({"tags": ", ".join(tags)} if tags else {}):
        lines += ["metadata:", *(f"  {scalar(key)}: {scalar(it)}" for key, it in metadata.items())]
    body = draft.instructions.strip() or "Say here, step by step, what the agent should do."
    title = name.replace("-", " ").capitalize()
    if not body.startswith("#"):
        body = f"# {title}\n\n## Instructions\n\n{body}"
    source = ExactText(
        f"\n{body}\n".encode(errors="replace") if original is None else original, name
    )
    source.lines[:0] = [line + source.line_end() for line in ["---", *lines, "---"]]
    return name, source.encoded()


def _script(
    draft: Draft, name: str, tags: list[str], original: bytes | None
) -> tuple[str, str, bytes]:
    stem, extension = os.path.splitext(os.path.basename(draft.origin or ""))
    source = ExactText(original or b"", draft.origin or name)
    if draft.language:
        language = languages.named(draft.language)
    else:
        language = languages.of_file(draft.origin or "") or languages.of_shebang(source.lines[0])
    if language is None:
        raise UsageError(f"Name the language with --lang: {', '.join(languages.LANGUAGES)}.")
    old, _ = header.read(textfile.decode(original or b""), draft.origin or "")
    name = name or (old.name if old else "_".join(stem.split()))
    if not _SCRIPT_NAME.fullmatch(name):
        raise UsageError("A script's name has letters, digits, _ and -.", "invalid_path")
    file_name = name + (extension if draft.origin else language.extensions[0])
    description = _description(draft.description or (old.description if old else ""))
    if original is not None and old:
        return name, file_name, _relabel(original, file_name, name, description, tags)

    if original is None and language.opening:
        source.lines = [f"{language.opening}\n"]
    before = list(source.lines)
    at = _header_position(source.lines, language)
    end = source.line_end()
    if at and not source.lines[at - 1].endswith(("\n", "\r")):
        source.lines[at - 1] += end
    writer = Writer(file_name, "".join(source.lines[:at]), language.comment)
    lines = [f"name: {writer.scalar(name)}", f"description: {writer.scalar(description)}"]
    if tags:
        lines.append(f"tags: {writer.flow(tags)}")
    source.lines[at:at] = [f"{language.comment} {line}{end}" for line in ["---", *lines, "---"]]
    writer.require_harmless(lines, before, source.lines)
    return name, file_name, source.encoded()


def _header_position(lines: list[str], language: Language) -> int:
    """How many of a script's lines stay above a new header."""
    if language is languages.LANGUAGES["php"]:
        at = 1 if lines[0].startswith("#!") else 0
        if not _OPENS_PHP.fullmatch("".join(lines[at : at + 1])):
            raise UsageError("PHP would print the header. Start the script with a line of `<?php`.")
        return at + 1
    starts_with_code = lines[0].strip() and not lines[0].lstrip().startswith("#")
    if not starts_with_code and _PREAMBLE.match("".join(lines[1:2])):
        return 2
    return 1 if _PREAMBLE.match(lines[0]) else 0


def _relabel(data: bytes, path: str, name: str, description: str, tags: list[str]) -> bytes:
    data = edit.set_text(edit.set_text(data, path, "name", name), path, "description", description)
    return marks.carry_over(Changes(add_tags=tags), data, path)
