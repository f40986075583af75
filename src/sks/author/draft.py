"""What the user says of a new skill, and the main file that is made of it."""

import os
import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from sks.author.script_header import Insertion
from sks.base import textfile
from sks.base.errors import UsageError
from sks.formats import markdown
from sks.formats.exact_text import ExactText
from sks.skills import header, languages
from sks.skills.header import Header, edit
from sks.skills.header.writer import scalar
from sks.skills.languages import Language
from sks.skills.skill import STANDARD_FOLDERS, is_markdown
from sks.skills.spec import MAX_DESCRIPTION, MAX_NAME, NAME_PATTERN, UNEDITED_BODY
from sks.storage.lockfile import HeaderChanges

_FILE_NAME = "SKILL.md"

_SCRIPT_NAME = re.compile(r"\w[\w-]*")


@dataclass
class Draft:
    path: str
    """`CATEGORY/NAME`. The name may be left out when importing."""
    description: str = ""
    tags: list[str] = field(default_factory=list)
    """Each item is one tag, whatever it holds."""
    language: str | None = None
    from_file: str | None = None
    """A file to import."""
    instructions: str = ""
    license: str = ""
    metadata: dict[str, str] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)
    """Empty folders to make beside the `SKILL.md`."""

    @property
    def categories(self) -> list[str]:
        return self._parts()[:-1]

    @property
    def name(self) -> str:
        return self._parts()[-1]

    @property
    def is_script(self) -> bool:
        if self.from_file and not is_markdown(self.from_file):
            return True
        return bool(self.language)

    def _parts(self) -> list[str]:
        return self.path.replace("\\", "/").split("/")


class MainFile(NamedTuple):
    """The file that holds a new skill's header."""

    skill_name: str
    file_name: str
    data: bytes

    def relabelled(self, description: str, tags: list[str]) -> "MainFile":
        """Return the file with its name, the description and the tags set in the header it has."""
        data = edit.set_text(self.data, self.file_name, "name", self.skill_name)
        data = edit.set_text(data, self.file_name, "description", description)
        return self._replace(data=HeaderChanges(add_tags=tags).applied_to(data, self.file_name))


def _checked_description(text: str) -> str:
    """Return the description without space at its ends, or raise if it is empty or too long."""
    text = text.strip()
    if not text or len(text) > MAX_DESCRIPTION:
        message = f"Give a description of 1 to {MAX_DESCRIPTION} characters, with -d."
        raise UsageError(message, "invalid_description")
    return text


# Composes the `SKILL.md` of a new skill, from nothing or from an imported Markdown file.


def markdown_file(draft: Draft, original: bytes | None) -> MainFile:
    """Return the new file. `original` holds the bytes of the file to import, if there is one."""
    if draft.from_file and original is not None:
        return _imported(draft, draft.from_file, original)
    name = _checked_name(draft.name)
    description = _checked_description(draft.description)
    return _with_header(draft, name, description, _body(name, draft.instructions))


def _imported(draft: Draft, from_file: str, original: bytes) -> MainFile:
    text = textfile.decode(original)
    if "\ufffd" in text and "\ufffd".encode() not in original:
        raise UsageError(
            f"{os.path.basename(from_file)} is not UTF-8. Save it as that.", "not_text"
        )
    old, _ = header.read(text, _FILE_NAME)
    name_from_path = _name_from_path(from_file)
    name_in_header = old.text("name") if old else ""
    name = _checked_name(_kebab(draft.name or name_in_header or name_from_path))
    description = _checked_description(draft.description or _guessed_description(old))
    if old and old.block:
        return MainFile(name, _FILE_NAME, original).relabelled(description, draft.tags)
    return _with_header(draft, name, description, original)


def _name_from_path(from_file: str) -> str:
    """Return the file's name without its extension or, for a `SKILL.md`, its folder's name."""
    stem, _ = os.path.splitext(os.path.basename(from_file))
    if stem.lower() != "skill":
        return stem
    folder = os.path.dirname(os.path.abspath(from_file))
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
    body = instructions.strip() or UNEDITED_BODY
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


# Composes a new script with a header, from nothing or from an imported script.


def script_file(draft: Draft, original: bytes | None) -> MainFile:
    """Return the new file. `original` holds the bytes of the file to import, if there is one."""
    from_file = draft.from_file or ""
    code = original or b""
    stem, extension = os.path.splitext(os.path.basename(from_file))
    text = textfile.decode(code)
    language = _language(draft, first_line=text.partition("\n")[0])
    old, _ = header.read(text, from_file)
    old_name = old.name if old else "_".join(stem.split())
    old_description = old.description if old else ""

    name = draft.name or old_name
    if not _SCRIPT_NAME.fullmatch(name):
        raise UsageError("A script's name has letters, digits, _ and -.", "invalid_path")
    if not from_file:
        extension = language.extensions[0]
    main = MainFile(name, name + extension, code)
    description = _checked_description(draft.description or old_description)
    if old:
        return main.relabelled(description, draft.tags)
    if original is None and language.opening:
        code = f"{language.opening}\n".encode()
    insertion = Insertion(main.file_name, code, language)
    return main._replace(data=insertion.exactly(name, description, draft.tags).data)


def _language(draft: Draft, first_line: str) -> Language:
    language: Language | None
    if draft.language:
        language = languages.named(draft.language)
    else:
        language = languages.of_file(draft.from_file or "") or languages.of_shebang(first_line)
    if language is None:
        raise UsageError(f"Name the language with --lang: {', '.join(languages.LANGUAGES)}.")
    return language
