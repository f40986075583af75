"""Gathers all that is known of one skill: its text, files, findings, triggers and origin."""

import os
from typing import NamedTuple

from sks.base import textfile
from sks.browse.show import Excerpt, SkillView
from sks.check import report
from sks.library import Library
from sks.skills import listing
from sks.skills.problem import Problem
from sks.skills.skill import Skill, is_markdown
from sks.storage import adoptions
from sks.storage.lockfile import LockEntry
from sks.storage.store import installed_skill

MAX_CHARACTERS = 200_000


class Text(NamedTuple):
    """The start of a file."""

    content: str
    is_markdown: bool
    is_cut: bool
    raw: str
    """As an agent reads it, with the header."""


class Provenance(NamedTuple):
    installed: LockEntry | None
    adopted_from: list[str]
    links_to: str | None
    """The real file, if a link leads to it."""
    other_paths: list[str]
    off_in: list[str]
    """The agents in which the user has switched it off."""


class Details(NamedTuple):
    text: Text
    files: list[str]
    findings: list[Problem]
    provenance: Provenance


def details(library: Library, skill: Skill) -> Details:
    view = SkillView(skill)
    document = view.document
    text = _start_of(document.text, skill.path)
    if document.is_markdown:
        text = text._replace(content=document.body[:MAX_CHARACTERS])
    findings = report.about(library, document)
    return Details(text, view.files(), findings, _provenance(library, skill))


def bundled_text(skill: Skill, path: str) -> Text | None:
    """Return the start of a bundled file, or None if it is not text."""
    whole = SkillView(skill).file_text(path)
    if "\0" in whole:
        return None
    return _start_of(textfile.with_unix_line_ends(whole), path)


def _start_of(whole: str, path: str) -> Text:
    excerpt = Excerpt(whole, max_characters=MAX_CHARACTERS)
    return Text(excerpt.text, is_markdown(path), excerpt.next_offset is not None, raw=excerpt.text)


def _provenance(library: Library, skill: Skill) -> Provenance:
    installed = installed_skill(library.project, skill.path)
    real_path = os.path.realpath(skill.path)
    _, *other_paths = library.locations(skill)
    return Provenance(
        installed=installed.entry if installed else None,
        adopted_from=[move.origin for move in adoptions.at(skill.folder or skill.path)],
        links_to=real_path if real_path != skill.path else None,
        other_paths=other_paths,
        off_in=listing.off_in(skill, library.located(), library.config()),
    )
