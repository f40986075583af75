"""Selects a source's skills for `add` and `link`, and tells the user which ones are skipped."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import relative_posix_path
from sks.base.text import to_single_line
from sks.install.gitignored_files import IgnoreFilter
from sks.install.placement import is_same_source
from sks.install.skill_files import require_safe_files
from sks.install.source import fetch, omissions, parsing, selecting
from sks.install.source.contents import Omission, SourceContents
from sks.install.source.fetch import Checkout
from sks.install.source.selecting import Candidate, Role
from sks.install.state.store import Store
from sks.library import Library

OfferState = Literal["new", "installed", "name_taken"]


class Choice(NamedTuple):
    candidates: list[Candidate]
    """Everything in the source."""
    chosen: list[Candidate]
    nested: list[Candidate]
    """The skills inside the chosen ones, which are installed with them."""
    ignored: IgnoreFilter


def list_installable(
    library: Library, source_text: str, subdir: str = "", names: Sequence[str] = ()
) -> dict[Candidate, OfferState]:
    """Return the skills that `add` would install, including nested ones, by name."""
    source = parsing.with_subdir(parsing.parse_source(source_text), subdir)
    with fetch.open_checkout(source, progress=library.progress) as checkout:
        choice = choose_for_install(
            library, checkout, [*names, source.skill] if source.skill else [*names]
        )
        safe = [one for one in choice.chosen if _is_safe_or_report(library, choice.ignored, one)]
    nested = selecting.find_nested_skills(choice.nested, safe)
    for candidate in nested[: omissions.MAX_PER_KIND]:
        name = to_single_line(candidate.name)
        library.notify(
            Message("{name} is inside another skill. To install it alone, use --skill.", name=name)
        )
    return _find_states(library, checkout, sorted(safe + nested, key=lambda one: one.name))


def _find_states(
    library: Library, checkout: Checkout, candidates: list[Candidate]
) -> dict[Candidate, OfferState]:
    """A skill is installed if a lock file has its source and path, under any name."""
    names, paths = set[str](), set[str]()
    for store in (Store(), Store(library.project)):
        source = checkout.format_source_for_lock(store)
        with suppress(SksError):  # installing reports a damaged lock file
            entries = store.load_lock().skills
            names |= entries.keys()
            paths |= {one.path for one in entries.values() if is_same_source(one.source, source)}

    def find_state(candidate: Candidate) -> OfferState:
        if relative_posix_path(candidate.path, checkout.folder) in paths:
            return "installed"
        return "name_taken" if selecting.slugify(candidate.name) in names else "new"

    return {candidate: find_state(candidate) for candidate in candidates}


def _is_safe_or_report(library: Library, ignored: IgnoreFilter, candidate: Candidate) -> bool:
    try:
        require_safe_files(ignored.apply(candidate))
    except SksError as error:
        library.notify(Message("{error} It can't be installed.", error=error))
        return False
    return True


def choose_for_install(library: Library, checkout: Checkout, names: list[str]) -> Choice:
    """Choose the skills to install. A git-ignored one is included only if it was named."""
    contents = SourceContents(checkout.start, checkout.folder, library.config().max_file_size)
    ignored = IgnoreFilter(checkout, contents.candidates)

    def preference(candidate: Candidate) -> tuple[bool, bool]:
        return candidate.role >= Role.BUNDLED, ignored.is_ignored(candidate)

    chosen = []
    skipped = []
    preferred_first = sorted(contents.candidates, key=preference)
    for candidate in select_and_report(
        library, contents, preferred_first, names, checkout.source.subdir
    ):
        was_asked_for = bool(names) or candidate.install_path == contents.start
        if was_asked_for or not ignored.is_ignored(candidate):
            chosen.append(candidate)
        else:
            message = Message(
                "is skipped: git ignores it. To install it, pass --skill {name} to `sks add`.",
                name=candidate.name,
            )
            skipped.append(Omission(candidate.path, Message("skills that git ignores"), message))
    _report_omissions(library, contents, skipped)
    unignored = [
        candidate for candidate in contents.candidates if not ignored.is_ignored(candidate)
    ]
    return Choice(
        contents.candidates, chosen, selecting.find_nested_skills(unignored, chosen), ignored
    )


def select_and_report(
    library: Library,
    contents: SourceContents,
    candidates: list[Candidate],
    names: list[str],
    subdir: str = "",
) -> list[Candidate]:
    """Select among the candidates, preferring earlier ones, and report what is skipped."""
    try:
        chosen = selecting.select_skills(candidates, names)
    except SksError:
        # The requested skill may be in a submodule, or too large.
        found_omissions = (
            contents.omissions if names else omissions.find_omissions(contents, [], whole=True)
        )
        _report_omissions(library, contents, found_omissions)
        raise
    _report_omissions(
        library,
        contents,
        omissions.find_omissions(contents, chosen, whole=not names, subdir=subdir),
    )
    return chosen


def _report_omissions(
    library: Library, contents: SourceContents, found_omissions: Iterable[Omission]
) -> None:
    for line in omissions.format_omissions(found_omissions, contents.top):
        library.notify(line)
