"""`sks add`: installs skills from a source, or from a list of sources."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks import agents as known_agents
from sks.base import textfile
from sks.base.errors import UsageError
from sks.base.text import did_you_mean
from sks.formats import yamltext
from sks.formats.yamltext import parse_boolean
from sks.install import choice, fetch, sources, upstream
from sks.install.fetch import Checkout
from sks.install.installer import Installer, Options, Outcome, Summary, recording_failure
from sks.install.placement import Placement, require_same_skill, require_usable_name
from sks.install.sources import Source
from sks.library import Library
from sks.skills.source.choosing import Candidate
from sks.storage.links import SetUpAgents
from sks.storage.plan import catch_up
from sks.storage.store import Store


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
    installer = Installer(library, Store.of(library.project, selection.local), options)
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
    installer = Installer(library, Store.of(library.project, selection.local), options)
    repositories = _load_repositories(path, only)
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
        require_usable_name(as_name)
    options = installer.options
    set_up = SetUpAgents(installer.store, installer.library.notify, selection.no_agents)
    names = list(selection.names)
    if source.skill:
        names.append(source.skill)
    outcomes = []
    planned = []
    catch_up(options.consent)
    with fetch.fetched(source) as checkout:
        entries = installer.store.lock().skills
        found = choice.to_install(installer.library, checkout, names)
        if as_name:
            _require_one(found.chosen)
        for candidate in found.chosen:
            outcome = Outcome(as_name or candidate.name)
            outcomes.append(outcome)
            with recording_failure(outcome):
                name = as_name or candidate.folder_name
                to_copy = found.ignored.applied_to(candidate)
                placement = Placement(
                    installer.store,
                    name,
                    entries.get(name),
                    checkout,
                    to_copy,
                    rename=bool(as_name),
                )
                _require_name_free(placement, checkout, options.force)
                agents = set_up.for_candidate(candidate, placement.target, list(selection.agents))
                planned.append(installer.check(placement, outcome, agents, exactly=options.force))

        if planned:
            seen = upstream.seen_in(installer.store, checkout, found.candidates)
            with recording_failure(*(pending.outcome for pending in planned)):
                installer.carry_out(planned, [seen], to_trust=source)
    return outcomes


def _require_name_free(placement: Placement, checkout: Checkout, force: bool) -> None:
    """Raise if another skill has this name. `force` replaces one from the same source."""
    if old := placement.old:
        has_moved = force or not os.path.exists(os.path.join(checkout.folder, old.path))
        require_same_skill(placement.name, old, placement.entry, has_moved)


def _require_one(chosen: list[Candidate]) -> None:
    if len(chosen) > 1:
        message = f"--as names one skill, not {len(chosen):,}. Choose it with --skill or --subdir."
        raise UsageError(message)


# Reads a list of repositories to import: `repositories: [{name, url, enabled}]`.


class Repository(NamedTuple):
    name: str
    url: str
    enabled: bool


def _load_repositories(path: str, only: Sequence[str]) -> list[Repository]:
    """Return the file's enabled repositories or, with `only`, those with these names."""
    repositories = [_repository(item, path, number) for number, item in enumerate(_items(path), 1)]
    if not only:
        return [repository for repository in repositories if repository.enabled]
    names = [repository.name for repository in repositories]
    for name in only:
        if name not in names:
            raise UsageError(f"{path} has no repository {name!r}.{did_you_mean(name, names)}")
    return [repository for repository in repositories if repository.name in only]


def _items(path: str) -> list[object]:
    """Return the items of the file's list. JSON is read as the YAML that it is."""
    try:
        raw = yamltext.load(textfile.read(path))
    except yamltext.YamlError as error:
        message = f"{path}:{error.line}: not valid YAML or JSON: {error}."
        raise UsageError(message, "invalid_config") from None
    items = _lowered(raw).get("repositories") if isinstance(raw, dict) else raw
    if not isinstance(items, list):
        message = f"{path}: expected `repositories:` and a list of {{name, url, enabled}}."
        raise UsageError(message, "invalid_config")
    return items


def _repository(item: object, path: str, number: int) -> Repository:
    """Read one item, which is a map or just a URL."""
    values = _lowered(item) if isinstance(item, dict) else {"url": item}
    url = values.get("url")
    enabled = parse_boolean(values.get("enabled", "true"))
    if not url or not isinstance(url, str) or enabled is None:
        message = f"{path}: entry {number} needs a url, and true or false for enabled."
        raise UsageError(message, "invalid_config")
    return Repository(str(values.get("name") or _last_part(url)), url, enabled)


def _last_part(url: str) -> str:
    without_query, _, _ = url.partition("?")
    return re.split("[/@]", without_query.rstrip("/"))[-1]


def _lowered(values: dict[str, object]) -> dict[str, object]:
    return {key.lower(): value for key, value in values.items()}
