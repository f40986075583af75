"""Moves skills out of agents' user folders, where each costs context, and back again."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from sks.base import places
from sks.base.errors import SksError
from sks.base.paths import is_inside
from sks.library import Library
from sks.skills import agents
from sks.skills.cost import context_cost
from sks.skills.scan import read
from sks.skills.skill import Root
from sks.storage import jobs, shelf, steps, writing
from sks.storage.adoptions import Adoption, journal
from sks.storage.shelf import Shelf


@dataclass
class Plan:
    moves: list[Adoption] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Paths that stay, and why."""


def plan(library: Library, names: list[str], agent: str | None) -> Plan:
    max_size = library.config().max_file_size
    links = shelf.links_in_skill_folders(library.project)
    found: list[tuple[str, Adoption]] = []
    homes = _user_folders(agent)
    for home in homes:
        for origin in _skill_folders(home):
            main = read.skill_file(origin) or origin
            if skill := read.read(main, max_size).skill(main, Root(home, "user", "agent"), 0):
                target = os.path.join(places.own_skills(), os.path.relpath(origin, home))
                move = Adoption(
                    name=skill.name, origin=origin, target=target, tokens=context_cost(skill)
                )
                found.append((main, move))
    moves = [move for name in names for move in _named(library, found, name)]
    leaving = tuple(os.path.join(home, "") for home in homes) if names else ()
    result = Plan()
    for move in moves if names else [move for _, move in found]:
        if os.path.islink(move.origin):
            move.link = os.readlink(move.origin)
        move.repointed = {it: os.readlink(it) for it in links if shelf.points_to(it, move.origin)}
        # A skill that is named leaves every agent. sks's own link to it gives way to the folder.
        move.dropped = [it for it in move.repointed if it == move.target or it.startswith(leaving)]
        if reason := _obstacle(move, result.moves):
            result.skipped[move.origin] = reason
        else:
            result.moves.append(move)
    return result


def adopt(moves: list[Adoption], command: Sequence[str] = ()) -> None:
    """Make the moves. Each is in the journal before it starts, so a failed one can be undone."""
    with writing.exclusively():
        moving = [steps.Adopt(move=move) for move in moves]
        jobs.run([steps.SetAdoptions(add=moves), *moving], command)


def plan_undo(names: list[str], agent: str | None) -> Plan:
    folders = _user_folders(agent)
    result = Plan()
    adoptions = journal().adoptions
    known = {move.name.casefold() for move in adoptions}
    if unknown := [name for name in names if name.casefold() not in known]:
        raise SksError(f"No adopted skill is named {unknown[0]!r}.", "skill_not_found")
    for move in reversed(adoptions):
        chosen = not names or move.name.casefold() in map(str.casefold, names)
        if not chosen or (agent and not any(is_inside(move.origin, it) for it in folders)):
            continue
        both_exist = os.path.lexists(move.origin) and os.path.lexists(move.target)
        if both_exist and not move.is_one_folder():
            result.skipped[move.target] = f"{move.origin} exists again"
        elif not os.path.lexists(move.target) and not os.path.lexists(move.origin):
            result.skipped[move.target] = "it is gone; `sks restore` may have it"
        else:
            result.moves.append(move)
    return result


def undo(moves: list[Adoption], command: Sequence[str] = ()) -> None:
    with writing.exclusively():
        moving = [steps.UndoAdoption(move=move) for move in moves]
        jobs.run([*moving, steps.SetAdoptions(drop=moves)], command)


def _user_folders(agent: str | None) -> list[str]:
    """An agent's own folders. Those that it merely also reads belong to another."""
    chosen = [agents.named(agent)] if agent else agents.AGENTS
    own = os.path.realpath(places.own_skills())
    folders = {os.path.realpath(path): path for one in chosen for path in one.own_user_folders()}
    return sorted(path for real, path in folders.items() if real != own)


def _skill_folders(folder: str) -> list[str]:
    """Agents keep what they manage themselves in hidden folders, and Claude Code in `synced`.

    `sks` is the skill that tells an agent where the others went.
    """
    found = []
    for entry in (
        sorted(os.scandir(folder), key=lambda it: it.name) if os.path.isdir(folder) else []
    ):
        if (
            entry.is_dir()
            and entry.name[0] != "."
            and entry.name not in ("synced", "sks", "node_modules")
        ):
            if read.skill_file(entry.path):
                found.append(entry.path)
            elif not entry.is_symlink():
                found += _skill_folders(entry.path)
    return found


def _named(library: Library, found: list[tuple[str, Adoption]], name: str) -> list[Adoption]:
    path = os.path.abspath(os.path.expanduser(name))
    moves = [
        it
        for main, it in found
        if name.casefold() == it.name.casefold() or path in (main, it.origin)
    ]
    if len({os.path.realpath(move.origin) for move in moves}) > 1:
        paths = [move.origin for move in moves]
        raise SksError(f"Several skills are named {name!r}. Give a path:", "ambiguous_name", paths)
    if not moves:
        where = library.find(name)[0].path
        raise SksError(f"{where} is not in an agent's user folder, so it stays.", "not_adoptable")
    return sorted(moves, key=lambda move: move.link is not None)[:1]


def _obstacle(move: Adoption, earlier: list[Adoption]) -> str | None:
    if any(it.target == move.target or move.origin in it.repointed for it in earlier):
        return "another skill in this run takes its place"
    try:
        Shelf().place_for_new(*os.path.relpath(move.target, places.own_skills()).split(os.sep))
    except SksError as error:
        return str(error).rstrip(".")
    # One may be a link to the other.
    if os.path.lexists(move.target) and not (
        shelf.points_to(move.origin, move.target) or move.target in move.dropped
    ):
        return f"{move.target} is taken"
    for parent, subfolders, names in os.walk(move.origin) if move.link is None else ():
        for path in (os.path.join(parent, name) for name in subfolders + names):
            if os.path.islink(path):
                text = os.readlink(path)
                inside = is_inside(os.path.normpath(os.path.join(parent, text)), move.origin)
                if inside == os.path.isabs(text):
                    return f"its link {path} would break"
    return None
