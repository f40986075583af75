"""Reads one skill of a source without installing it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.iterables import hide_progress
from sks.base.message import Message
from sks.config.settings import DEFAULTS
from sks.install import skill_files
from sks.install.gitignored_files import IgnoreFilter
from sks.install.skill_files import require_safe_files
from sks.install.source import fetch, parsing, selecting
from sks.install.source.contents import SourceContents
from sks.install.source.parsing import Source
from sks.install.source.selecting import Candidate
from sks.skills.document import SkillDocument
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import ScanRoot, Skill

if TYPE_CHECKING:
    from sks.base.iterables import Progress

_MAX_SKILLS_SHOWN = 20


_MAX_NAME = 64


class FetchedSkill(NamedTuple):
    skill: Skill
    risks: list[Problem]


class SkillPreview(NamedTuple):
    name: str
    """The skill's name, reduced to characters that are safe in an instruction to a model."""
    source: str
    text: str
    risks: list[Problem]


@contextmanager
def open_remote_skill(
    source: Source, progress: "Progress" = hide_progress
) -> Iterator[FetchedSkill]:
    """Yield the source's one skill and its risks. The files exist only inside the block."""
    max_size = DEFAULTS["max_file_size"]
    with fetch.open_checkout(source, progress=progress) as checkout:
        candidates = SourceContents(checkout.start, checkout.folder, max_size).candidates
        candidate = _require_single_candidate(candidates, source.skill)
        candidate = IgnoreFilter(checkout, [candidate]).apply(candidate)
        require_safe_files(candidate)
        root = ScanRoot(os.path.dirname(candidate.install_path), "user", "config")
        skill = read.read_skill_file(candidate.path, max_size).to_skill(candidate.path, root, 0)
        if skill is None:
            raise SksError(
                Message("{name} is not a readable skill.", name=candidate.name), "skill_not_found"
            )
        yield FetchedSkill(skill, skill_files.find_risks(candidate))


def preview_for_model(source_text: str, skill_name: str, any_url: bool) -> SkillPreview:
    """Read a skill from a repository that a model names as `owner/repo`, or with `any_url` by URL.

    A shared server must not allow any URL, or its clients could make it connect anywhere.
    """
    is_allowed_url = any_url and "://" in source_text
    if not is_allowed_url and not _is_on_github(source_text):
        message = Message("source must be owner/repo, as search_skills_online gives it.")
        raise UsageError(message, "invalid_source")
    source = parsing.validate_source(parsing.parse_remote(source_text))._replace(skill=skill_name)
    with open_remote_skill(source) as (skill, risks):
        text = SkillDocument.read(skill).text
    name = "".join(char for char in skill.name if char.isalnum() or char in "-_.")
    return SkillPreview(name[:_MAX_NAME], source.safe_location, text, risks)


def _is_on_github(source_text: str) -> bool:
    if not parsing.SHORTHAND.fullmatch(source_text):
        return False
    return parsing.parse_remote(source_text).location.startswith("https://github.com/")


def _require_single_candidate(candidates: list[Candidate], name: str | None) -> Candidate:
    chosen = selecting.select_skills(candidates, [name] if name else [])
    if len(chosen) > 1:
        names = ", ".join(candidate.name for candidate in chosen[:_MAX_SKILLS_SHOWN])
        raise SksError(
            Message(
                "The source has several skills. Choose one with SOURCE@NAME: {names}", names=names
            ),
            "ambiguous_name",
        )
    return chosen[0]
