"""Moves skills out of agents' user folders, where each costs context, and back again."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sks.base import places
from sks.base.errors import SksError, UsageError
from sks.base.paths import is_inside, link_text, relative
from sks.library import Library
from sks.skills import agents
from sks.skills.cost import context_cost
from sks.skills.scan import read
from sks.skills.skill import Root
from sks.storage import jobs, steps, writing
from sks.storage.adoptions import Adoption, journal
from sks.storage.links import links_in_skill_folders, points_to
from sks.storage.shelf import Shelf
from sks.storage.writing import Resumed

# Claude Code manages `synced` itself. `sks` is the skill that tells an agent where the others went.
_NEVER_ADOPTED = ("synced", "sks", "node_modules")


class Move(NamedTuple):
    name: str
    old_path: str
    new_path: str


@dataclass
class Plan:
    """The skills that move, and those that can't."""

    is_undo: bool
    adoptions: list[Adoption] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Paths that stay, and why."""

    @property
    def moves(self) -> list[Move]:
        if self.is_undo:
            return [Move(skill.name, skill.target, skill.origin) for skill in self.adoptions]
        return [Move(skill.name, skill.origin, skill.target) for skill in self.adoptions]

    @property
    def tokens(self) -> int:
        """What the skills cost in every conversation while an agent has them."""
        return sum(adoption.tokens for adoption in self.adoptions)

    def record(self) -> dict[str, object]:
        moved = [
            {"name": move.name, "from": move.old_path, "to": move.new_path} for move in self.moves
        ]
        saved = -self.tokens if self.is_undo else self.tokens
        return {"moved": moved, "skipped": self.skipped, "tokens_saved": saved}


class _Candidate(NamedTuple):
    main_file: str
    adoption: Adoption


def adopt(
    library: Library,
    names: list[str],
    agent: str | None,
    *,
    show: Callable[[Plan], None],
    confirm: Callable[[Plan], None],
    undo: bool = False,
    dry_run: bool = False,
) -> Plan | Resumed:
    """Move the named skills, or all of an agent's, to the user's own folder, or `undo` that.

    `show` always gets the plan. If anything is to move, `confirm` gets it next, and raises to
    refuse it.
    """
    if not (names or agent or undo):
        raise UsageError("Name some skills, or an agent with --agent.")
    command = ["adopt", *names]
    if agent:
        command += ["--agent", agent]
    if undo:
        command.append("--undo")
    if resumed := writing.resume(command, dry_run):
        return resumed
    plan = _plan_undo(names, agent) if undo else _plan(library, names, agent)
    show(plan)
    if plan.adoptions and not dry_run:
        confirm(plan)
        with writing.exclusively():
            jobs.run(_steps(plan), command)
    return plan


def _steps(plan: Plan) -> list[steps.Step]:
    """Return the plan's steps. The journal has each move throughout, so that it can be undone."""
    if plan.is_undo:
        undoing = [steps.UndoAdoption(move=adoption) for adoption in plan.adoptions]
        return [*undoing, steps.SetAdoptions(drop=plan.adoptions)]
    moving = [steps.Adopt(move=adoption) for adoption in plan.adoptions]
    return [steps.SetAdoptions(add=plan.adoptions), *moving]


def _plan(library: Library, names: list[str], agent: str | None) -> Plan:
    homes = _user_folders(agent)
    candidates = list(_candidates(homes, library.config().max_file_size))
    if names:
        chosen = [_named(library, candidates, name) for name in names]
    else:
        chosen = [candidate.adoption for candidate in candidates]
    # A skill that is named leaves every agent.
    homes_to_leave = homes if names else []
    links = links_in_skill_folders(library.project)
    plan = Plan(is_undo=False)
    for adoption in chosen:
        _note_links(adoption, links, homes_to_leave)
        if reason := _obstacle(adoption, plan.adoptions):
            plan.skipped[adoption.origin] = reason
        else:
            plan.adoptions.append(adoption)
    return plan


def _plan_undo(names: list[str], agent: str | None) -> Plan:
    plan = Plan(is_undo=True)
    for adoption in reversed(_adopted(names, agent)):
        has_origin = os.path.lexists(adoption.origin)
        has_target = os.path.lexists(adoption.target)
        if has_origin and has_target and not adoption.is_one_folder():
            plan.skipped[adoption.target] = f"{adoption.origin} exists again"
        elif not has_origin and not has_target:
            plan.skipped[adoption.target] = "it is gone; `sks restore` may have it"
        else:
            plan.adoptions.append(adoption)
    return plan


def _adopted(names: list[str], agent: str | None) -> list[Adoption]:
    """Return the journal's adoptions, narrowed to the names and the agent if those are given."""
    homes = _user_folders(agent)
    adoptions = journal().adoptions
    known = {adoption.name.casefold() for adoption in adoptions}
    for name in names:
        if name.casefold() not in known:
            raise SksError(f"No adopted skill is named {name!r}.", "skill_not_found")
    if names:
        wanted = {name.casefold() for name in names}
        adoptions = [adoption for adoption in adoptions if adoption.name.casefold() in wanted]
    if agent:
        adoptions = [adoption for adoption in adoptions if _is_in_any(adoption.origin, homes)]
    return adoptions


def _user_folders(agent: str | None) -> list[str]:
    """Return the user folders that the agent owns or, without one, that any agent does."""
    chosen = [agents.named(agent)] if agent else agents.AGENTS
    by_real_path = {}
    for owner in chosen:
        for folder in owner.own_user_folders():
            by_real_path[os.path.realpath(folder)] = folder
    by_real_path.pop(os.path.realpath(places.own_skills()), None)
    return sorted(by_real_path.values())


def _candidates(homes: list[str], max_size: int) -> Iterator[_Candidate]:
    """Yield each skill in these folders of agents, with the move that would adopt it."""
    for home in homes:
        for origin in _skill_folders(home):
            main_file = read.skill_file(origin) or origin
            skill = read.read(main_file, max_size).skill(main_file, Root(home, "user", "agent"), 0)
            if skill:
                target = os.path.join(places.own_skills(), *relative(origin, home).split("/"))
                cost = context_cost(skill)
                adoption = Adoption(name=skill.name, origin=origin, target=target, tokens=cost)
                yield _Candidate(main_file, adoption)


def _skill_folders(folder: str) -> Iterator[str]:
    """Yield the skills' folders below this one. Agents keep what they manage in hidden folders."""
    if not os.path.isdir(folder):
        return
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if name.startswith(".") or name in _NEVER_ADOPTED or not os.path.isdir(path):
            continue
        if read.skill_file(path):
            yield path
        elif not os.path.islink(path):
            yield from _skill_folders(path)


def _named(library: Library, candidates: list[_Candidate], reference: str) -> Adoption:
    """Return the adoption of the skill with this name or path."""
    path = os.path.abspath(os.path.expanduser(reference))
    matches = [
        adoption
        for main_file, adoption in candidates
        if reference.casefold() == adoption.name.casefold() or path in (main_file, adoption.origin)
    ]
    origins = [adoption.origin for adoption in matches]
    if len(set(map(os.path.realpath, origins))) > 1:
        message = f"Several skills are named {reference!r}. Give a path:"
        raise SksError(message, "ambiguous_name", origins)
    if not matches:
        where = library.find(reference)[0].path
        raise SksError(f"{where} is not in an agent's user folder, so it stays.", "not_adoptable")
    # All are one folder, so move that rather than a link to it.
    folders = [adoption for adoption in matches if not os.path.islink(adoption.origin)]
    return (folders or matches)[0]


def _note_links(adoption: Adoption, links: list[str], homes_to_leave: list[str]) -> None:
    """Record in the adoption what becomes of each link to its origin."""
    if os.path.islink(adoption.origin):
        adoption.link = link_text(adoption.origin)
    to_origin = [link for link in links if points_to(link, adoption.origin)]
    adoption.repointed = {link: link_text(link) for link in to_origin}
    # sks's own link to the skill gives way to the folder.
    adoption.dropped = [
        link for link in to_origin if link == adoption.target or _is_in_any(link, homes_to_leave)
    ]


def _obstacle(adoption: Adoption, earlier: list[Adoption]) -> str | None:
    """Return why the skill can't be moved, if it can't."""
    for other in earlier:
        if other.target == adoption.target or adoption.origin in other.repointed:
            return "another skill in this run takes its place"
    try:
        Shelf().place_for_new(*relative(adoption.target, places.own_skills()).split("/"))
    except SksError as error:
        return str(error).rstrip(".")
    if os.path.lexists(adoption.target):
        target_is_link = adoption.target in adoption.dropped
        if not target_is_link and not points_to(adoption.origin, adoption.target):
            return f"{adoption.target} is taken"
    if adoption.link is None and (link := _link_that_would_break(adoption.origin)):
        return f"its link {link} would break"
    return None


def _link_that_would_break(folder: str) -> str | None:
    """Return a link that a move breaks: an absolute one into the folder, or a relative one out."""
    for parent, subfolders, names in os.walk(folder):
        paths = [os.path.join(parent, name) for name in subfolders + names]
        for link in filter(os.path.islink, paths):
            text = link_text(link)
            leads_inside = is_inside(os.path.normpath(os.path.join(parent, text)), folder)
            breaks = leads_inside if os.path.isabs(text) else not leads_inside
            if breaks:
                return link
    return None


def _is_in_any(path: str, folders: list[str]) -> bool:
    return any(is_inside(path, folder) for folder in folders)
