"""Shows one skill, to a person or to a model: a part of its text, and what comes with it.

`sks show NAME` is on the lean path, so the header is parsed only when something needs it.
"""

from __future__ import annotations

import os

from sks.base import cache, textfile
from sks.base.errors import SksError
from sks.skills.skill import MAX_FILE_SIZE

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
        is_as_indexed = cache.stamp(self.skill.path) == self.skill.stamp
        if name == "full" and is_as_indexed and self._document is None:
            return textfile.with_unix_line_ends(textfile.read(self.skill.path, MAX_FILE_SIZE))
        return self.document.section(name)

    def files(self) -> list[str]:
        """Return the relative paths of the bundled files, other than the `SKILL.md`."""
        from sks.skills import bundle

        own_name = os.path.basename(self.skill.path)
        return [path for path in bundle.listing(self.skill) if path != own_name]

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
        from sks.skills import bundle
        from sks.skills.skill import tokens

        return self.skill.record() | {
            "header": self.document.header.values,
            "folder": self.skill.folder,
            "locations": locations,
            "files": bundle.standard_files(self.skill),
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
    return SkillView(document.skill, document)
