"""`sks setup`: adds the MCP server and hook, or the bridge skill, to agents, and undoes that."""

from collections.abc import Sequence

from sks import agents
from sks.agent_settings import editor
from sks.agent_settings.editor import EditResult, SettingsEdits
from sks.agents import added_settings
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.base import programs
from sks.base.errors import UsageError
from sks.base.message import Message
from sks.base.text import pluralize
from sks.changes.consent import Consent
from sks.changes.execute import execute
from sks.changes.plan import Plan
from sks.library import Library
from sks.setup import adopt, bridge_skill, hook_entry, listing_budget, mcp_entry
from sks.setup.adopt import resolve_skill_names, update_kept_names
from sks.setup.context_cost import estimate_context_cost
from sks.setup.mcp_entry import UserServers
from sks.setup.outcome import (
    AgentOutcome,
    SetupResult,
    list_changed_parts,
    list_skill_names,
    plan_for_each_agent,
)
from sks.triggers.listing import count_without_triggers


def set_up_agents(
    library: Library,
    consent: Consent,
    servers: UserServers,
    names: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> SetupResult:
    """Set up the named agents, or all installed ones, continuing after a failure.

    The skills in `keep` keep their descriptions, now and in later runs.
    """
    result = execute(consent, _plan_setup, library, servers, _choose_agents(names), keep)
    if not consent.dry_run:
        library.sync()  # so that the first hook finds the index ready
    return result._replace(lacking_triggers=count_without_triggers(library))


def _plan_setup(
    plan: Plan, library: Library, servers: UserServers, chosen: list[Agent], keep: Sequence[str]
) -> SetupResult:
    run = _SetupRun(library, servers, resolve_skill_names(library, keep))
    update_kept_names(plan, add=run.keep)
    return plan_for_each_agent(plan, chosen, run.set_up)


def _choose_agents(names: Sequence[str]) -> list[Agent]:
    if names:
        return list(dict.fromkeys(map(agents.get_by_name, names)))
    found = [
        agent
        for agent in agents.list_installed()
        if agent.mcp or bridge_skill.list_unshared_folders(agent)
    ]
    if not found:
        raise UsageError(Message("No agent was found. Name yours, as in `sks setup claude-code`."))
    return found


class _SetupRun:
    def __init__(self, library: Library, servers: UserServers, keep: list[str]) -> None:
        self._servers = servers
        self.keep = keep
        self._config = library.config()
        self._locator = library.make_skill_locator()

    def set_up(self, plan: Plan, agent: Agent) -> AgentOutcome:
        return (
            self._set_up_server_and_hook(plan, agent)
            if agent.mcp
            else _set_up_bridge_skill(plan, agent)
        )

    def _set_up_server_and_hook(self, plan: Plan, agent: Agent) -> AgentOutcome:
        hook = hook_entry.build_edits_for_setup(plan, agent) if agent.hook else SettingsEdits()
        server = mcp_entry.build_edits_for_setup(plan, agent, self._servers)
        budget_plan = listing_budget.plan_budget(
            agent, self._locator.find_skills_loaded_by(agent, self._config), self.keep
        )
        edits = SettingsEdits(
            add=[*hook.add, *server.add, *budget_plan.edits.add],
            drop=[*hook.drop, *server.drop, *budget_plan.edits.drop],
            overwrite=hook.overwrite,
        )
        before = self._estimate_tokens(agent, AgentSettings(self._config.project), keep=())
        applied = editor.apply_edits(plan, edits)
        settings = AgentSettings(self._config.project, applied.values)
        bridges = bridge_skill.uninstall_setup_copies(plan, agent)
        added = list_changed_parts(applied.added)
        removed = list_changed_parts(applied.removed, has_skill=bool(bridges))
        return AgentOutcome(
            agent,
            added=added,
            removed=[part for part in removed if part not in added],
            under_budget=budget_plan.covered if "budget" in added else [],
            listed_again=list_skill_names(applied.removed),
            described=self.keep,
            tokens_saved=before - self._estimate_tokens(agent, settings, self.keep),
            keeps_listing=budget_plan.keeps_listing,
            paths=[*applied.paths, *bridges],
            remaining_steps=_list_manual_steps(agent, applied, settings),
        )

    def _estimate_tokens(self, agent: Agent, settings: AgentSettings, keep: Sequence[str]) -> int:
        return estimate_context_cost(
            agent, self._config, self._locator, settings, self._servers, keep, once_approved=True
        ).tokens


def _set_up_bridge_skill(plan: Plan, agent: Agent) -> AgentOutcome:
    paths = bridge_skill.install(plan, agent, None, by_setup=True).paths
    on_path = f"Put sks on your PATH, where {agent.title} looks for it."
    return AgentOutcome(
        agent,
        added=list_changed_parts([], has_skill=bool(paths)),
        tokens_saved=-bridge_skill.LISTED_TOKENS if paths else 0,
        keeps_listing=agent.why_listing_cannot_shrink,
        paths=paths,
        remaining_steps=[] if programs.which("sks") else [on_path],
    )


def _list_manual_steps(agent: Agent, applied: EditResult, settings: AgentSettings) -> list[str]:
    to_do = hook_entry.list_manual_steps(agent, settings) + mcp_entry.list_manual_steps(
        agent, settings, applied.paths
    )
    if cause := adopt.make_moved_skills_warning(agent):
        to_do.append(f"{agent.title}: {cause} Run `sks adopt --undo`, and then `sks setup` again.")
    return list(dict.fromkeys(to_do))


def undo_setup(plan: Plan, names: Sequence[str] = ()) -> SetupResult:
    """Remove what `sks setup` added, but nothing from `connect`, `adopt` or the user."""
    configured = added_settings.load().list_configured_agents()
    wanted = {agents.get_by_name(name).name for name in names} or configured
    chosen = [agent for agent in agents.AGENTS if agent.name in wanted & configured]
    result = plan_for_each_agent(plan, chosen, _undo_agent_setup)
    stored = editor.load_additions(plan)
    if chosen and not any(addition.purpose in ("adopt", "budget") for addition in stored.additions):
        update_kept_names(plan, drop=stored.kept_listed)
    return result


def _undo_agent_setup(plan: Plan, agent: Agent) -> AgentOutcome:
    stored = added_settings.load()
    ours = [
        addition
        for addition in stored.additions
        if addition.by_setup and addition.agent == agent.name
    ]
    applied = editor.apply_edits(plan, SettingsEdits(drop=ours[::-1]))
    present = bridge_skill.uninstall_setup_copies(plan, agent)
    return AgentOutcome(
        agent,
        removed=list_changed_parts(applied.removed, has_skill=bool(present)),
        listed_again=list_skill_names(applied.removed),
        paths=[*applied.paths, *present],
        remaining_steps=_list_manual_steps_after_undo(agent, applied.conflicts),
    )


def _list_manual_steps_after_undo(agent: Agent, conflicts: list[Addition]) -> list[str]:
    to_do = [
        f"{'.'.join(addition.keys)} in {addition.path} has been edited, so it is kept."
        for addition in conflicts
    ]
    if adopted := [
        override for override in adopt.list_adopt_overrides(agent) if not override.by_setup
    ]:
        skills = pluralize(len(adopted), "skill")
        to_do.append(f"{agent.title} still has {skills} that you adopted. See `sks adopt --undo`.")
    return to_do
