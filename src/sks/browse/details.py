"""Prepares a skill's files for its page."""

from typing import NamedTuple

from sks.base import textfile
from sks.browse.show import Excerpt, SkillReader
from sks.skills.skill import Skill, is_markdown

MAX_CHARACTERS = 200_000


class FilePreview(NamedTuple):
    content: str
    is_markdown: bool
    is_cut: bool
    raw: str
    """The text as an agent reads it, including the header."""


def preview_main_file(skill: Skill) -> FilePreview:
    document = SkillReader(skill).document
    text = _make_preview(document.text, skill.path)
    return text._replace(content=document.body[:MAX_CHARACTERS]) if document.is_markdown else text


def preview_bundled_file(skill: Skill, path: str) -> FilePreview | None:
    """Return the start of a bundled file, or None if it is binary."""
    whole = SkillReader(skill).read_file_text(path)
    if "\0" in whole:
        return None
    return _make_preview(textfile.normalize_newlines(whole), path)


def _make_preview(whole: str, path: str) -> FilePreview:
    excerpt = Excerpt(whole, max_characters=MAX_CHARACTERS)
    return FilePreview(
        excerpt.text, is_markdown(path), excerpt.next_offset is not None, raw=excerpt.text
    )
