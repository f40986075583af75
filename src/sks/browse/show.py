"""Shows one skill, to a person or to a model: a part of its text, and what comes with it.

`sks show NAME` is on the lean path, so the header is parsed only when something needs it.
"""

from __future__ import annotations

import os

from sks.base import cache, textfile
from sks.base.errors import SksError
from sks.library import own_loads
from sks.skills.skill import MAX_FILE_SIZE, STANDARD_FOLDERS, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sks.library import Library
    from sks.skills.document import Document
    from sks.skills.skill import Skill

_TEXT_PROBE = 8000


class Excerpt:
    """A stretch of a text: from an offset, and within limits on its characters and lines."""

    def __init__(
        self,
        whole: str,
        max_lines: int | None = None,
        offset: int = 0,
        max_characters: int | None = None,
    ) -> None:
        stretch = whole[offset:][:max_characters]
        self.text, self.lines_cut = textfile.first_lines(stretch, max_lines)
        end = offset + len(self.text)
        if self.lines_cut:
            end += len("\n")
        self.next_offset = end if end < len(whole) else None
        """Where the rest starts, if there is any."""


class SkillView:
    """One skill as it is on disk now."""

    def __init__(self, skill: Skill, document: Document | None = None) -> None:
        self.skill = skill
        self._document = document

    @property
    def document(self) -> Document:
        if self._document is None:
            from sks.skills.document import Document

            self._document = Document.of(self.skill)
        return self._document

    def section(self, name: str) -> str:
        """Return `full`, `summary`, `instructions`, `examples`, or the text under a heading."""
        if name == "full" and self._is_as_indexed():
            return textfile.with_unix_line_ends(textfile.read(self.skill.path, MAX_FILE_SIZE))
        if name == "summary":
            return self._header_and_summary()[1]
        return self.document.section(name)

    def _is_as_indexed(self) -> bool:
        return self._document is None and cache.stamp(self.skill.path) == self.skill.stamp

    def _header_and_summary(self) -> tuple[dict[str, object], str]:
        """Both are cached, since loading the parsers of YAML and Markdown takes five starts."""
        name = cache.name_for(self.skill.path)
        key = cache.key_for(self.skill.path, self.skill.digest)
        is_as_indexed = self._is_as_indexed()
        if is_as_indexed:
            for stored_key, header, summary in cache.saved("summaries", name):
                if stored_key == key:
                    return header, summary
        parsed = self.document.header.values, self.document.section("summary")
        if is_as_indexed:
            cache.save_if_possible("summaries", name, (key, *parsed))
        return parsed

    def files(self) -> list[str]:
        """Return the relative paths of the bundled files, other than the `SKILL.md`."""
        from sks.skills import bundle

        own_name = os.path.basename(self.skill.path)
        return [path for path in bundle.listing(self.skill) if path != own_name]

    def standard_files(self) -> list[str]:
        """Return those of the files that are in the folders which the format names."""
        folder = self.skill.folder
        if not (folder and any(os.path.isdir(f"{folder}/{name}") for name in STANDARD_FOLDERS)):
            return []
        return [path for path in self.files() if path.partition("/")[0] in STANDARD_FOLDERS]

    def file_bytes(self, path: str) -> bytes:
        from sks.skills import bundle

        return bundle.read(self.skill, path)

    def file_text(self, path: str) -> str:
        return textfile.decode(self.file_bytes(path))

    def file_text_for_model(self, path: str) -> str:
        """Return a bundled file, unless it is binary or is itself a disabled skill."""
        from sks.skills import bundle, header

        text = self.file_text(path)
        nested, _ = header.read(text, path)
        if nested and nested.disabled:
            raise SksError(f"{path} is a disabled skill.", "file_not_found")
        if "\0" in text[:_TEXT_PROBE]:
            message = f"{path} is not text. It is at {bundle.resolve(self.skill, path)}."
            raise SksError(message, "not_text")
        return text

    def record(self, part: str, excerpt: Excerpt, locations: list[str]) -> dict[str, object]:
        """Return what `show --json` prints. `part` names the section or file of the excerpt."""
        return self.skill.record() | {
            "header": self._header_and_summary()[0],
            "folder": self.skill.folder,
            "locations": locations,
            "files": self.standard_files(),
            "section": part,
            "content": excerpt.text,
            "truncated": excerpt.lines_cut > 0,
            "tokens": tokens(excerpt.text),
        }


def for_person(library: Library, reference: str) -> SkillView:
    """Return the skill with this name or at this path."""
    return SkillView(library.get(reference))


def for_model(library: Library, skill_id: str) -> SkillView:
    """Return the enabled skill with this id or name. A model can't name a path."""
    from sks.library.lookup import Ids

    document = Ids(library).document(skill_id)
    own_loads.record(document.skill.name)
    return SkillView(document.skill, document)
