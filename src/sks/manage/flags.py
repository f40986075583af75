"""Sets a skill's tags and its disabled flag, and remembers them for the next update."""

from collections.abc import Callable

from sks import allowed_tags, files, header, textfile
from sks.config.schema import MAX_FILE_SIZE
from sks.errors import SksError
from sks.header import Header, edit
from sks.library import Library
from sks.manage import lockfile, shelf
from sks.manage.lockfile import Changes
from sks.skill import Skill


def checked_tags(library: Library, given: list[str]) -> list[str]:
    """The tags as they would be written, if `allowed_tags` has them all."""
    tags = split_tags(given)
    allowed = allowed_tags.load(library.config()) if tags else None
    if strangers := allowed_tags.outside(tags, allowed):
        there = ", ".join(sorted(allowed or ())[:50])
        raise SksError(
            f"allowed_tags does not have {', '.join(strangers)}. It has: {there}.", "invalid_tags"
        )
    return tags


def split_tags(given: list[str]) -> list[str]:
    tags = (" ".join(tag.split()) for text in given for tag in text.split(","))
    return list({tag.casefold(): tag for tag in tags if tag}.values())


def retag(
    library: Library, skill: Skill, add: list[str], remove: list[str], dry_run: bool = False
) -> tuple[list[str], bool]:
    """The skill's tags afterwards, and whether its file changed."""
    have = {tag.casefold() for tag in skill.tags}
    add = checked_tags(library, [tag for tag in split_tags(add) if tag.casefold() not in have])
    remove = [*remove, *split_tags(remove)]  # a tag in a YAML list may hold a comma

    def note(changes: Changes) -> None:
        changes.add_tags = _merged(changes.add_tags, add, remove)
        changes.remove_tags = _merged(changes.remove_tags, remove, add)

    def change(data: bytes) -> bytes:
        return carry_over(Changes(add_tags=add, remove_tags=remove), data, skill.path)

    data, changed = _rewrite(library, skill, change, note, dry_run)
    return _header(data, skill.path).tags, changed


def replace_tags(library: Library, skill: Skill, tags: list[str]) -> list[str]:
    wanted = {tag.casefold() for tag in split_tags(tags)}
    unwanted = [tag for tag in skill.tags if tag.casefold() not in wanted]
    return retag(library, skill, tags, unwanted)[0]


def set_disabled(library: Library, skill: Skill, disabled: bool, dry_run: bool = False) -> bool:
    """Whether the file changed."""

    def note(changes: Changes) -> None:
        changes.disabled = disabled

    def change(data: bytes) -> bytes:
        return edit.set_disabled(data, skill.path, disabled)

    return _rewrite(library, skill, change, note, dry_run)[1]


def carry_over(changes: Changes, data: bytes, path: str) -> bytes:
    tags = _merged(_header(data, path).tags, changes.add_tags, changes.remove_tags)
    data = edit.set_tags(data, path, tags)
    return data if changes.disabled is None else edit.set_disabled(data, path, changes.disabled)


def _rewrite(
    library: Library,
    skill: Skill,
    change: Callable[[bytes], bytes],
    note: Callable[[Changes], None],
    dry_run: bool,
) -> tuple[bytes, bool]:
    with files.writing(dry_run):
        old = textfile.read_bytes(skill.path, MAX_FILE_SIZE)
        new = change(old)
        if new == old or dry_run:
            return new, new != old
        found = shelf.installed(library.project, skill.path)
        untouched = found and lockfile.is_as_left(found[0].place(found[1]))
        files.write(skill.path, new)
        if found:
            home, name = found
            lock = home.lock()
            entry = lock.skills[name]
            changes = entry.changes = entry.changes or Changes()
            note(changes)
            # A file that was also edited by hand must go on looking edited.
            if lockfile.hash_of(old) in (entry.files.get(entry.main), changes.hash):
                changes.hash = lockfile.hash_of(new)
            if lockfile.hash_of(new) == entry.files.get(entry.main):
                entry.changes = None
            home.save(lock)
            if untouched:
                lockfile.note_as_left(home.place(name))
    return new, True


def _merged(tags: list[str], add: list[str], remove: list[str]) -> list[str]:
    gone = {tag.casefold() for tag in remove}
    have = {tag.casefold() for tag in tags}
    every = tags + [tag for tag in add if tag.casefold() not in have]
    return [tag for tag in every if tag.casefold() not in gone]


def _header(data: bytes, path: str) -> Header:
    found, _ = header.read(textfile.decode(data), path)
    if found is None:
        raise SksError(f"{path} has no header any more.", "skill_not_found")
    return found
