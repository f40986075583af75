"""Gives agents the MCP server and the hook, or else the bridge skill, in the user's settings."""

import shutil
from collections.abc import Callable, Sequence

from sks import agents
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.base.errors import SksError, UsageError, explained
from sks.library import Library
from sks.operations.connect import (
    adopt,
    bridge_skill,
    context_cost,
    hook_entry,
    kept,
    ledger,
    mcp_entry,
)
from sks.operations.connect.ledger import Applied, Edits
from sks.operations.setup import budget
from sks.operations.setup.result import Outcome, Setup, parts_of, skills_of
from sks.operations.triggers.listing import count_lacking
from sks.skills import additions
from sks.storage import writing


def set_up(
    library: Library,
    names: Sequence[str] = (),
    *,
    keep: Sequence[str] = (),
    confirm: Callable[[Setup], object] | None = None,
    dry_run: bool = False,
) -> Setup:
    """Set up the named agents, or all that are installed. One that fails doesn't stop the others.

    The skills in `keep` keep their descriptions, now and later. If anything would change, `confirm`
    gets the plan first, and raises to stop it.
    """
    chosen = _chosen(names)
    additions.load()  # damage to the record would stop every agent, so it is reported once
    run = _Run(library, kept.names_of(library, keep))
    result = Setup([run.attempt(agent, dry_run=True) for agent in chosen])
    if not dry_run:
        if confirm and result.changed:
            confirm(result)
        with writing.exclusively():
            kept.change(add=run.keep)
            if result.changed:
                result = Setup([run.attempt(agent, dry_run=False) for agent in chosen])
        library.sync()  # so that the first hook finds the index ready
    return result._replace(lacking_triggers=count_lacking(library))


def _chosen(names: Sequence[str]) -> list[Agent]:
    if names:
        return list(dict.fromkeys(map(agents.named, names)))
    found = [
        agent for agent in agents.installed() if agent.mcp or bridge_skill.unshared_folders(agent)
    ]
    if not found:
        raise UsageError("No agent was found. Name yours, as in `sks setup claude-code`.")
    return found


class _Run:
    """What the agents of one command share."""

    def __init__(self, library: Library, keep: list[str]) -> None:
        self.keep = keep
        self._config = library.config()
        self._located = library.located()

    def attempt(self, agent: Agent, dry_run: bool) -> Outcome:
        try:
            if agent.mcp is None:
                return _with_bridge(agent, dry_run)
            return self._with_server(agent, dry_run)
        except (SksError, OSError) as error:
            return Outcome(agent, error=explained(error))

    def _with_server(self, agent: Agent, dry_run: bool) -> Outcome:
        hook = hook_entry.planned_by_setup(agent) if agent.hook else Edits()
        server = mcp_entry.planned_by_setup(agent)
        shortening = budget.planned(agent, self._located.loaded_by(agent, self._config), self.keep)
        edits = Edits(
            add=[*hook.add, *server.add, *shortening.edits.add],
            drop=[*hook.drop, *server.drop, *shortening.edits.drop],
            erase=hook.erase,
        )
        before = self._tokens(agent, AgentSettings(self._config.project), keep=())
        applied = ledger.change(*edits, dry_run=dry_run)
        settings = AgentSettings(self._config.project, applied.values)
        bridges = bridge_skill.remove_those_of_setup(agent, dry_run)
        added = parts_of(applied.added)
        removed = parts_of(applied.removed, has_skill=bool(bridges))
        return Outcome(
            agent,
            added=added,
            removed=[part for part in removed if part not in added],
            under_budget=shortening.covered if "budget" in added else [],
            listed_again=skills_of(applied.removed),
            tokens_saved=before - self._tokens(agent, settings, self.keep),
            keeps_listing=shortening.keeps_listing,
            paths=[*applied.paths, *bridges],
            steps=_steps(agent, applied, settings),
        )

    def _tokens(self, agent: Agent, settings: AgentSettings, keep: Sequence[str]) -> int:
        return context_cost.of(agent, self._config, self._located, settings, keep).tokens


def _with_bridge(agent: Agent, dry_run: bool) -> Outcome:
    paths = bridge_skill.install(agent, None, dry_run=dry_run, by_setup=True).paths
    on_path = f"Put sks on your PATH, where {agent.title} looks for it."
    return Outcome(
        agent,
        added=parts_of([], has_skill=bool(paths)),
        tokens_saved=-bridge_skill.LISTED_TOKENS if paths else 0,
        keeps_listing=agent.why_listing_stays,
        paths=paths,
        steps=[] if shutil.which("sks") else [on_path],
    )


def _steps(agent: Agent, applied: Applied, settings: AgentSettings) -> list[str]:
    steps = hook_entry.steps(agent, settings) + mcp_entry.steps(agent, settings, applied.paths)
    if cause := adopt.note_on_moves(agent):
        steps.append(f"{agent.title}: {cause} Run `sks adopt --undo`, and then `sks setup` again.")
    return list(dict.fromkeys(steps))
