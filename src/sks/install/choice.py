"""Chooses which of a source's skills `add` and `link` take, and names those that are left out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sks.base.errors import SksError
from sks.base.text import one_line
from sks.install import fetch, sources
from sks.install.fetch import Checkout
from sks.install.skill_files import Ignored, require_safe
from sks.library import Library
from sks.skills.source import choosing, omissions
from sks.skills.source.choosing import Candidate, Role
from sks.skills.source.contents import Contents, Gap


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
