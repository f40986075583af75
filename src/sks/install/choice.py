"""Reads a source without installing it: which skills `add` would take, or one skill's text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.text import one_line
from sks.install import fetch, skill_files, sources
from sks.install.fetch import Checkout
from sks.install.skill_files import Ignored, require_safe
from sks.install.sources import Source
from sks.library import Library
from sks.skills.config import DEFAULTS
from sks.skills.document import Document
from sks.skills.problem import Problem
from sks.skills.scan import read
from sks.skills.skill import Root, Skill
from sks.skills.source import choosing, omissions
from sks.skills.source.choosing import Candidate, Role
from sks.skills.source.contents import Contents, Gap

_MOST_SKILLS_NAMED = 20
_MAX_NAME = 64


class Choice(NamedTuple):
    candidates: list[Candidate]
    """All that the source holds."""
    chosen: list[Candidate]
    nested: list[Candidate]
    """The skills that come inside the chosen ones."""
    ignored: Ignored


def installable(
    library: Library, source_text: str, subdir: str = "", names: Sequence[str] = ()
) -> list[Candidate]:
    """Return the skills that `add` would install, with those that come inside them."""
    source = sources.within(sources.parse(source_text), subdir)
    with fetch.fetched(source) as checkout:
        choice = to_install(library, checkout, [*names, source.skill] if source.skill else [*names])
        safe = [one for one in choice.chosen if _passes(library, choice.ignored, one)]
    nested = choosing.nested(choice.nested, safe)
    for candidate in nested[: omissions.MOST_OF_A_KIND]:
        message = f"{candidate.name} comes inside another skill. --skill adds it alone."
        library.notify(one_line(message))
    return sorted(safe + nested, key=lambda candidate: candidate.name)


def _passes(library: Library, ignored: Ignored, candidate: Candidate) -> bool:
    """Tell whether the skill's files could be installed, and if not say why."""
    try:
        require_safe(ignored.applied_to(candidate))
    except SksError as error:
        library.notify(one_line(f"{error} It can't be installed."))
        return False
    return True


def to_install(library: Library, checkout: Checkout, names: list[str]) -> Choice:
    """Return the skills to install. One that git ignores comes only if it was asked for."""
    contents = Contents(checkout.start, checkout.folder, library.config().max_file_size)
    ignored = Ignored(checkout, contents.candidates)

    def preference(candidate: Candidate) -> tuple[bool, bool]:
        return candidate.role >= Role.BUNDLED, ignored.has(candidate)

    chosen = []
    staying = []
    preferred_first = sorted(contents.candidates, key=preference)
    for candidate in announced(library, contents, preferred_first, names, checkout.source.subdir):
        was_asked_for = bool(names) or candidate.unit == contents.start
        if was_asked_for or not ignored.has(candidate):
            chosen.append(candidate)
        else:
            message = f"stays, since Git ignores it. --skill {candidate.name} adds it."
            staying.append(Gap(candidate.path, "skills that git ignores", message))
    _tell(library, contents, staying)
    unignored = [candidate for candidate in contents.candidates if not ignored.has(candidate)]
    return Choice(contents.candidates, chosen, choosing.nested(unignored, chosen), ignored)


def announced(
    library: Library,
    contents: Contents,
    candidates: list[Candidate],
    names: list[str],
    subdir: str = "",
) -> list[Candidate]:
    """Choose among the candidates, the preferred first, and tell the user what is left out."""
    try:
        chosen = choosing.choose(candidates, names)
    except SksError:
        # What was wanted may be in a submodule, or too large.
        gaps = contents.gaps if names else omissions.gaps(contents, [], whole=True)
        _tell(library, contents, gaps)
        raise
    _tell(library, contents, omissions.gaps(contents, chosen, whole=not names, subdir=subdir))
    return chosen


def _tell(library: Library, contents: Contents, gaps: Iterable[Gap]) -> None:
    for line in omissions.lines(gaps, contents.top):
        library.notify(line)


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
