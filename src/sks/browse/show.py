"""`sks show`: a skill's text, sections and bundled files, for a person or a model.

`sks show NAME` is on the fast path, so the header is parsed only when it is needed.
"""

from __future__ import annotations

import os

from sks.base import cache, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.skills.skill import MAX_FILE_SIZE, STANDARD_FOLDERS, estimate_tokens
from sks.usage import loads_via_sks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.agent_view.agent_library import AgentLibrary
    from sks.library import Library
    from sks.skills.document import SkillDocument
    from sks.skills.skill import Skill

_TEXT_PROBE = 8000


class Excerpt:
    """Part of a text, from an offset, limited in characters and lines."""

    def __init__(
        self,
        whole: str,
        max_lines: int | None = None,
        offset: int = 0,
        max_characters: int | None = None,
    ) -> None:
        part = whole[offset:][:max_characters]
        self.text, self.lines_cut = textfile.truncate_lines(part, max_lines)
        end = offset + len(self.text)
        if self.lines_cut:
            end += len("\n")
        self.next_offset = end if end < len(whole) else None
        """The offset of the remaining text, or None."""


class SkillReader:
    """Reads one skill's current files."""

    def __init__(self, skill: Skill, document: SkillDocument | None = None) -> None:
        self.skill = skill
        self._document = document

    @property
    def document(self) -> SkillDocument:
        if self._document is None:
            from sks.skills.document import SkillDocument

            self._document = SkillDocument.read(self.skill)
        return self._document

    def section(self, name: str) -> str:
        """Return `full`, `summary`, `instructions`, `examples`, or the text under a heading."""
        if name == "full" and self._is_unchanged_since_indexing():
            return textfile.normalize_newlines(textfile.read(self.skill.path, MAX_FILE_SIZE))
        if name == "summary":
            return self._load_header_and_summary()[1]
        return self.document.section(name)

    def _is_unchanged_since_indexing(self) -> bool:
        return self._document is None and cache.file_stamp(self.skill.path) == self.skill.stamp

    def _load_header_and_summary(self) -> tuple[dict[str, object], str]:
        """Both are cached, because the YAML and Markdown parsers are slow to import."""
        name = cache.hash_key_to_file_name(self.skill.path)
        key = cache.make_key(self.skill.path, self.skill.digest)
        is_unchanged = self._is_unchanged_since_indexing()
        if is_unchanged:
            for stored_key, header, summary in cache.load_candidates("summaries", name):
                if stored_key == key:
                    return header, summary
        parsed = self.document.header.values, self.document.section("summary")
        if is_unchanged:
            cache.try_save("summaries", name, (key, *parsed))
        return parsed

    def files(self) -> list[str]:
        """Return the relative paths of the bundled files, without `SKILL.md`."""
        from sks.skills import bundle

        own_name = os.path.basename(self.skill.path)
        return [path for path in bundle.list_files(self.skill) if path != own_name]

    def list_standard_files(self) -> list[str]:
        """Return the bundled files in `scripts`, `references` and `assets`."""
        folder = self.skill.folder
        if not (folder and any(os.path.isdir(f"{folder}/{name}") for name in STANDARD_FOLDERS)):
            return []
        return [path for path in self.files() if path.partition("/")[0] in STANDARD_FOLDERS]

    def read_file_bytes(self, path: str) -> bytes:
        from sks.skills import bundle

        return bundle.read_file(self.skill, path)

    def read_file_text(self, path: str) -> str:
        return textfile.decode(self.read_file_bytes(path))

    def read_file_text_for_model(self, path: str) -> str:
        """Like `read_file_text`, but refuse a binary file or a nested disabled skill."""
        from sks.skills import bundle, header

        text = self.read_file_text(path)
        nested, _ = header.parse_header(text, path)
        if nested and nested.disabled:
            raise SksError(Message("{path} is a disabled skill.", path=path), "file_not_found")
        if "\0" in text[:_TEXT_PROBE]:
            message = Message(
                "{path} is not text. It is at {full_path}.",
                path=path,
                full_path=bundle.resolve_file(self.skill, path),
            )
            raise SksError(message, "not_text")
        return text

    def record(self, part: str, excerpt: Excerpt, locations: list[str]) -> dict[str, object]:
        """Return the JSON for `show --json`. `part` names the excerpt's section or file."""
        return self.skill.record() | {
            "header": self._load_header_and_summary()[0],
            "folder": self.skill.folder,
            "locations": locations,
            "files": self.list_standard_files(),
            "section": part,
            "content": excerpt.text,
            "truncated": excerpt.lines_cut > 0,
            "tokens": estimate_tokens(excerpt.text),
        }


def open_by_name_or_path(library: Library, reference: str) -> SkillReader:
    return SkillReader(library.get(reference))


def open_for_model(library: AgentLibrary, skill_id: str) -> SkillReader:
    """Open the enabled skill with this id or name, and record the load."""
    from sks.agent_view.skill_ids import read_for_model

    document = read_for_model(library, skill_id)
    loads_via_sks.record_load(document.skill.name)
    return SkillReader(document.skill, document)
