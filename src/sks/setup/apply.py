"""`sks setup`: gives agents the server and the hook, or the bridge skill, and undoes that."""

from collections.abc import Sequence

from sks import agents
from sks.agents.agent import Agent
from sks.agents.settings import AgentSettings
from sks.base import programs
from sks.base.errors import UsageError
from sks.base.text import count
from sks.library import Library
from sks.servers import server_list
from sks.setup import adopt, bridge_skill, budget, hook_entry, mcp_entry
from sks.setup.adopt import change_kept, names_to_keep
from sks.setup.budget import context_cost
from sks.setup.outcome import Outcome, Setup, for_each_agent, parts_of, skills_of
from sks.skills import additions
from sks.skills.additions import Addition
from sks.storage import agent_settings
from sks.storage.agent_settings import Applied, Edits
from sks.storage.plan import Consent, Plan, carry_out
from sks.triggers.stored import count_lacking


def set_up(
    library: Library, consent: Consent, names: Sequence[str] = (), keep: Sequence[str] = ()
) -> Setup:
    """Set up the named agents, or all that are installed. One that fails doesn't stop the others.

    The skills in `keep` keep their descriptions, now and later.
    """
    server_list.warn_if_damaged(library.notify)
    result = carry_out(consent, _plan_setup, library, _chosen(names), keep)
    if not consent.dry_run:
        library.sync()  # so that the first hook finds the index ready
    return result._replace(lacking_triggers=count_lacking(library))


def _plan_setup(plan: Plan, library: Library, chosen: list[Agent], keep: Sequence[str]) -> Setup:
    run = _Run(library, names_to_keep(library, keep))
    change_kept(plan, add=run.keep)
    return for_each_agent(plan, chosen, run.set_up)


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

    def set_up(self, plan: Plan, agent: Agent) -> Outcome:
        return self._with_server(plan, agent) if agent.mcp else _with_bridge(plan, agent)

    def _with_server(self, plan: Plan, agent: Agent) -> Outcome:
        hook = hook_entry.planned_by_setup(plan, agent) if agent.hook else Edits()
        server = mcp_entry.planned_by_setup(plan, agent)
        shortening = budget.planned(agent, self._located.loaded_by(agent, self._config), self.keep)
        edits = Edits(
            add=[*hook.add, *server.add, *shortening.edits.add],
            drop=[*hook.drop, *server.drop, *shortening.edits.drop],
            unrecorded=hook.unrecorded,
        )
        before = self._tokens(agent, AgentSettings(self._config.project), keep=())
        applied = agent_settings.change(plan, edits)
        settings = AgentSettings(self._config.project, applied.values)
        bridges = bridge_skill.remove_those_of_setup(plan, agent)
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
            to_do=_to_do(agent, applied, settings),
        )

    def _tokens(self, agent: Agent, settings: AgentSettings, keep: Sequence[str]) -> int:
        return context_cost(agent, self._config, self._located, settings, keep).tokens


def _with_bridge(plan: Plan, agent: Agent) -> Outcome:
    paths = bridge_skill.add(plan, agent, None, by_setup=True).paths
    on_path = f"Put sks on your PATH, where {agent.title} looks for it."
    return Outcome(
        agent,
        added=parts_of([], has_skill=bool(paths)),
        tokens_saved=-bridge_skill.LISTED_TOKENS if paths else 0,
        keeps_listing=agent.why_listing_stays,
        paths=paths,
        to_do=[] if programs.find("sks") else [on_path],
    )


def _to_do(agent: Agent, applied: Applied, settings: AgentSettings) -> list[str]:
    to_do = hook_entry.to_do(agent, settings) + mcp_entry.to_do(agent, settings, applied.paths)
    if cause := adopt.note_on_moves(agent):
        to_do.append(f"{agent.title}: {cause} Run `sks adopt --undo`, and then `sks setup` again.")
    return list(dict.fromkeys(to_do))


# Removes what `sks setup` added, and nothing that `connect`, `adopt` or the user did.


def undo(plan: Plan, names: Sequence[str] = ()) -> Setup:
    """Undo the setup of the named agents, or of all. One that fails doesn't stop the others."""
    set_up = additions.load().agents_set_up()
    wanted = {agents.named(name).name for name in names} or set_up
    chosen = [agent for agent in agents.AGENTS if agent.name in wanted & set_up]
    result = for_each_agent(plan, chosen, _undo_one)
    record = agent_settings.load_additions(plan)
    if chosen and not any(one.purpose in ("adopt", "budget") for one in record.additions):
        change_kept(plan, drop=record.kept_listed)
    return result


def _undo_one(plan: Plan, agent: Agent) -> Outcome:
    record = additions.load()
    ours = [one for one in record.additions if one.by_setup and one.agent == agent.name]
    applied = agent_settings.change(plan, Edits(drop=ours[::-1]))
    present = bridge_skill.remove_those_of_setup(plan, agent)
    return Outcome(
        agent,
        removed=parts_of(applied.removed, has_skill=bool(present)),
        listed_again=skills_of(applied.removed),
        paths=[*applied.paths, *present],
        to_do=_left_after_undoing(agent, applied.left),
    )


def _left_after_undoing(agent: Agent, left: list[Addition]) -> list[str]:
    to_do = [
        f"{'.'.join(addition.keys)} in {addition.path} was changed since, so it stays."
        for addition in left
    ]
    if adopted := [switch for switch in adopt.recorded_switches(agent) if not switch.by_setup]:
        skills = count(len(adopted), "skill")
        to_do.append(f"{agent.title} still has {skills} that you adopted. See `sks adopt --undo`.")
    return to_do
