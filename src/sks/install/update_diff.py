"""`sks update --diff`: what an update would change, apart from what the user has changed."""

from sks.base import hashing
from sks.base.message import Message
from sks.base.platforms import is_symlink
from sks.install import merge_base, text_diff
from sks.install.placement import Placement
from sks.library import Library


def diff_update(library: Library, placement: Placement, exactly: bool) -> list[str]:
    """Files that the user added are left out, because they may contain secrets."""
    found: list[str] = []
    if placement.needs_files(exactly) and not is_symlink(placement.target):
        found += _diff_files(library, placement)
    for name, executable in placement.modes.find_pending_changes().items():
        path = f"{placement.name}/{name}"
        if executable:
            found.append(Message("{path} becomes executable.", path=path))
        else:
            found.append(Message("{path} is no longer executable.", path=path))
    return list(map(text_diff.escape_invisible, found))


def _diff_files(library: Library, placement: Placement) -> list[str]:
    name, present, new = (
        placement.name,
        placement.get_present_version(),
        placement.get_new_version(),
    )
    if not (present.hashes and placement.installed_files().edited):
        return text_diff.diff_versions(name, present, new)
    stored = merge_base.load(library, placement)

    def read_base(file: str) -> bytes | None:
        same = (one for one in (present, new) if one.hashes.get(file) == stored.hashes[file])
        return next(same, stored).read(file)

    base = stored._replace(read=read_base)
    changed_by_both = hashing.diff_hashes(base.hashes, present.hashes).keys() & hashing.diff_hashes(
        base.hashes, new.hashes
    )
    if any(read_base(file) is None for file in changed_by_both & base.hashes.keys()):
        heading = Message(
            "Your edits and the source's changes to {name}, which can't be told apart:", name=name
        )
        return [heading, *text_diff.diff_versions(name, present, new)]
    return [
        Message("Your edits to {name}:", name=name),
        *text_diff.diff_versions(name, base, present),
        Message("The source's changes to {name}:", name=name),
        *text_diff.diff_versions(name, base, new),
    ]
