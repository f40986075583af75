"""Carries out `sks adopt`: by switches, by moves, or in reverse."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sks.base.errors import SksError, UsageError
from sks.base.names import folded
from sks.library import Library
from sks.operations.connect import ledger
from sks.operations.connect.adopt import hazards, moving, switching
from sks.operations.connect.adopt.plan import Plan
from sks.skills import additions, agents
from sks.skills.locations import Loaded
from sks.storage import jobs, writing
from sks.storage.writing import Resumed


class Request(NamedTuple):
    names: Sequence[str] = ()
    """The names or paths of skills. Without any, the request is for all of the agent's."""
    agent: str | None = None
    keep: Sequence[str] = ()
    """The skills that are to stay listed, now and in later runs."""
    move: bool = False
    """Whether to move folders instead of setting switches, or with `undo` to undo moves only."""
    undo: bool = False

    def command(self) -> list[str]:
        """Return the words by which the same request is known after an interruption."""
        words = ["adopt", *self.names]
        if self.agent:
            words += ["--agent", self.agent]
        for name in self.keep:
            words += ["--except", name]
        if self.move:
            words.append("--move")
        if self.undo:
            words.append("--undo")
        return words


def adopt(
    library: Library,
    request: Request,
    *,
    show: Callable[[Plan], None],
    confirm: Callable[[Plan], None],
    dry_run: bool = False,
) -> Plan | Resumed:
    """Take skills out of agents' listings, or put them back.

    `show` always gets the plan. If a listing is to change, `confirm` gets it next, and raises to
    refuse it.
    """
    _check(request)
    if resumed := writing.resume(request.command(), dry_run):
        return resumed
    keep = _names_to_keep(library, request.keep)
    plan = _plan_undo(request) if request.undo else _plan(library, request, keep)
    _rehearse_switches(plan, library)
    show(plan)
    has_changes = bool(plan.adopted or plan.relisted)
    if dry_run or not (has_changes or keep):
        return plan
    if has_changes:
        confirm(plan)
    with writing.exclusively():
        switching.keep_listed(keep)
        if request.names and not request.undo:
            switching.stop_keeping([*request.names, *plan.adopted])
        ledger.change(plan.new_switches, plan.dropped_switches)
        if plan.moves:
            jobs.run(moving.steps_of(plan), request.command())
    return plan


def _check(request: Request) -> None:
    if not (request.names or request.agent or request.keep or request.undo):
        raise UsageError("Name some skills, or an agent with --agent.")
    if request.keep and request.undo:
        raise UsageError("--except can't go with --undo. Name the skills to undo instead.")
    if both := set(map(folded, request.names)) & set(map(folded, request.keep)):
        raise UsageError(f"{min(both)} is both named and excepted.")
    agent = agents.named(request.agent) if request.agent else None
    if agent and not (agent.switches or request.move or request.undo):
        raise UsageError(f"sks knows no switch in {agent.title}. --move moves its skills instead.")


def _names_to_keep(library: Library, references: Sequence[str]) -> list[str]:
    """Return the name of the skill that each name, folder's name or path stands for."""
    skills = library.skills() if references else []
    names = {folded(os.path.basename(skill.folder)): skill.name for skill in skills if skill.folder}
    names |= {folded(skill.name): skill.name for skill in skills}
    return [names.get(folded(text)) or library.find(text)[0].name for text in references]


def _plan(library: Library, request: Request, keep: list[str]) -> Plan:
    plan = Plan()
    if keep:
        plan.dropped_switches = switching.recorded(names=keep)
        moving.plan_moves_back(plan, keep, None)
    if not (request.names or request.agent):
        return plan
    # To name a skill is to overrule an earlier --except.
    kept = keep if request.names else [*keep, *additions.load().kept_listed]
    if request.move:
        moving.plan_moves_out(plan, library, request.names, request.agent, kept)
    else:
        _plan_switching(plan, library, request, kept)
    return plan


def _plan_undo(request: Request) -> Plan:
    plan = Plan()
    names = request.names or None
    known = moving.moved_names() | switching.switched_names()
    for name in request.names:
        if folded(name) not in known:
            raise SksError(f"No adopted skill is named {name!r}.", "skill_not_found")
    if not request.move:
        agent = agents.named(request.agent) if request.agent else None
        plan.dropped_switches = switching.recorded(agent, names)
    moving.plan_moves_back(plan, names, request.agent)
    return plan


def _plan_switching(plan: Plan, library: Library, request: Request, kept: list[str]) -> None:
    chosen = [agents.named(request.agent)] if request.agent else agents.installed()
    located, config = library.located(), library.config()
    loaded_in = {
        agent.name: [one for one in located.loaded_by(agent, config) if one.scope == "user"]
        for agent in chosen
    }
    switchable = [agent for agent in chosen if agent.switches]
    adoptable = [one for agent in switchable for one in loaded_in[agent.name]]
    wanted = _paths_named(library, request.names, adoptable)
    staying = plan.skipped if request.names else plan.left_listed
    for agent in switchable:
        survey = switching.survey(library, agent, kept, only=wanted or None)
        staying |= {loaded.path: reason for loaded, reason in survey.skipped}
        plan.new_switches += {switch.place: switch for _, switch in survey.needed}.values()
        if survey.needed and (warning := hazards.of_stranding(agent)):
            plan.warnings.append(warning)
    for agent in chosen:
        if not agent.switches and any(one.skill.path in wanted for one in loaded_in[agent.name]):
            plan.warnings.append(f"sks knows no switch in {agent.title}, whose listing stays.")


def _rehearse_switches(plan: Plan, library: Library) -> None:
    """Add what the switches save to the plan. Raise now if a settings file can't be edited."""
    rehearsal = ledger.change(plan.new_switches, plan.dropped_switches, dry_run=True)
    for switch in rehearsal.left:
        plan.warnings.append(f"Your own switch for {switch.skill} stays in {switch.path}.")
    plan.tokens_saved += switching.tokens_saved(library, plan.new_switches, plan.dropped_switches)


def _paths_named(library: Library, references: Sequence[str], adoptable: list[Loaded]) -> set[str]:
    """Return the paths of the skills that the references stand for. Each must be adoptable."""
    by_name: dict[str, set[str]] = {}
    for loaded in adoptable:
        for name in switching.names_of(loaded):
            by_name.setdefault(name, set()).add(loaded.skill.path)
    by_real_path = {os.path.realpath(one.path): {one.skill.path} for one in adoptable}
    paths: set[str] = set()
    for reference in references:
        matches = by_name.get(folded(reference))
        if matches is None:
            where = library.find(reference)[0].path
            matches = by_real_path.get(os.path.realpath(where))
        if matches is None:
            message = (
                f"{where} stays: it is in no user folder of an installed agent that has switches. "
                "--move takes skills from any agent's user folder."
            )
            raise SksError(message, "not_adoptable")
        paths |= matches
    return paths
