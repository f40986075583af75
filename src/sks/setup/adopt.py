"""Has an agent list single skills by name alone, and undoes what any release of `adopt` did.

No skill is switched off or moved. Only the user's own skills get a switch: a project's are its
team's choice, and Claude Code has none for a plugin's.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sks import agents
from sks.agents.agent import Agent, Loaded
from sks.agents.settings import AgentSettings
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside
from sks.base.text import count, folded
from sks.formats.values import table_at
from sks.library import Library
from sks.skills import additions
from sks.skills.additions import Addition
from sks.skills.listing import Listing, Switches
from sks.skills.skill import BRIDGE_NAMES
from sks.storage import adoptions, agent_settings
from sks.storage.adoptions import Adoption
from sks.storage.agent_settings import Applied, Edits
from sks.storage.plan import Plan, Question


class Request(NamedTuple):
    names: Sequence[str] = ()
    """The names or paths of skills. Without any, the request is for all of the agent's."""
    agent: str | None = None
    keep: Sequence[str] = ()
    """The skills that are to keep their descriptions, now and in later runs."""
    undo: bool = False


@dataclass
class Adopted:
    new_switches: list[Addition] = field(default_factory=list)
    dropped_switches: list[Addition] = field(default_factory=list)
    moving_back: list[Adoption] = field(default_factory=list)
    tokens_saved: int = 0
    """The most that a conversation gains. It is negative when skills are listed again."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The paths of the skills that were asked for but can't be dealt with, and why."""
    left_listed: dict[str, str] = field(default_factory=dict)
    """The paths of the skills that are meant to stay as they are, and why."""
    warnings: list[str] = field(default_factory=list)

    @property
    def adopted(self) -> set[str]:
        return {switch.skill or "" for switch in self.new_switches}

    @property
    def relisted(self) -> set[str]:
        switched = {switch.skill or "" for switch in self.dropped_switches}
        return switched | {move.name for move in self.moving_back}

    def summary(self, adopt_verb: str, relist_verb: str) -> str:
        """Return a phrase such as "Adopt 2 skills and relist 1 skill"."""
        adopting = f"{adopt_verb} {count(len(self.adopted), 'skill')}"
        relisting = f"{relist_verb} {count(len(self.relisted), 'skill')}"
        if self.adopted and self.relisted:
            return f"{adopting} and {relisting.lower()}"
        return adopting if self.adopted else relisting

    @property
    def effect(self) -> str:
        verb = "costs" if self.tokens_saved < 0 else "saves"
        return f"{verb} up to {count(abs(self.tokens_saved), 'token')} in every conversation"

    def record(self) -> dict[str, object]:
        moved = [
            {"name": one.name, "from": one.target, "to": one.origin} for one in self.moving_back
        ]
        return {
            "switches_added": list(map(_switch_record, self.new_switches)),
            "switches_removed": list(map(_switch_record, self.dropped_switches)),
            "moved": moved,
            "skipped": self.skipped,
            "left_listed": self.left_listed,
            "warnings": self.warnings,
            "tokens_saved": self.tokens_saved,
        }


def adopt(plan: Plan, library: Library, request: Request) -> Adopted:
    """Take descriptions out of agents' listings, or put skills back as they were."""
    _check(request)
    keep = names_to_keep(library, request.keep)
    agent = agents.named(request.agent) if request.agent else None
    result = Adopted()
    if request.undo:
        _require_adopted(request.names)
        _choose_undoing(result, request.names, agent)
    elif keep:
        _choose_undoing(result, keep, None)
    if not request.undo and (request.names or agent):
        # To name a skill is to overrule an earlier --except.
        staying = keep if request.names else [*keep, *additions.load().kept_listed]
        _choose_switches(result, library, request.names, agent, set(map(folded, staying)))

    named = [*request.names, *result.adopted] if request.names and result.adopted else []
    change_kept(plan, add=keep, drop=named)
    applied = agent_settings.change(plan, Edits(result.new_switches, result.dropped_switches))
    for move in result.moving_back:
        adoptions.move_back(plan, move)
    adoptions.change(plan, drop=result.moving_back)

    for switch in applied.left:
        result.warnings.append(f"Your own switch for {switch.skill} stays in {switch.path}.")
    changed = {switch.agent for switch in result.new_switches + result.dropped_switches}
    savings = [_tokens_saved(library, agents.named(name), applied) for name in changed]
    result.tokens_saved += max(savings, key=abs, default=0)
    if result.adopted or result.relisted:
        question = f"{result.summary('Adopt', 'Relist')}? That {result.effect}."
        plan.require_consent(Question(question, warnings=list(_changes(result))))
    return result


def _changes(result: Adopted) -> Iterator[str]:
    """Yield a line for each settings file that changes, with the skills that it is for."""
    for verb, switches in (
        ("loses the switches of", result.dropped_switches),
        ("gets switches for", result.new_switches),
    ):
        for path in dict.fromkeys(switch.path for switch in switches):
            names = [switch.skill or "" for switch in switches if switch.path == path]
            yield f"  {path} {verb} {', '.join(names)}"
    for move in result.moving_back:
        yield f"  {move.target} -> {move.origin}"


def recorded_switches(agent: Agent | None = None, names: Iterable[str] = ()) -> list[Addition]:
    """Return the switches that adopting has set, in one agent and for these skills if given."""
    wanted = set(map(folded, names))
    switches = [switch for switch in additions.load().additions if switch.purpose == "adopt"]
    if agent is not None:
        switches = [switch for switch in switches if switch.agent == agent.name]
    return [switch for switch in switches if not wanted or _names_of_switch(switch) & wanted]


def _recorded_moves(agent: Agent | None) -> list[Adoption]:
    """Return the moves of earlier releases: all, or those out of one agent's folders."""
    moves = adoptions.load()
    if agent is None:
        return moves
    homes = agent.own_user_folders()
    return [move for move in moves if any(is_inside(move.origin, home) for home in homes)]


def note_on_moves(agent: Agent) -> str | None:
    """Return a sentence on the skills that the agent lacks because they were moved, if any."""
    try:
        away = [move for move in _recorded_moves(agent) if not os.path.lexists(move.origin)]
    except SksError:
        return None  # `adopt --undo` reports the damage
    movable = [move for move in away if os.path.lexists(move.target)]
    if not movable:
        return None
    return f"An earlier sks moved {count(len(movable), 'skill')} out of its folder."


def _check(request: Request) -> None:
    if not (request.names or request.agent or request.keep or request.undo):
        raise UsageError("Name some skills, or an agent with --agent.")
    if request.keep and request.undo:
        raise UsageError("--except can't go with --undo. Name the skills to undo instead.")
    if both := set(map(folded, request.names)) & set(map(folded, request.keep)):
        raise UsageError(f"{min(both)} is both named and excepted.")


def _require_adopted(names: Sequence[str]) -> None:
    known = {name for move in adoptions.load() for name in _names_of_move(move)}
    known |= {name for switch in recorded_switches() for name in _names_of_switch(switch)}
    for name in names:
        if folded(name) not in known:
            raise SksError(f"No adopted skill is named {name!r}.", "skill_not_found")


def _choose_undoing(result: Adopted, names: Sequence[str], agent: Agent | None) -> None:
    """Choose the switches to remove and the moves to reverse, for these names and this agent."""
    result.dropped_switches = recorded_switches(agent, names)
    wanted = set(map(folded, names))
    for move in reversed(_recorded_moves(agent)):
        if wanted and wanted.isdisjoint(_names_of_move(move)):
            continue
        has_origin, has_target = os.path.lexists(move.origin), os.path.lexists(move.target)
        if has_origin and has_target and not move.is_one_folder():
            result.skipped[move.target] = f"{move.origin} exists again"
        elif not has_origin and not has_target:
            result.skipped[move.target] = "it is gone; `sks restore` may have it"
        else:
            result.moving_back.append(move)
            result.tokens_saved -= move.tokens


def _choose_switches(
    result: Adopted, library: Library, names: Sequence[str], only: Agent | None, staying: set[str]
) -> None:
    located, config = library.located(), library.config()
    users_own = {
        agent: [one for one in located.loaded_by(agent, config) if _is_users_own(one)]
        for agent in ([only] if only else agents.installed())
    }
    if names:
        wanted = _paths_named(library, names, [one for own in users_own.values() for one in own])
        for own in users_own.values():
            own[:] = [one for one in own if one.skill.path in wanted]
    reasons: dict[Loaded, str] = {}
    for agent, own in users_own.items():
        switches = Switches(agent, AgentSettings())
        for loaded in own:
            setting = agent.switch_to_name_only(loaded)
            if setting is None:
                result.warnings.append(
                    f"{agent.title}'s listing stays, as {agent.why_listing_stays}."
                )
                break
            switch = Addition.of(setting, agent.name, "adopt", skill=loaded.skill.name)
            if switches.is_adopted(loaded):
                continue
            if reason := _why_it_stays(loaded, switches, staying):
                reasons[loaded] = reason
            else:
                result.new_switches.append(switch)
    (result.skipped if names else result.left_listed).update(
        {loaded.path: reason for loaded, reason in reasons.items()}
    )


def _why_it_stays(loaded: Loaded, switches: Switches, staying: set[str]) -> str | None:
    if loaded.names & staying:
        return "it is kept listed by --except"
    if switches.has_switch(loaded):
        return "it has a switch already in the agent's settings"
    if loaded.skill.disabled_by_header:
        return "it has disable-model-invocation, so it is not listed anyway"
    return None


def _is_users_own(loaded: Loaded) -> bool:
    return loaded.scope == "user" and loaded.skill.name not in BRIDGE_NAMES


def _paths_named(library: Library, references: Sequence[str], adoptable: list[Loaded]) -> set[str]:
    """Return the paths of the skills that the references stand for. Each must be adoptable."""
    by_name: dict[str, set[str]] = {}
    for loaded in adoptable:
        for name in loaded.names:
            by_name.setdefault(name, set()).add(loaded.skill.path)
    by_real_path = {os.path.realpath(one.path): {one.skill.path} for one in adoptable}
    paths: set[str] = set()
    for reference in references:
        matches = by_name.get(folded(reference))
        if matches is None:
            where = library.find(reference)[0].path
            matches = by_real_path.get(os.path.realpath(where))
        if matches is None:
            raise SksError(f"{where} stays: it is in no agent's user folder.", "not_adoptable")
        paths |= matches
    return paths


def _tokens_saved(library: Library, agent: Agent, applied: Applied) -> int:
    config = library.config()
    loaded = library.located().loaded_by(agent, config)
    before = Listing(agent, loaded, AgentSettings(config.project))
    after = Listing(agent, loaded, AgentSettings(config.project, applied.values))
    return before.tokens - after.tokens


def _names_of_switch(switch: Addition) -> set[str]:
    names = [switch.skill or ""]
    if not switch.is_item:
        names.append(switch.keys[-1])
    elif path := table_at(switch.value).get("path"):
        names.append(os.path.basename(os.path.dirname(str(path))))
    return set(map(folded, names))


def _names_of_move(move: Adoption) -> set[str]:
    return {folded(move.name), folded(os.path.basename(move.origin))}


def _switch_record(switch: Addition) -> dict[str, object]:
    return {"name": switch.skill, "agent": switch.agent, "file": switch.path}


def names_to_keep(library: Library, references: Sequence[str]) -> list[str]:
    """Return the name of the skill that each name, folder's name or path stands for."""
    if not references:
        return []
    skills = library.skills()
    folders = {os.path.basename(skill.folder): skill.name for skill in skills if skill.folder}
    links = {os.path.basename(alias): os.path.basename(alias) for alias, _ in library.aliases()}
    own = {skill.name: skill.name for skill in skills}
    names = {folded(spelling): name for spelling, name in (links | folders | own).items()}
    return [names.get(folded(text)) or library.find(text)[0].name for text in references]


def change_kept(plan: Plan, add: Sequence[str] = (), drop: Sequence[str] = ()) -> None:
    """Record some names, and forget others."""
    stored = agent_settings.load_additions(plan)
    names = {folded(name): name for name in [*stored.kept_listed, *add]}
    for name in drop:
        names.pop(folded(name), None)
    stored.kept_listed = list(names.values())
    agent_settings.save_additions(plan, stored)
