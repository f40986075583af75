"""Reports the Markdown links that work in a source, but not once their skill is installed alone."""

import os
from collections.abc import Iterator

from sks.base.message import Message, join, sanitize
from sks.base.paths import self_and_ancestors
from sks.base.text import to_single_line
from sks.install.placement import Placement
from sks.install.source.selecting import Candidate
from sks.library import Library
from sks.skills import links
from sks.skills.links import FileLink

_MAX_SHOWN = 20


def report_dead_links(
    library: Library, installing: list[Placement], candidates: list[Candidate]
) -> None:
    """`candidates` are all the skills in the source, one of which may have a link's target."""
    by_target = {placement.target: placement.candidate for placement in installing}
    by_folder = {
        candidate.install_path: candidate for candidate in candidates if candidate.is_folder
    }
    chosen = {placement.candidate.path for placement in installing}
    lines = []
    for placement in installing:
        candidate = placement.candidate
        for link in _find_links_out(placement):
            if link.exists_from(placement.target) or _is_installed_too(link, placement, by_target):
                continue
            line = Message(
                "{name}: {file} links to {target}, which is outside the skill and is not "
                "installed.",
                name=placement.name,
                file=link.file,
                target=link.target,
            )
            original = os.path.normpath(os.path.join(candidate.install_path, link.paths[0]))
            sibling = next(filter(None, map(by_folder.get, self_and_ancestors(original))), None)
            if sibling and sibling.path not in chosen and os.path.exists(original):
                hint = Message("To get it, add the skill {name} too.", name=sibling.name)
                line = join([line, hint])
            lines.append(sanitize(line, to_single_line))
    lines = list(dict.fromkeys(lines))
    if rest := len(lines[_MAX_SHOWN:]):
        lines[_MAX_SHOWN:] = [
            Message(
                "{count:,} more links are dead. To list them, run `sks check --all`.", count=rest
            )
        ]
    for line in lines:
        library.notify(line)


def _find_links_out(placement: Placement) -> Iterator[FileLink]:
    found = links.find_in_files(placement.candidate.install_path, placement.entry.files)
    return (link for link in found if link.leaves_skill)


def _is_installed_too(
    link: FileLink, placement: Placement, by_target: dict[str, Candidate]
) -> bool:
    path = os.path.normpath(os.path.join(placement.target, link.paths[0]))
    return any(
        os.path.exists(by_target[folder].install_path + path.removeprefix(folder))
        for folder in self_and_ancestors(path)
        if folder in by_target
    )
