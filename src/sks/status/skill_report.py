"""`sks status SKILL`: where one skill came from, its state and use, and how agents see it."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sks.base import app_paths, hashing
from sks.base.errors import SksError
from sks.base.hashing import FileHashes
from sks.base.message import Message
from sks.check import named_paths, report
from sks.install.state.local_edits import InstalledFiles
from sks.install.state.store import find_installed
from sks.library import Library, lookup
from sks.risks import on_load_commands
from sks.skills import bundle
from sks.skills.document import SkillDocument
from sks.skills.problem import Problem
from sks.skills.skill import Skill
from sks.status.skill_in_agents import SkillInAgent, explain_for_each_agent
from sks.usage import counts, loads_via_sks
from sks.usage.attribution import group_loads_by_skill


class SkillSource(NamedTuple):
    source: str
    ref: str | None
    commit: str | None
    hash: str


class OtherCopy(NamedTuple):
    path: str
    state: Literal["symlink", "identical", "differs"]


class SkillUse(NamedTuple):
    loads: dict[str, int] | None
    """By agent, or None if `sks usage` has never counted."""
    last_used: float | None
    """A Unix time. It includes loads through sks."""


class SkillStatus(NamedTuple):
    skill: Skill
    plugin: str | None
    source: SkillSource | None
    edits: list[str]
    copies: list[OtherCopy]
    risks: list[Problem]
    findings: list[Problem]
    """What `check` reports, apart from the risks."""
    use: SkillUse
    agents: list[SkillInAgent]

    def record(self) -> dict[str, object]:
        fields = self._asdict()
        skill = fields.pop("skill")
        state = {
            "scope": skill.scope,
            "disabled": skill.disabled,
            "off_in_project": skill.off_in_project,
        }
        return {**skill.record(), **state, **fields}


def get_skill_status(library: Library, reference: str) -> SkillStatus:
    """If several skills have the name, report on the one that takes priority."""
    skill = _find_skill(library, reference)
    document = SkillDocument.read(skill)
    findings = report.check_one_skill(library, document)
    risks = [problem for problem in findings if problem.rule.startswith("risk")]
    if skill.folder:
        risks += on_load_commands.find_commands_on_load(document.text, skill.path)
    source, edits = None, []
    if installed := find_installed(library.project, skill.path):
        entry = installed.entry
        source = SkillSource(entry.source, entry.ref, entry.commit, entry.hash)
        edits = InstalledFiles(installed.folder, entry.expected_hashes).edited
    root = library.config().find_root_containing(skill.path)
    return SkillStatus(
        skill=skill,
        plugin=(root and root.plugin) or None,
        source=source,
        edits=edits,
        copies=list(_find_other_copies(library, skill)),
        risks=risks,
        findings=[problem for problem in findings if problem not in risks],
        use=_count_use(library, skill),
        agents=explain_for_each_agent(library, skill),
    )


def _find_skill(library: Library, reference: str) -> Skill:
    try:
        return library.find(reference)[0]
    except SksError:
        if unreadable := named_paths.find_unreadable_by_name(library, reference):
            message = Message(
                "{path} is not a skill. To see why, run `sks check` on it.", path=unreadable[0]
            )
            raise SksError(message, "skill_not_found") from None
        raise


def _find_other_copies(library: Library, skill: Skill) -> Iterator[OtherCopy]:
    for path in library.locations(skill)[1:]:
        yield OtherCopy(path, "symlink")
    for other in lookup.find_by_name(library.skills(thorough=False), skill.name):
        if other.path != skill.path:
            is_same = other.digest == skill.digest and _hash_bundle(other) == _hash_bundle(skill)
            yield OtherCopy(other.path, "identical" if is_same else "differs")


def _hash_bundle(skill: Skill) -> FileHashes:
    paths = [os.path.join(skill.folder or "", name) for name in bundle.list_files(skill)]
    return hashing.hash_files(paths, skill.folder or "", followed=paths)


def _count_use(library: Library, skill: Skill) -> SkillUse:
    latest = loads_via_sks.read_last_load_time(skill.name, loads_via_sks.loads_dir())
    if not os.path.exists(app_paths.usage_file()):
        return SkillUse(None, latest or None)
    by_path = group_loads_by_skill(counts.load(), library.config(), library.make_skill_locator())
    uses = by_path.get(skill.path, [])
    latest = max([latest, *(use.time for use in uses)])
    return SkillUse(Counter(use.agent for use in uses), latest or None)
