"""Plans the moves of skills out of agents' user folders into the user's own, and back again."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sks.base import places
from sks.base.errors import SksError
from sks.base.names import folded
from sks.base.paths import is_inside, link_text, relative
from sks.library import Library
from sks.operations.connect.adopt import hazards
from sks.operations.connect.adopt.citations import Citations
from sks.operations.connect.adopt.plan import Plan
from sks.skills import agents, bridge
from sks.skills.cost import context_cost
from sks.skills.scan import read
from sks.skills.skill import Root, Skill
from sks.storage import steps
from sks.storage.adoptions import Adoption, journal
from sks.storage.links import LinkIndex, links_in_skill_folders, points_to, real_place, target_of
from sks.storage.shelf import Shelf, installed

# Claude Code manages `synced` itself. The bridge tells an agent where the other skills went.
_NEVER_MOVED = ("synced", "node_modules", *bridge.NAMES)


class _Candidate(NamedTuple):
    skill: Skill
    adoption: Adoption

    @property
    def names(self) -> set[str]:
        return _names_of(self.adoption)


def steps_of(plan: Plan) -> list[steps.Step]:
    """Return the steps of the moves. The journal has each throughout, so that it can be undone."""
    taken: list[steps.Step] = []
    if plan.moving_back:
        taken += [steps.UndoAdoption(move=adoption) for adoption in plan.moving_back]
        taken.append(steps.SetAdoptions(drop=plan.moving_back))
    if plan.moving_out:
        taken.append(steps.SetAdoptions(add=plan.moving_out))
        taken += [steps.Adopt(move=adoption) for adoption in plan.moving_out]
    return taken


def moved_names() -> set[str]:
    """Return the folded names of the skills that have been moved."""
    return {name for adoption in journal().adoptions for name in _names_of(adoption)}


def plan_moves_back(plan: Plan, names: Sequence[str] | None, agent: str | None) -> None:
    """Add the way back of each moved skill, narrowed to the names and the agent if given."""
    homes = _user_folders(agent)
    wanted = set(map(folded, names or []))
    for adoption in reversed(journal().adoptions):
        if wanted and wanted.isdisjoint(_names_of(adoption)):
            continue
        if agent and not _home_of(adoption.origin, homes):
            continue
        has_origin = os.path.lexists(adoption.origin)
        has_target = os.path.lexists(adoption.target)
        if has_origin and has_target and not adoption.is_one_folder():
            plan.skipped[adoption.target] = f"{adoption.origin} exists again"
        elif not has_origin and not has_target:
            plan.skipped[adoption.target] = "it is gone; `sks restore` may have it"
        else:
            plan.moving_back.append(adoption)
            plan.tokens_saved -= adoption.tokens


def plan_moves_out(
    plan: Plan, library: Library, names: Sequence[str], agent: str | None, keep: Sequence[str]
) -> None:
    """Add the moves of the named skills, or of all the agent's, and name those that must stay."""
    homes = _user_folders(agent)
    candidates = list(_candidates(homes, library.config().max_file_size))
    chosen = _named(library, candidates, names) if names else candidates
    # A skill that is named leaves every agent.
    mover = _Mover(library, candidates, chosen, homes, homes_to_leave=homes if names else [])
    kept = set(map(folded, keep))
    for candidate in filter(mover.is_moved_itself, chosen):
        adoption = candidate.adoption
        mover.note_links(adoption)
        if candidate.names & kept:
            plan.left_listed[adoption.origin] = "it is kept listed by --except"
        elif reason := mover.breakage(candidate) or mover.obstacle(adoption):
            plan.skipped[adoption.origin] = reason
        else:
            mover.targets.add(adoption.target)
            plan.moving_out.append(adoption)
            plan.tokens_saved += adoption.tokens


class _Mover:
    """Knows what the moves of one run have to reckon with. Each look-up takes constant time."""

    def __init__(
        self,
        library: Library,
        candidates: list[_Candidate],
        chosen: list[_Candidate],
        homes: list[str],
        homes_to_leave: list[str],
    ) -> None:
        origins = [candidate.adoption.origin for candidate in candidates]
        self.targets: set[str] = set()
        self._project = library.project
        self._homes = homes
        self._homes_to_leave = homes_to_leave
        self._chosen = {real_place(candidate.adoption.origin) for candidate in chosen}
        self._links = LinkIndex(origins + links_in_skill_folders(library.project))
        self._citations = Citations(origins)
        switched_off = [skill for skill in library.skills() if skill.switched_off]
        self._switched_off = {os.path.realpath(skill.path) for skill in switched_off}

    def is_moved_itself(self, candidate: _Candidate) -> bool:
        """Tell whether it is more than a link to another chosen skill, with which it goes."""
        origin = candidate.adoption.origin
        return not (os.path.islink(origin) and target_of(origin) in self._chosen)

    def note_links(self, adoption: Adoption) -> None:
        """Record in the adoption what becomes of each link to its origin."""
        if os.path.islink(adoption.origin):
            adoption.link = link_text(adoption.origin)
        to_origin = self._links.to(adoption.origin)
        adoption.repointed = {link: link_text(link) for link in to_origin}
        adoption.dropped = [link for link in to_origin if self._goes_with(link, adoption)]

    def breakage(self, candidate: _Candidate) -> str | None:
        """Return what would stop working if the skill moved, if anything would."""
        skill, adoption = candidate
        if skill.disabled_by_header:
            return hazards.SLASH_ONLY
        if hazards.is_explicit_only(adoption.origin):
            return hazards.EXPLICIT_ONLY
        if os.path.realpath(skill.path) in self._switched_off:
            return "it is switched off in the agent, and moving it would switch it on"
        if adoption.link is None and installed(self._project, skill.path):
            return "it was imported, and sks updates it where it stands"
        for path in [adoption.origin, *adoption.dropped]:
            home = _home_of(path, self._homes)
            if home and (file := self._citations.file_citing(path, home)):
                return f"{file} cites its path"
        if link := self._link_left_dangling(adoption):
            return f"the link {link} would break"
        if adoption.link is None and (link := _own_link_that_would_break(adoption.origin)):
            return f"its link {link} would break"
        return None

    def obstacle(self, adoption: Adoption) -> str | None:
        """Return why the skill can't have its new place, if it can't."""
        if adoption.target in self.targets:
            return "another skill in this run takes its place"
        try:
            Shelf().place_for_new(*relative(adoption.target, places.own_skills()).split("/"))
        except SksError as error:
            return str(error).rstrip(".")
        if os.path.lexists(adoption.target):
            target_is_link = adoption.target in adoption.dropped
            if not target_is_link and not points_to(adoption.origin, adoption.target):
                return f"{adoption.target} is taken"
        return None

    def _goes_with(self, link: str, adoption: Adoption) -> bool:
        """Tell whether a link to the skill is removed. sks's own gives way to the folder."""
        if link == adoption.target or real_place(link) in self._chosen:
            return True
        return _home_of(link, self._homes_to_leave) is not None

    def _link_left_dangling(self, adoption: Adoption) -> str | None:
        """Return a link that leads into the skill's folder, or to a link that is removed."""
        links = self._links.into(adoption.origin) if adoption.link is None else []
        for dropped in adoption.dropped:
            if dropped != adoption.target:
                links = links + self._links.to(dropped)
        return next(iter(links), None)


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
                yield _Candidate(skill, adoption)


def _skill_folders(folder: str) -> Iterator[str]:
    """Yield the skills' folders below this one. Agents keep what they manage in hidden folders."""
    if not os.path.isdir(folder):
        return
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if name.startswith(".") or name in _NEVER_MOVED or not os.path.isdir(path):
            continue
        if read.skill_file(path):
            yield path
        elif not os.path.islink(path):
            yield from _skill_folders(path)


def _named(
    library: Library, candidates: list[_Candidate], references: Sequence[str]
) -> list[_Candidate]:
    """Return the skills with these names or paths, each once."""
    by_key: dict[str, list[_Candidate]] = {}
    for candidate in candidates:
        for key in (folded(candidate.skill.name), candidate.skill.path, candidate.adoption.origin):
            by_key.setdefault(key, []).append(candidate)
    chosen = {}
    for reference in references:
        path = os.path.abspath(os.path.expanduser(reference))
        matches = by_key.get(folded(reference), []) + by_key.get(path, [])
        candidate = _the_one(library, reference, matches)
        chosen[candidate.adoption.origin] = candidate
    return list(chosen.values())


def _the_one(library: Library, reference: str, matches: list[_Candidate]) -> _Candidate:
    origins = [match.adoption.origin for match in matches]
    if len(set(map(os.path.realpath, origins))) > 1:
        message = f"Several skills are named {reference!r}. Give a path:"
        raise SksError(message, "ambiguous_name", origins)
    if not matches:
        where = library.find(reference)[0].path
        raise SksError(f"{where} is not in an agent's user folder, so it stays.", "not_adoptable")
    # All are one folder, so move that rather than a link to it.
    folders = [match for match in matches if not os.path.islink(match.adoption.origin)]
    return (folders or matches)[0]


def _own_link_that_would_break(folder: str) -> str | None:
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


def _names_of(adoption: Adoption) -> set[str]:
    return {folded(adoption.name), folded(os.path.basename(adoption.origin))}


def _home_of(path: str, homes: list[str]) -> str | None:
    return next((home for home in homes if is_inside(path, home)), None)
