"""Collects everything that a skill's page shows: its text, files, findings and origin."""

import os
from typing import NamedTuple

from sks.agents import overrides
from sks.base import textfile
from sks.browse.show import Excerpt, SkillReader
from sks.check import report
from sks.install.state import adoptions
from sks.install.state.lockfile import LockEntry
from sks.install.state.store import find_installed
from sks.library import Library
from sks.skills.problem import Problem
from sks.skills.skill import Skill, is_markdown

MAX_CHARACTERS = 200_000


class FilePreview(NamedTuple):
    content: str
    is_markdown: bool
    is_cut: bool
    raw: str
    """The text as an agent reads it, including the header."""


class Provenance(NamedTuple):
    installed: LockEntry | None
    adopted_from: list[str]
    links_to: str | None
    """The real file, if the skill is reached through a symlink."""
    other_paths: list[str]
    off_in: list[str]
    """The agents in which the user has turned it off."""


class SkillDetails(NamedTuple):
    text: FilePreview
    files: list[str]
    findings: list[Problem]
    provenance: Provenance


def load_details(library: Library, skill: Skill) -> SkillDetails:
    view = SkillReader(skill)
    document = view.document
    text = _make_preview(document.text, skill.path)
    if document.is_markdown:
        text = text._replace(content=document.body[:MAX_CHARACTERS])
    findings = report.check_one_skill(library, document)
    return SkillDetails(text, view.files(), findings, _find_origin(library, skill))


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


def _find_origin(library: Library, skill: Skill) -> Provenance:
    installed = find_installed(library.project, skill.path)
    real_path = os.path.realpath(skill.path)
    _, *other_paths = library.locations(skill)
    return Provenance(
        installed=installed.entry if installed else None,
        adopted_from=[move.origin for move in adoptions.find_by_target(skill.folder or skill.path)],
        links_to=real_path if real_path != skill.path else None,
        other_paths=other_paths,
        off_in=overrides.list_agents_that_turn_off(
            skill, library.make_skill_locator(), library.config()
        ),
    )
