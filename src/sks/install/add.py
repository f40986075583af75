"""`sks add`: installs skills from a source, or from a list of sources."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks import agents as known_agents
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.changes.execute import recover_if_needed
from sks.install import choose_skills, upstream
from sks.install.installer import Installer, InstallOptions
from sks.install.outcome import InstallOutcome, InstallSummary, record_errors
from sks.install.placement import Placement, require_same_skill, require_valid_name
from sks.install.source import fetch, parsing
from sks.install.source.fetch import Checkout
from sks.install.source.parsing import Source
from sks.install.source.repository_list import load_repositories
from sks.install.source.selecting import Candidate
from sks.install.state.agent_symlinks import LinkTargets
from sks.install.state.store import Store
from sks.library import Library


class Selection(NamedTuple):
    """Which of a source's skills to add, and where."""

    names: Sequence[str] = ()
    """If empty, the source's default skills."""
    agents: Sequence[str] = ()
    """The agents to link the skills into."""
    local: bool = False
    """Whether to install in the project, and not for the user."""
    subdir: str = ""
    """The folder of the source to take them from."""
    as_name: str | None = None
    """A new name, if exactly one skill is chosen."""
    no_agents: bool = False
    """Whether to skip linking into the agents that `setup` configured."""


def add_skills(
    library: Library, source_text: str, selection: Selection, options: InstallOptions
) -> InstallSummary:
    """Install skills from a git repository, a folder or an archive."""
    selection = _resolve_agent_aliases(selection)
    installer = Installer(library, Store.for_scope(library.project, selection.local), options)
    return InstallSummary(_add_from_source(installer, parsing.parse_source(source_text), selection))


def add_from_list(
    library: Library,
    path: str,
    selection: Selection,
    options: InstallOptions,
    *,
    only: Sequence[str] = (),
    progress: Callable[[int, int, str], object] | None = None,
) -> InstallSummary:
    """Install from each repository in a list file, or `only` some, continuing after failures.

    `progress` is called before each repository with its number, the total and its name.
    """
    selection = _resolve_agent_aliases(selection)
    installer = Installer(library, Store.for_scope(library.project, selection.local), options)
    repositories = load_repositories(path, only)
    base = os.path.dirname(os.path.abspath(path))
    outcomes = []
    for number, repository in enumerate(repositories, 1):
        if progress:
            progress(number, len(repositories), repository.name)
        repository_outcome = InstallOutcome(repository.name)
        with record_errors(repository_outcome):
            outcomes += _add_from_source(
                installer, parsing.parse_source(repository.url, base), selection
            )
        if repository_outcome.error:
            outcomes.append(repository_outcome)
    return InstallSummary(outcomes)


def _resolve_agent_aliases(selection: Selection) -> Selection:
    return selection._replace(
        agents=[known_agents.get_by_name(name).name for name in selection.agents]
    )


def _add_from_source(
    installer: Installer, source: Source, selection: Selection
) -> list[InstallOutcome]:
    source = parsing.with_subdir(source, selection.subdir)
    as_name = selection.as_name
    if as_name is not None:
        require_valid_name(as_name)
    options = installer.options
    link_targets = LinkTargets(installer.store, installer.library.notify, selection.no_agents)
    names = list(selection.names)
    if source.skill:
        names.append(source.skill)
    outcomes = []
    planned = []
    recover_if_needed(options.consent)
    with fetch.open_checkout(source, progress=installer.library.progress) as checkout:
        entries = installer.store.load_lock().skills
        found = choose_skills.choose_for_install(installer.library, checkout, names)
        if as_name:
            _require_one_skill_for_rename(found.chosen)
        for candidate in found.chosen:
            outcome = InstallOutcome(as_name or candidate.name)
            outcomes.append(outcome)
            with record_errors(outcome):
                name = as_name or candidate.folder_name
                to_copy = found.ignored.apply(candidate)
                placement = Placement(
                    installer.store,
                    name,
                    entries.get(name),
                    checkout,
                    to_copy,
                    rename=bool(as_name),
                )
                _require_name_free(placement, checkout, options.force)
                agents = link_targets.choose_agents_for_candidate(
                    candidate, placement.target, list(selection.agents)
                )
                planned.append(installer.check(placement, outcome, agents, exactly=options.force))

        if planned:
            seen = upstream.record_seen(installer.store, checkout, found.candidates)
            with record_errors(*(pending.outcome for pending in planned)):
                installer.install_batch(planned, [seen], to_trust=source)
            installer.report_dead_links(planned, found.candidates)
    return outcomes


def _require_name_free(placement: Placement, checkout: Checkout, force: bool) -> None:
    """Raise if another skill has this name. `force` replaces one from the same source."""
    if old := placement.old:
        has_moved = force or not os.path.exists(os.path.join(checkout.folder, old.path))
        require_same_skill(placement.name, old, placement.entry, has_moved)


def _require_one_skill_for_rename(chosen: list[Candidate]) -> None:
    if len(chosen) > 1:
        message = Message(
            "--as can rename only one skill, but {count:,} are selected. Choose one with "
            "--skill or --subdir.",
            count=len(chosen),
        )
        raise UsageError(message)
