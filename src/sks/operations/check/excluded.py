"""Says why the scanner passes a file over."""

import os
from collections.abc import Iterator

from sks.base.paths import is_inside, lineage
from sks.skills.config import Config
from sks.skills.header.locate import OPENS_WITHIN
from sks.skills.problem import Problem, Severity
from sks.skills.scan import ignore
from sks.skills.scan.walk import leads_up
from sks.skills.skill import Root, is_markdown


def reasons(config: Config, path: str, has_header: bool) -> Iterator[Problem]:
    if ignore.is_leftover(path):
        yield Problem(path, 1, "ignored", "Backups and patches are not skills.", "Rename it.")
    elif not has_header:
        cause = f"No header with a name and a description opens in its first {OPENS_WITHIN} lines."
        remedy = "Add one between two `---` comment lines, or run `sks new NAME --from FILE`."
        if is_markdown(path):
            remedy = "Name it SKILL.md, or give it a header with a name and a description."
        yield Problem(path, 1, "no-header", cause, remedy)
    if scanned := as_scanned(config, path):
        yield from _left_out(config, *scanned)


def as_scanned(config: Config, path: str) -> tuple[Root, str] | None:
    """Return the root that holds the file, and the file's path by way of that root."""
    if root := config.root_of(path):
        return root, path
    real = os.path.realpath(path)
    for root in config.roots:
        real_root = os.path.realpath(root.path)
        if is_inside(real, real_root):
            return root, root.path + real[len(real_root) :]
    return None


def outside_scan_paths(path: str) -> Problem:
    remedy = "Add its folder to scan_paths, or run `sks link` on it. `sks status` lists the paths."
    return Problem(path, 1, "outside-scan-paths", "It is outside every scan path.", remedy)


def untrusted(path: str, target: str) -> Problem:
    cause = f"It is not used, because it leads out of the project, to {target}."
    return Problem(path, 1, "untrusted-path", cause, "Run `sks trust` to allow it.", "warning")


def dangling(link: str, severity: Severity) -> Problem:
    cause = f"It links to {os.readlink(link)}, which is missing."
    return Problem(link, 1, "dangling-link", cause, "Mend the link, or `sks rm` it.", severity)


def nothing_in(path: str) -> Problem:
    if not os.path.exists(path):
        return dangling(path, "error")
    cause = "It is neither a skill's file, nor a folder that holds a SKILL.md or a header."
    return Problem(path, 1, "no-header", cause, "Name the skill's main file SKILL.md.")


def _left_out(config: Config, root: Root, path: str) -> Iterator[Problem]:
    """Retrace the walk from the root to the file."""
    rules = ignore.Rules.for_root(root, ignore.IgnoreSettings.of(config))
    steps = [step for step in reversed(lineage(path)) if is_inside(step, root.path)]
    for step in steps:
        names = os.listdir(step) if step != path else []
        if step != root.path:
            name = os.path.basename(step)
            if ignore.pruned_by_name(name) or ignore.pruned_by_content(step, names):
                cause = f"It is in {step}, which holds dependencies or build output."
                yield Problem(
                    path, 1, "ignored", cause, "Move it, or add its folder to scan_paths."
                )
                return
            if os.path.islink(step) and leads_up(step):
                cause = f"The link {step} leads to a folder above itself, so it is not followed."
                yield Problem(path, 1, "ignored", cause, "Add the real folder to scan_paths.")
                return
            if reason := rules.reason(step, step != path):
                remedy = "Remove the pattern, or add a `!` pattern after it."
                yield Problem(path, 1, "ignored", f"It is ignored by {reason}.", remedy)
                return
        rules = rules.entering(step, names)
