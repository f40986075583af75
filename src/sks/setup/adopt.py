"""`sks adopt`: makes an agent list chosen skills by name only, and undoes any earlier `adopt`.

No skill is turned off or moved. Only user-level skills get an override: a project's are its team's
choice, and Claude Code has no override for a plugin's.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sks import agents
from sks.agent_settings import editor
from sks.agent_settings.editor import EditResult, SettingsEdits
from sks.agents import added_settings
from sks.agents.added_settings import Addition
from sks.agents.agent import Agent, AgentSkill
from sks.agents.listing import Listing
from sks.agents.overrides import AgentOverrides
from sks.agents.settings import AgentSettings
from sks.base.errors import SksError, UsageError
from sks.base.message import Message
from sks.base.paths import is_inside
from sks.base.text import fold_case, pluralize
from sks.changes.consent import Question
from sks.changes.plan import Plan
from sks.formats.values import dict_at
from sks.install.state import adoptions
from sks.install.state.adoptions import Adoption
from sks.library import Library
from sks.skills.skill import BRIDGE_NAMES


class AdoptRequest(NamedTuple):
    names: Sequence[str] = ()
    """Skill names or paths. If empty, all of the agent's skills."""
    agent: str | None = None
    keep: Sequence[str] = ()
    """The skills that keep their descriptions, now and in later runs."""
    undo: bool = False


@dataclass
class AdoptResult:
    new_overrides: list[Addition] = field(default_factory=list)
    dropped_overrides: list[Addition] = field(default_factory=list)
    moving_back: list[Adoption] = field(default_factory=list)
    tokens_saved: int = 0
    """The most that a conversation saves. Negative when descriptions are restored."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The requested skills that can't be changed, by path, each with a reason."""
    left_listed: dict[str, str] = field(default_factory=dict)
    """The skills that are deliberately left as they are, by path, each with a reason."""
    warnings: list[str] = field(default_factory=list)

    @property
    def adopted(self) -> set[str]:
        return {override.skill or "" for override in self.new_overrides}

    @property
    def relisted(self) -> set[str]:
        switched = {override.skill or "" for override in self.dropped_overrides}
        return switched | {move.name for move in self.moving_back}

    def summary(self, adopt_verb: str, relist_verb: str) -> str:
        """Return a phrase such as "Adopt 2 skills and relist 1 skill"."""
        adopting = f"{adopt_verb} {pluralize(len(self.adopted), 'skill')}"
        relisting = f"{relist_verb} {pluralize(len(self.relisted), 'skill')}"
        if self.adopted and self.relisted:
            return f"{adopting} and {relisting.lower()}"
        return adopting if self.adopted else relisting

    @property
    def effect(self) -> str:
        verb = "costs" if self.tokens_saved < 0 else "saves"
        return f"{verb} up to {pluralize(abs(self.tokens_saved), 'token')} in every conversation"

    def record(self) -> dict[str, object]:
        moved = [
            {"name": item.name, "from": item.target, "to": item.origin} for item in self.moving_back
        ]
        return {
            "switches_added": list(map(_override_to_json, self.new_overrides)),
            "switches_removed": list(map(_override_to_json, self.dropped_overrides)),
            "moved": moved,
            "skipped": self.skipped,
            "left_listed": self.left_listed,
            "warnings": self.warnings,
            "tokens_saved": self.tokens_saved,
        }


def plan_name_only_overrides(plan: Plan, library: Library, request: AdoptRequest) -> AdoptResult:
    """Drop descriptions from agents' listings, or with `undo` restore them."""
    _validate_request(request)
    keep = resolve_skill_names(library, request.keep)
    agent = agents.get_by_name(request.agent) if request.agent else None
    result = AdoptResult()
    if request.undo:
        _require_adopted(request.names)
        _select_for_undo(result, request.names, agent)
    elif keep:
        _select_for_undo(result, keep, None)
    if not request.undo and (request.names or agent):
        # Naming a skill overrides an earlier --except.
        kept = keep if request.names else [*keep, *added_settings.load().kept_listed]
        _select_overrides(result, library, request.names, agent, set(map(fold_case, kept)))

    named = [*request.names, *result.adopted] if request.names and result.adopted else []
    update_kept_names(plan, add=keep, drop=named)
    applied = editor.apply_edits(
        plan, SettingsEdits(result.new_overrides, result.dropped_overrides)
    )
    for move in result.moving_back:
        adoptions.move_back(plan, move)
    adoptions.update(plan, drop=result.moving_back)

    for override in applied.conflicts:
        result.warnings.append(f"Your own setting for {override.skill} is kept in {override.path}.")
    changed = {override.agent for override in result.new_overrides + result.dropped_overrides}
    savings = [_count_tokens_saved(library, agents.get_by_name(name), applied) for name in changed]
    result.tokens_saved += max(savings, key=abs, default=0)
    if result.adopted or result.relisted:
        question = f"{result.summary('Adopt', 'Relist')}? That {result.effect}."
        plan.require_consent(Question(question, warnings=list(_describe_changes(result))))
    return result


def _describe_changes(result: AdoptResult) -> Iterator[str]:
    for verb, overrides in (
        ("no longer overrides", result.dropped_overrides),
        ("gets a name-only override for", result.new_overrides),
    ):
        for path in dict.fromkeys(override.path for override in overrides):
            names = [override.skill or "" for override in overrides if override.path == path]
            yield f"  {path} {verb} {', '.join(names)}"
    for move in result.moving_back:
        yield f"  {move.target} -> {move.origin}"


def list_adopt_overrides(agent: Agent | None = None, names: Iterable[str] = ()) -> list[Addition]:
    """Return the overrides that `adopt` added, optionally for one agent and some skills."""
    wanted = set(map(fold_case, names))
    overrides = [
        override for override in added_settings.load().additions if override.purpose == "adopt"
    ]
    if agent is not None:
        overrides = [override for override in overrides if override.agent == agent.name]
    return [override for override in overrides if not wanted or _casefold_names(override) & wanted]


def _list_skills_moved_by_old_releases(agent: Agent | None) -> list[Adoption]:
    """Return the moves made by earlier releases, optionally out of one agent's folders."""
    moves = adoptions.load()
    if agent is None:
        return moves
    folders = agent.own_user_folders()
    return [move for move in moves if any(is_inside(move.origin, folder) for folder in folders)]


def make_moved_skills_warning(agent: Agent) -> str | None:
    """Return a warning if an earlier release moved skills out of the agent's folders."""
    try:
        away = [
            move
            for move in _list_skills_moved_by_old_releases(agent)
            if not os.path.lexists(move.origin)
        ]
    except SksError:
        return None  # `adopt --undo` reports the damage
    movable = [move for move in away if os.path.lexists(move.target)]
    if not movable:
        return None
    return Message(
        "An earlier version of sks moved {skills} out of its folder.",
        skills=pluralize(len(movable), "skill"),
    )


def _validate_request(request: AdoptRequest) -> None:
    if not (request.names or request.agent or request.keep or request.undo):
        raise UsageError(Message("Name some skills, or an agent with --agent."))
    if request.keep and request.undo:
        raise UsageError(
            Message("--except can't be used with --undo. Name the skills to undo instead.")
        )
    if both := set(map(fold_case, request.names)) & set(map(fold_case, request.keep)):
        raise UsageError(
            Message("{name} is given both as a skill to adopt and in --except.", name=min(both))
        )


def _require_adopted(names: Sequence[str]) -> None:
    known = {name for move in adoptions.load() for name in _list_names_of_move(move)}
    known |= {name for override in list_adopt_overrides() for name in _casefold_names(override)}
    for name in names:
        if fold_case(name) not in known:
            raise SksError(
                Message("No adopted skill is named {name!r}.", name=name), "skill_not_found"
            )


def _select_for_undo(result: AdoptResult, names: Sequence[str], agent: Agent | None) -> None:
    """Select the overrides to remove and the moves to reverse."""
    result.dropped_overrides = list_adopt_overrides(agent, names)
    wanted = set(map(fold_case, names))
    for move in reversed(_list_skills_moved_by_old_releases(agent)):
        if wanted and wanted.isdisjoint(_list_names_of_move(move)):
            continue
        has_origin, has_target = os.path.lexists(move.origin), os.path.lexists(move.target)
        if has_origin and has_target and not move.is_same_folder():
            result.skipped[move.target] = f"{move.origin} already exists"
        elif not has_origin and not has_target:
            result.skipped[move.target] = "it no longer exists; `sks restore` may have it"
        else:
            result.moving_back.append(move)
            result.tokens_saved -= move.tokens


def _select_overrides(
    result: AdoptResult, library: Library, names: Sequence[str], only: Agent | None, kept: set[str]
) -> None:
    locator, config = library.make_skill_locator(), library.config()
    user_skills = {
        agent: [
            item for item in locator.find_skills_loaded_by(agent, config) if _is_user_level(item)
        ]
        for agent in ([only] if only else agents.list_installed())
    }
    if names:
        wanted = _resolve_references(
            library, names, [item for skills in user_skills.values() for item in skills]
        )
        for skills in user_skills.values():
            skills[:] = [item for item in skills if item.skill.path in wanted]
    reasons: dict[AgentSkill, str] = {}
    for agent, skills in user_skills.items():
        overrides = AgentOverrides(agent, AgentSettings())
        for loaded in skills:
            setting = agent.build_name_only_override(loaded)
            if setting is None:
                result.warnings.append(
                    f"{agent.title}'s listing is unchanged, because "
                    f"{agent.why_listing_cannot_shrink}."
                )
                break
            override = Addition.from_setting(setting, agent.name, "adopt", skill=loaded.skill.name)
            if overrides.is_adopted(loaded):
                continue
            if reason := _explain_why_not_adoptable(loaded, overrides, kept):
                reasons[loaded] = reason
            else:
                result.new_overrides.append(override)
    (result.skipped if names else result.left_listed).update(
        {loaded.path: reason for loaded, reason in reasons.items()}
    )


def _explain_why_not_adoptable(
    loaded: AgentSkill, overrides: AgentOverrides, kept: set[str]
) -> str | None:
    if loaded.names & kept:
        return "it is kept listed by --except"
    if overrides.has_override(loaded):
        return "the agent's settings already have an override for it"
    if loaded.skill.disabled_by_header:
        return "it has disable-model-invocation, so it is not listed anyway"
    return None


def _is_user_level(loaded: AgentSkill) -> bool:
    return loaded.scope == "user" and loaded.skill.name not in BRIDGE_NAMES


def _resolve_references(
    library: Library, references: Sequence[str], adoptable: list[AgentSkill]
) -> set[str]:
    """Return the paths of the named skills, or raise if one can't be adopted."""
    by_name: dict[str, set[str]] = {}
    for loaded in adoptable:
        for name in loaded.names:
            by_name.setdefault(name, set()).add(loaded.skill.path)
    by_real_path = {os.path.realpath(item.path): {item.skill.path} for item in adoptable}
    paths: set[str] = set()
    for reference in references:
        matches = by_name.get(fold_case(reference))
        if matches is None:
            where = library.find(reference)[0].path
            matches = by_real_path.get(os.path.realpath(where))
        if matches is None:
            raise SksError(
                Message(
                    "Can't adopt {where}: it is not in any agent's user-level folder.", where=where
                ),
                "not_adoptable",
            )
        paths |= matches
    return paths


def _count_tokens_saved(library: Library, agent: Agent, applied: EditResult) -> int:
    config = library.config()
    loaded = library.make_skill_locator().find_skills_loaded_by(agent, config)
    before = Listing(agent, loaded, AgentSettings(config.project))
    after = Listing(agent, loaded, AgentSettings(config.project, applied.values))
    return before.tokens - after.tokens


def _casefold_names(override: Addition) -> set[str]:
    names = [override.skill or ""]
    if not override.is_item:
        names.append(override.keys[-1])
    elif path := dict_at(override.value).get("path"):
        names.append(os.path.basename(os.path.dirname(str(path))))
    return set(map(fold_case, names))


def _list_names_of_move(move: Adoption) -> set[str]:
    return {fold_case(move.name), fold_case(os.path.basename(move.origin))}


def _override_to_json(override: Addition) -> dict[str, object]:
    return {"name": override.skill, "agent": override.agent, "file": override.path}


def resolve_skill_names(library: Library, references: Sequence[str]) -> list[str]:
    """Map each skill name, folder name or path to the skill's name."""
    if not references:
        return []
    skills = library.skills()
    folders = {os.path.basename(skill.folder): skill.name for skill in skills if skill.folder}
    links = {
        os.path.basename(alias): os.path.basename(alias) for alias, _ in library.list_path_aliases()
    }
    own = {skill.name: skill.name for skill in skills}
    names = {fold_case(spelling): name for spelling, name in (links | folders | own).items()}
    return [names.get(fold_case(text)) or library.find(text)[0].name for text in references]


def update_kept_names(plan: Plan, add: Sequence[str] = (), drop: Sequence[str] = ()) -> None:
    """Update the stored `--except` list."""
    stored = editor.load_additions(plan)
    names = {fold_case(name): name for name in [*stored.kept_listed, *add]}
    for name in drop:
        names.pop(fold_case(name), None)
    stored.kept_listed = list(names.values())
    editor.save_additions(plan, stored)
