"""Installs skills from a source or from a list of sources, and says what a source offers."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks import agents as known_agents
from sks.base.errors import UsageError
from sks.library import Library
from sks.operations.install import (
    choice,
    fetch,
    lock_trust,
    renaming,
    repository_list,
    sources,
    upstream,
)
from sks.operations.install.fetch import Checkout
from sks.operations.install.installer import Installer, Options
from sks.operations.install.outcome import Outcome, Summary, recording_failure
from sks.operations.install.placement import Placement
from sks.operations.install.sources import Source
from sks.skills.source.offer import Offer
from sks.storage.plan import Plan, carry_out, catch_up
from sks.storage.set_up_agents import SetUpAgents
from sks.storage.shelf import Shelf


class Selection(NamedTuple):
    """Which of a source's skills are added, and where they go."""

    names: Sequence[str] = ()
    """Without any, all that the source offers by default."""
    agents: Sequence[str] = ()
    """The agents into whose folders the skills are linked as well."""
    local: bool = False
    """Whether they go into the project, not the user's own folder."""
    subdir: str = ""
    """The folder of the source that they are taken from."""
    as_name: str | None = None
    """Another name for the one skill that is chosen."""
    no_agents: bool = False
    """Whether to leave out the links into the agents that have been set up."""


def add(library: Library, source_text: str, selection: Selection, options: Options) -> Summary:
    """Install skills from a git repository or a folder."""
    selection = _with_agents_named(selection)
    installer = Installer(library, Shelf.of(library.project, selection.local), options)
    return Summary(_add(installer, sources.parse(source_text), selection))


def add_from_list(
    library: Library,
    path: str,
    selection: Selection,
    options: Options,
    *,
    only: Sequence[str] = (),
    progress: Callable[[int, int, str], object] | None = None,
) -> Summary:
    """Install from each repository in a list file, or `only` some. A failure stops no other.

    Before each repository, `progress` gets its number, the total and its name.
    """
    selection = _with_agents_named(selection)
    installer = Installer(library, Shelf.of(library.project, selection.local), options)
    repositories = repository_list.load(path, only)
    base = os.path.dirname(os.path.abspath(path))
    outcomes = []
    for number, repository in enumerate(repositories, 1):
        if progress:
            progress(number, len(repositories), repository.name)
        as_a_whole = Outcome(repository.name)
        with recording_failure(as_a_whole):
            outcomes += _add(installer, sources.parse(repository.url, base), selection)
        if as_a_whole.error:
            outcomes.append(as_a_whole)
    return Summary(outcomes)


def _with_agents_named(selection: Selection) -> Selection:
    """Return the selection with each agent's own name, which the lock stores, for any alias."""
    return selection._replace(agents=[known_agents.named(name).name for name in selection.agents])


def _add(installer: Installer, source: Source, selection: Selection) -> list[Outcome]:
    source = sources.within(source, selection.subdir)
    as_name = selection.as_name
    if as_name is not None:
        renaming.require_usable(as_name)
    options = installer.options
    set_up = SetUpAgents(installer.shelf, installer.library.notify, selection.no_agents)
    names = list(selection.names)
    if source.skill:
        names.append(source.skill)
    outcomes = []
    planned = []
    catch_up(options.consent)
    with fetch.fetched(source) as checkout:
        entries = installer.shelf.lock().skills
        found = choice.to_install(installer.library, checkout, names)
        if as_name:
            _require_one(found.chosen)
        for offer in found.chosen:
            outcome = Outcome(as_name or offer.name)
            outcomes.append(outcome)
            with recording_failure(outcome):
                name = as_name or offer.folder_name
                to_copy = found.ignored.applied_to(offer)
                placement = Placement(
                    installer.shelf,
                    name,
                    entries.get(name),
                    checkout,
                    to_copy,
                    rename=bool(as_name),
                )
                _require_name_free(placement, checkout, options.force)
                agents = set_up.for_offer(offer, placement.target, list(selection.agents))
                planned.append(installer.check(placement, outcome, agents, exactly=options.force))

        def write(plan: Plan) -> None:
            installer.write(
                plan, planned, [upstream.seen_in(installer.shelf, checkout, found.offers)]
            )
            if not all(pending.outcome.error for pending in planned):
                lock_trust.note_source(plan, installer.shelf, source)

        if planned:
            with recording_failure(*(pending.outcome for pending in planned)):
                carry_out(options.consent, write)
    return outcomes


def _require_name_free(placement: Placement, checkout: Checkout, force: bool) -> None:
    """Raise if another skill has this name. `force` replaces one from the same source."""
    if old := placement.old:
        has_moved = force or not os.path.exists(os.path.join(checkout.folder, old.path))
        renaming.require_same_skill(placement.name, old, placement.entry, has_moved)


def _require_one(chosen: list[Offer]) -> None:
    if len(chosen) > 1:
        message = f"--as names one skill, not {len(chosen):,}. Choose it with --skill or --subdir."
        raise UsageError(message)
