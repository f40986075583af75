"""Removes what `sks setup` added, and nothing that `connect`, `adopt` or the user did."""

from collections.abc import Callable, Sequence

from sks.base.errors import SksError, explained
from sks.base.prose import count
from sks.operations.connect import bridge_skill, ledger
from sks.operations.connect.adopt import switching
from sks.operations.setup.apply import parts_of, skills_of
from sks.operations.setup.result import Outcome, Setup
from sks.skills import additions, agents
from sks.skills.additions import Addition
from sks.skills.agents import Agent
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
        if not switching.recorded():
            switching.stop_keeping(additions.load().kept_listed)
    return result


def _chosen(names: Sequence[str]) -> list[Agent]:
    """Return those of the named agents, or of all, that have been set up."""
    record = additions.load()
    set_up = {addition.agent for addition in record.additions if addition.by_setup}
    set_up.update(record.bridges.values())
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
    applied = ledger.change(drop=ours[::-1], dry_run=dry_run)  # the switches go before the hook
    bridges = [path for path, owner in record.bridges.items() if owner == agent.name]
    present = list(filter(bridge_skill.is_ours, bridges))
    if not dry_run:
        for path in bridges:
            bridge_skill.uninstall(path)
    return Outcome(
        agent,
        parts=parts_of(applied.removed, has_skill=bool(present)),
        listed_again=skills_of(applied.removed),
        paths=[*applied.paths, *present],
        steps=_steps(agent, applied.left),
    )


def _steps(agent: Agent, left: list[Addition]) -> list[str]:
    steps = [
        f"{'.'.join(addition.keys)} in {addition.path} was changed since, so it stays."
        for addition in left
    ]
    if adopted := [switch for switch in switching.recorded(agent) if not switch.by_setup]:
        skills = count(len(adopted), "skill")
        steps.append(f"`sks adopt` still hides {skills} from {agent.title}. It has its own --undo.")
    return steps
