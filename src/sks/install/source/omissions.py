"""Explains what a source contains but is not installed, and how to get each item."""

import filecmp
import os
import posixpath
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sks.base.message import Message, join, sanitize
from sks.base.paths import relative_posix_path, self_and_ancestors
from sks.base.platforms import is_symlink
from sks.base.text import to_single_line
from sks.base.walk import walk_files
from sks.install.source import selecting
from sks.install.source.contents import Omission, SourceContents
from sks.install.source.selecting import Candidate, Role, normalize_name, slugify

MAX_PER_KIND = 20
_SKIP_REASONS = {
    Role.UNLISTED: (Message("unlisted skills"), Message("the source's manifest doesn't list it")),
    Role.INTERNAL: (Message("internal skills"), Message("it is marked as internal")),
    Role.THIRD_PARTY: (
        Message("skills from other sources"),
        Message("this repository installed it from another source"),
    ),
    Role.SAMPLE: (Message("tests and examples"), Message("it is a test or an example")),
    Role.PLAIN_MARKDOWN: (
        Message("other Markdown files"),
        Message("it is Markdown, but not named SKILL.md"),
    ),
}


def find_omissions_in_chosen(contents: SourceContents, chosen: list[Candidate]) -> list[Omission]:
    """Return the omissions inside the chosen skills' folders."""
    install_paths = {candidate.install_path for candidate in chosen}
    return [
        omission
        for omission in contents.omissions
        if not install_paths.isdisjoint(self_and_ancestors(omission.path))
    ]


def find_omissions(
    contents: SourceContents, chosen: list[Candidate], whole: bool, subdir: str = ""
) -> Iterator[Omission]:
    """Yield what is missing from the chosen skills and, if `whole`, from the rest of the source.

    `subdir` is the current `--subdir`, which a hint must extend.
    """
    install_paths = {candidate.install_path for candidate in chosen}
    yield from find_omissions_in_chosen(contents, chosen)
    if whole:
        outside = (
            omission
            for omission in contents.omissions
            if install_paths.isdisjoint(self_and_ancestors(omission.path))
        )
        yield from (omission for omission in outside if omission.bundle is None)
    included = (
        chosen + selecting.find_nested_skills(contents.candidates, chosen) if whole else chosen
    )
    winners = {normalize_name(candidate.name): candidate for candidate in included}
    for candidate in dict.fromkeys(contents.candidates):
        if candidate.role >= Role.BUNDLED or selecting.find_enclosing_folder(
            candidate, install_paths
        ):
            continue
        if winner := winners.get(normalize_name(candidate.name)):
            if not _is_copy(candidate, winner):
                yield _make_duplicate_name_omission(candidate, winner, contents, subdir)
        elif whole and candidate.role in _SKIP_REASONS:
            kind, cause = _SKIP_REASONS[candidate.role]
            name = shlex.quote(candidate.name)
            yield Omission(
                candidate.install_path,
                kind,
                Message(
                    "is skipped: {cause}. To install it, pass --skill {name} to `sks add`.",
                    cause=cause,
                    name=name,
                ),
            )


def format_omissions(found: Iterable[Omission], top: str) -> Iterator[Message]:
    """Yield a line for each omission, up to a limit per kind, and then a count of the rest."""
    by_kind: dict[str, list[Omission]] = defaultdict(list)
    for omission in dict.fromkeys(found):
        by_kind[omission.kind].append(omission)
    for kind, of_kind in by_kind.items():
        for omission in sorted(of_kind, key=lambda omission: omission.path)[:MAX_PER_KIND]:
            line = join([_format_path(omission.path, top), omission.message])
            yield sanitize(line, to_single_line)
        if len(of_kind) > MAX_PER_KIND:
            rest = len(of_kind) - MAX_PER_KIND
            yield (
                Message(
                    "{rest:,} more {kind} were skipped. To list them all, run `sks check` on the "
                    "source's folder.",
                    rest=rest,
                    kind=kind,
                )
            )


def _format_path(path: str, top: str) -> str:
    return Message("The source") if path == top else relative_posix_path(path, top)


def _make_duplicate_name_omission(
    candidate: Candidate, winner: Candidate, contents: SourceContents, subdir: str
) -> Omission:
    other_name = slugify(os.path.basename(candidate.install_path))
    if normalize_name(other_name) == normalize_name(candidate.name) or not candidate.is_folder:
        other_name = "NAME"
    folder = posixpath.normpath(
        posixpath.join(subdir, relative_posix_path(candidate.install_path, contents.start))
    )
    way = f"--subdir {shlex.quote(folder)} --as {other_name}"
    path = relative_posix_path(winner.path, contents.top)
    cause = Message("{path} is also named {name}", path=path, name=winner.name)
    if winner.name != candidate.name:
        cause = Message(
            "its name is too much like {name}, the name of {path}", name=winner.name, path=path
        )
    return Omission(
        candidate.install_path,
        Message("duplicate names"),
        Message("is skipped: {cause}. To install it too, pass `{way}`.", cause=cause, way=way),
    )


def _is_copy(candidate: Candidate, original: Candidate) -> bool:
    """Return whether the original has each of the skill's files, with the same content."""
    if candidate is original or os.path.realpath(candidate.path) == os.path.realpath(original.path):
        return True
    if candidate.is_folder != original.is_folder:
        return False
    if not candidate.is_folder:
        return _is_same_file(candidate.path, original.path)
    return all(
        _is_same_file(path, original.install_path + path.removeprefix(candidate.install_path))
        for path in walk_files(candidate.install_path)
    )


def _is_same_file(one: str, other: str) -> bool:
    """Symlinks are compared by target and not read, since they may leave the source."""
    if is_symlink(one) or is_symlink(other):
        return os.path.realpath(one) == os.path.realpath(other)
    try:
        return filecmp.cmp(one, other, shallow=False)
    except OSError:
        return False
