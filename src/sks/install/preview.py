"""Reads one skill of a source without installing it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.install import fetch, skill_files, sources
from sks.install.skill_files import Ignored, require_safe
from sks.install.sources import Source
from sks.skills.config import DEFAULTS
from sks.skills.document import Document
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Root, Skill
from sks.skills.source import choosing
from sks.skills.source.choosing import Candidate
from sks.skills.source.contents import Contents

_MOST_SKILLS_NAMED = 20


_MAX_NAME = 64


class FetchedSkill(NamedTuple):
    skill: Skill
    risks: list[Problem]


class Preview(NamedTuple):
    name: str
    """The skill's name, cut down to what is safe to put in an instruction to a model."""
    source: str
    text: str
    risks: list[Problem]


@contextmanager
def fetched_skill(source: Source) -> Iterator[FetchedSkill]:
    """Yield the source's one skill and its risk findings. Its files last as long as the context."""
    max_size = DEFAULTS["max_file_size"]
    with fetch.fetched(source) as checkout:
        candidates = Contents(checkout.start, checkout.folder, max_size).candidates
        candidate = _only_candidate(candidates, source.skill)
        candidate = Ignored(checkout, [candidate]).applied_to(candidate)
        require_safe(candidate)
        root = Root(os.path.dirname(candidate.unit), "user", "config")
        skill = read.read(candidate.path, max_size).skill(candidate.path, root, 0)
        if skill is None:
            raise SksError(f"{candidate.name} is not a readable skill.", "skill_not_found")
        yield FetchedSkill(skill, skill_files.risks(candidate))


def read_for_model(source_text: str, skill_name: str, any_url: bool) -> Preview:
    """Return a skill of a repository that a model names as `owner/repo` or, if `any_url`, by URL.

    A shared server must not allow any URL, or its clients could make it reach any address.
    """
    is_allowed_url = any_url and "://" in source_text
    if not is_allowed_url and not _is_on_github(source_text):
        message = "source must be owner/repo, as search_skills_online gives it."
        raise UsageError(message, "invalid_source")
    source = sources.checked(sources.remote(source_text))._replace(skill=skill_name)
    with fetched_skill(source) as (skill, risks):
        text = Document.of(skill).text
    name = "".join(char for char in skill.name if char.isalnum() or char in "-_.")
    return Preview(name[:_MAX_NAME], source.public, text, risks)


def _is_on_github(source_text: str) -> bool:
    if not sources.SHORTHAND.fullmatch(source_text):
        return False
    return sources.remote(source_text).location.startswith("https://github.com/")


def _only_candidate(candidates: list[Candidate], name: str | None) -> Candidate:
    chosen = choosing.choose(candidates, [name] if name else [])
    if len(chosen) > 1:
        names = ", ".join(candidate.name for candidate in chosen[:_MOST_SKILLS_NAMED])
        raise SksError(f"The source has several skills. Name one with @: {names}", "ambiguous_name")
    return chosen[0]
