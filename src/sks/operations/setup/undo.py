"""Removes what `sks setup` added, and nothing that `connect`, `adopt` or the user did."""

from collections.abc import Sequence

from sks import agents
from sks.agents.agent import Agent
from sks.base.prose import count
from sks.operations.connect import adopt, bridge_skill, kept
from sks.operations.setup.result import Outcome, Setup, for_each_agent, parts_of, skills_of
from sks.skills import additions
from sks.skills.additions import Addition
from sks.storage import agent_settings
from sks.storage.agent_settings import Edits
from sks.storage.plan import Plan


def undo(plan: Plan, names: Sequence[str] = ()) -> Setup:
    """Undo the setup of the named agents, or of all. One that fails doesn't stop the others."""
    set_up = additions.load().agents_set_up()
    wanted = {agents.named(name).name for name in names} or set_up
    chosen = [agent for agent in agents.AGENTS if agent.name in wanted & set_up]
    result = for_each_agent(plan, chosen, _undo_one)
    record = agent_settings.load_record(plan)
    if chosen and not any(one.purpose in ("adopt", "budget") for one in record.additions):
        kept.change(plan, drop=record.kept_listed)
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
        steps=_left_after_undoing(agent, applied.left),
    )


def _left_after_undoing(agent: Agent, left: list[Addition]) -> list[str]:
    steps = [
        f"{'.'.join(addition.keys)} in {addition.path} was changed since, so it stays."
        for addition in left
    ]
    if adopted := [switch for switch in adopt.recorded_switches(agent) if not switch.by_setup]:
        skills = count(len(adopted), "skill")
        steps.append(f"`sks adopt` still has {skills} in {agent.title}. It has its own --undo.")
    return steps
