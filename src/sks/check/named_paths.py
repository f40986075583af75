"""Finds the skills among the files that a user names, which the library need not include."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from sks.base import places
from sks.base.errors import UsageError
from sks.base.paths import absolute, is_inside, lineage, link_text, real_place
from sks.skills.config import Config
from sks.skills.header import Header
from sks.skills.header.locate import OPENS_WITHIN
from sks.skills.problem import Problem, Severity
from sks.skills.scan import ignore, read, rule
from sks.skills.scan.ignore import IgnoreSettings
from sks.skills.scan.walk import ProjectBoundary, Walk, leads_up
from sks.skills.skill import Root, Skill, is_markdown, is_skill_md
from sks.skills.source import omissions
from sks.skills.source.choosing import by_default
from sks.skills.source.contents import Contents, Gap

_WITHOUT_A_CAUSE = ("outside-scan-paths", "no-header")
"""The rules that don't tell a Git LFS pointer or a submodule from any other file or folder."""


class Selection(NamedTuple):
    skills: list[Skill]
    problems: list[Problem]


def select(
    config: Config, paths: list[str], indexed: list[Skill], known_problems: list[Problem]
) -> Selection:
    """Return the skills at or below the paths, and what is wrong with them or keeps them out."""
    paths = list(map(absolute, paths))
    files, problems = _walk(config, paths)
    by_real_path = {os.path.realpath(skill.path): skill for skill in indexed}
    skills = []
    unscanned = []
    for file, named in files.items():
        if skill := by_real_path.get(os.path.realpath(file)):
            skills.append(skill)
            continue
        found = _read_unindexed(config, file, named)
        skills += found.skills
        problems += found.problems
        if (found.skills or found.problems) and not _as_scanned(config, file):
            unscanned.append(file)

    chosen = {skill.path for skill in skills}
    chosen_real = {os.path.realpath(path) for path in chosen}
    accounted_for = [file for file in files if os.path.realpath(file) in chosen_real]
    accounted_for += [problem.path for problem in problems]
    problems += _about_the_paths(paths, accounted_for, unscanned)
    problems += [problem for problem in known_problems if problem.path in chosen]
    return Selection(skills, problems)


def _walk(config: Config, paths: list[str]) -> tuple[dict[str, str], list[Problem]]:
    """Return each file with the path that led to it, and the problems met on the way."""
    files: dict[str, str] = {}
    problems: list[Problem] = []
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"{path} does not exist.", "path_not_found")
        walk = Walk(
            [Root(path, "project", "sks")], IgnoreSettings(), ProjectBoundary(config, paths)
        )
        problems += walk.problems
        problems += [untrusted(link, target) for link, target in walk.untrusted.items()]
        files |= {file: path for file in walk.files if files.get(file) != file}
    return files, problems


def _read_unindexed(config: Config, file: str, named: str) -> Selection:
    """Read a file that the index lacks, and say why it does if the file was meant as a skill."""
    reading = read.read(file, config.max_file_size)
    skill = reading.skill(file, Root(os.path.dirname(file), "project", "config"), 0)
    problems = list(reading.problems)
    has_header = bool(reading.header or problems)
    is_named = file == named
    if has_header and (objection := _objection(config, file, reading.header, named)):
        is_meant = is_named or file == read.skill_file(named)
        return Selection([], [objection] if is_meant else [])
    if has_header or is_named:
        problems += _reasons_for_leaving_out(config, file, has_header)
    return Selection([skill] if skill else [], problems)


def _about_the_paths(
    paths: list[str], accounted_for: list[str], unscanned: list[str]
) -> Iterator[Problem]:
    for path in paths:
        if not any(is_inside(file, path) for file in accounted_for):
            yield _nothing_in(path)
        if any(is_inside(file, path) for file in unscanned):
            yield _outside_scan_paths(path)


class Scanned(NamedTuple):
    root: Root
    path: str
    """The file's path by way of that root."""


def _reasons_for_leaving_out(config: Config, path: str, has_header: bool) -> Iterator[Problem]:
    """Report each reason for which the index lacks this file."""
    if ignore.is_leftover(path):
        yield _ignored(path, cause="Backups and patches are not skills.", remedy="Rename it.")
    elif not has_header:
        yield _without_header(path)
    if scanned := _as_scanned(config, path):
        yield from _left_out(config, scanned.root, scanned.path)


def _objection(config: Config, path: str, header: Header | None, named: str) -> Problem | None:
    """Report that the rule for skills passes over a file at or below the named path, if it does."""
    scanned = _as_scanned(config, path)
    if scanned:
        top, seen_as = scanned.root.path, scanned.path
    else:
        top, seen_as = places.git_root(os.path.dirname(path)) or _top_without_git(named), path
    if header and rule.has_agent_header(path, header.values):
        found: rule.Objection | None = rule.AGENT_FILE
    else:
        found = rule.objection(seen_as, header.name if header else "", top, _has_skill_md)
    return _ignored(path, found.cause, found.remedy) if found else None


def _top_without_git(named: str) -> str:
    """Return the folder from which a path is judged: the working folder, or else its own."""
    if is_inside(named, os.getcwd()):
        return os.getcwd()
    return named if os.path.isdir(named) else os.path.dirname(named)


def _has_skill_md(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, name)) for name in ("SKILL.md", "skill.md"))


def _as_scanned(config: Config, path: str) -> Scanned | None:
    """Return the root that holds the file, even if only through a link."""
    if root := config.root_of(path):
        return Scanned(root, path)
    real = os.path.realpath(path)
    for root in config.roots:
        real_root = os.path.realpath(root.path)
        if is_inside(real, real_root):
            return Scanned(root, root.path + real.removeprefix(real_root))
    return None


def _outside_scan_paths(path: str) -> Problem:
    cause = "It is outside every scan path."
    remedy = "Add its folder to scan_paths, or run `sks link` on it. `sks status` lists the paths."
    return Problem(path, line=1, rule="outside-scan-paths", cause=cause, remedy=remedy)


def untrusted(path: str, target: str) -> Problem:
    return Problem(
        path,
        line=1,
        rule="untrusted-path",
        cause=f"It is not used, because it leads out of the project, to {target}.",
        remedy="Run `sks trust` to allow it.",
        severity="warning",
    )


def dangling(link: str, severity: Severity) -> Problem:
    return Problem(
        link,
        line=1,
        rule="dangling-link",
        cause=f"It links to {link_text(link)}, which is missing.",
        remedy="Fix the link, or `sks rm` it.",
        severity=severity,
    )


def _nothing_in(path: str) -> Problem:
    """Report a named path at which no skill was found."""
    if not os.path.exists(path):
        return dangling(path, "error")
    cause = "It is neither a skill's file, nor a folder that holds a SKILL.md or a header."
    remedy = "Name the skill's main file SKILL.md."
    return Problem(path, line=1, rule="no-header", cause=cause, remedy=remedy)


def _without_header(path: str) -> Problem:
    cause = f"No header with a name and a description opens in its first {OPENS_WITHIN} lines."
    if is_markdown(path):
        remedy = "Name it SKILL.md, or give it a header with a name and a description."
    else:
        remedy = "Add one between two `---` comment lines, or run `sks annotate FILE`."
    return Problem(path, line=1, rule="no-header", cause=cause, remedy=remedy)


def _ignored(path: str, cause: str, remedy: str) -> Problem:
    return Problem(path, line=1, rule="ignored", cause=cause, remedy=remedy)


def _left_out(config: Config, root: Root, path: str) -> Iterator[Problem]:
    """Retrace the walk from the root to the file, and report the step at which it stops."""
    rules = ignore.Rules.for_root(root, ignore.IgnoreSettings.of(config))
    steps = [step for step in reversed(lineage(path)) if is_inside(step, root.path)]
    for step in steps:
        names = os.listdir(step) if step != path else []
        if step != root.path and (problem := _stop_at(step, names, rules, path)):
            yield problem
            return
        rules = rules.entering(step, names)


def _stop_at(step: str, names: list[str], rules: ignore.Rules, path: str) -> Problem | None:
    """Return why the walk to `path` ends at this step, which holds these names, if it does."""
    if ignore.pruned_by_name(os.path.basename(step)) or ignore.pruned_by_content(step, names):
        cause = f"It is in {step}, which holds dependencies or build output."
        return _ignored(path, cause, remedy="Move it, or add its folder to scan_paths.")
    if os.path.islink(step) and leads_up(step):
        cause = f"The link {step} leads to a folder above itself, so it is not followed."
        return _ignored(path, cause, remedy="Add the real folder to scan_paths.")
    is_folder = step != path
    if reason := rules.reason(step, is_folder):
        cause = f"It is ignored by {reason}."
        return _ignored(path, cause, remedy="Remove the pattern, or add a `!` pattern after it.")
    return None


# Says what `add` would leave out of the named paths, if their repository were its source.


def notes_on_adding(paths: list[str], max_size: int, known: list[Problem]) -> list[Problem]:
    """Return a note for each verdict, but for those on files that have a `known` problem."""
    by_source: dict[str, set[str]] = {}
    for path in paths:
        named = real_place(absolute(path))
        if is_skill_md(named):
            named = os.path.dirname(named)
        if source := _source_of(named):
            by_source.setdefault(source, set()).add(named)
    explained = {problem.path for problem in known if problem.rule not in _WITHOUT_A_CAUSE}
    return [
        Problem(gap.path, 1, "not-offered", f"For `sks add`, this {gap.message}", "", "note")
        for source, named_paths in by_source.items()
        for gap in _verdicts(source, named_paths, max_size)
        if gap.path not in explained
    ]


def _source_of(path: str) -> str | None:
    """Return the repository, working folder or folder that holds a path, but never a whole home."""
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    folder = path if is_folder else os.path.dirname(path)
    home = os.path.realpath(places.home())
    for source in (places.git_root(folder), os.getcwd(), path if is_folder else None):
        if source and is_inside(path, source) and not is_inside(home, source):
            return source
    return None


def _verdicts(source: str, named: set[str], max_size: int) -> Iterator[Gap]:
    def is_named(path: str) -> bool:
        return not named.isdisjoint(lineage(path))

    contents = Contents(source, source, max_size, lambda path: is_skill_md(path) or is_named(path))
    gaps = omissions.gaps(contents, by_default(contents.candidates), whole=True)
    return (gap for gap in gaps if is_named(gap.path))
