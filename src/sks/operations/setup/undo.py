"""Removes what `sks setup` added, and nothing that `connect`, `adopt` or the user did."""

from collections.abc import Callable, Sequence

from sks import agents
from sks.agents.agent import Agent
from sks.base.errors import SksError, explained
from sks.base.prose import count
from sks.operations.connect import adopt, bridge_skill, kept, ledger
from sks.operations.setup.result import Outcome, Setup, parts_of, skills_of
from sks.skills import additions
from sks.skills.additions import Addition
from sks.storage import writing


def undo(
    names: Sequence[str] = (),
    *,
    confirm: Callable[[Setup], object] | None = None,
    dry_run: bool = False,
) -> Setup:
    """Undo the setup of the named agents, or of all. One that fails doesn't stop the others.

    If anything would change, `confirm` gets the plan first, and raises to stop it.
    """
    chosen = _chosen(names)
    plan = Setup([_attempt(agent, dry_run=True) for agent in chosen])
    if dry_run or not chosen:
        return plan
    if confirm and plan.changed:
        confirm(plan)
    with writing.exclusively():
        result = Setup([_attempt(agent, dry_run=False) for agent in chosen])
        record = additions.load()
        if not any(one.purpose in ("adopt", "budget") for one in record.additions):
            kept.change(drop=record.kept_listed)
    return result


def _chosen(names: Sequence[str]) -> list[Agent]:
    """Return those of the named agents, or of all, that have been set up."""
    set_up = additions.load().agents_set_up()
    wanted = {agents.named(name).name for name in names} or set_up
    return [agent for agent in agents.AGENTS if agent.name in wanted & set_up]


def _attempt(agent: Agent, dry_run: bool) -> Outcome:
    try:
        return _undo_one(agent, dry_run)
    except (SksError, OSError) as error:
        return Outcome(agent, error=explained(error))


def _undo_one(agent: Agent, dry_run: bool) -> Outcome:
    record = additions.load()
    ours = [one for one in record.additions if one.by_setup and one.agent == agent.name]
    applied = ledger.change(drop=ours[::-1], dry_run=dry_run)  # the budget goes before the hook
    present = bridge_skill.remove_those_of_setup(agent, dry_run)
    return Outcome(
        agent,
        removed=parts_of(applied.removed, has_skill=bool(present)),
        listed_again=skills_of(applied.removed),
        paths=[*applied.paths, *present],
        steps=_steps(agent, applied.left),
    )


def _steps(agent: Agent, left: list[Addition]) -> list[str]:
    steps = [
        f"{'.'.join(addition.keys)} in {addition.path} was changed since, so it stays."
        for addition in left
    ]
    if adopted := [switch for switch in adopt.recorded_switches(agent) if not switch.by_setup]:
        skills = count(len(adopted), "skill")
        steps.append(f"`sks adopt` still has {skills} in {agent.title}. It has its own --undo.")
    return steps
