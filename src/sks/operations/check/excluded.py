"""Says why the scanner passes a file over."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from sks.base import places
from sks.base.paths import is_inside, lineage, link_text
from sks.skills.config import Config
from sks.skills.header import Header
from sks.skills.header.locate import OPENS_WITHIN
from sks.skills.problem import Problem, Severity
from sks.skills.scan import ignore, rule
from sks.skills.scan.walk import leads_up
from sks.skills.skill import Root, is_markdown


class Scanned(NamedTuple):
    root: Root
    path: str
    """The file's path by way of that root."""


def reasons(config: Config, path: str, has_header: bool) -> Iterator[Problem]:
    """Report each reason for which the index lacks this file."""
    if ignore.is_leftover(path):
        yield _ignored(path, cause="Backups and patches are not skills.", remedy="Rename it.")
    elif not has_header:
        yield _without_header(path)
    if scanned := as_scanned(config, path):
        yield from _left_out(config, scanned.root, scanned.path)


def objection(config: Config, path: str, header: Header | None, named: str) -> Problem | None:
    """Report that the rule for skills passes over a file at or below the named path, if it does."""
    scanned = as_scanned(config, path)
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


def as_scanned(config: Config, path: str) -> Scanned | None:
    """Return the root that holds the file, even if only through a link."""
    if root := config.root_of(path):
        return Scanned(root, path)
    real = os.path.realpath(path)
    for root in config.roots:
        real_root = os.path.realpath(root.path)
        if is_inside(real, real_root):
            return Scanned(root, root.path + real.removeprefix(real_root))
    return None


def outside_scan_paths(path: str) -> Problem:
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
        remedy="Mend the link, or `sks rm` it.",
        severity=severity,
    )


def nothing_in(path: str) -> Problem:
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
