"""Sets a skill's tags and its disabled flag, and remembers them for the next update."""

from collections.abc import Callable
from typing import NamedTuple

from sks.base import files, textfile
from sks.base.errors import SksError
from sks.library import Library
from sks.skills import allowed_tags, header
from sks.skills.config.schema import MAX_FILE_SIZE
from sks.skills.header import Header, edit
from sks.skills.skill import Skill
from sks.storage import jobs, lockfile, receipts, shelf, steps, writing
from sks.storage.lockfile import Changes
from sks.storage.shelf import Shelf


class Retagged(NamedTuple):
    tags: list[str]
    changed: bool


def checked_tags(library: Library, given: list[str], split: bool = True) -> list[str]:
    """The tags as they would be written, if `allowed_tags` has them all."""
    tags = split_tags(given) if split else given
    allowed = allowed_tags.load(library.config()) if tags else None
    if strangers := allowed_tags.outside(tags, allowed):
        in_use = {tag for skill in library.skills() for tag in skill.tags}
        there = ", ".join(allowed_tags.safe_to_name(library.config(), in_use)[:50]) or "others"
        raise SksError(
            f"allowed_tags does not have {', '.join(strangers)}. It has: {there}.", "invalid_tags"
        )
    return tags


def split_tags(given: list[str]) -> list[str]:
    tags = (" ".join(tag.split()) for text in given for tag in text.split(","))
    return list({tag.casefold(): tag for tag in tags if tag}.values())


def parse_tags(text: str, own: list[str]) -> list[str]:
    """The tags in text that has commas between them. A comma in one of `own` parts nothing."""
    pieces = _pieces(text)
    if pieces == _pieces(",".join(own)):
        return list(own)
    unused = sorted(own, key=lambda tag: len(_pieces(tag)), reverse=True)
    tags = []
    while pieces:
        known = next((tag for tag in unused if pieces[: len(_pieces(tag))] == _pieces(tag)), None)
        if known:
            unused.remove(known)
        tags.append(known or pieces[0])
        pieces = pieces[len(_pieces(tags[-1])) :]
    return [tag for tag in tags if tag]


def retag(
    library: Library, skill: Skill, add: list[str], remove: list[str], dry_run: bool = False
) -> Retagged:
    """Add and remove tags, each given as text with commas between."""

    def choose(own: list[str]) -> list[str]:
        added = [tag for text in add for tag in parse_tags(text, own)]
        gone = {_key(tag) for text in remove for tag in parse_tags(text, own)}
        return [tag for tag in own + added if _key(tag) not in gone]

    return _set_tags(library, skill, choose, dry_run)


def replace_tags(library: Library, skill: Skill, tags: list[str]) -> list[str]:
    """Give the skill just these tags. Each item is one tag, whatever it holds."""
    return _set_tags(library, skill, lambda own: tags, dry_run=False).tags


def _set_tags(
    library: Library, skill: Skill, choose: Callable[[list[str]], list[str]], dry_run: bool
) -> Retagged:
    """Set the tags that `choose` makes of those in the file. Kept ones stay as they are written."""
    _new_tags(library, skill.tags, choose(skill.tags))  # a refusal should write nothing
    added: list[str] = []
    removed: list[str] = []

    def change(data: bytes) -> bytes:
        own = _header(data, skill.path).tags
        wanted = choose(own)
        spelled_exactly = {_key(tag) for tag in wanted if tag in own}
        spelled_otherwise = set(map(_key, wanted)) - spelled_exactly
        kept = [tag for tag in own if tag in wanted or _key(tag) in spelled_otherwise]
        added.extend(_new_tags(library, own, wanted))
        removed.extend(tag for tag in own if tag not in kept)
        return edit.set_tags(data, skill.path, kept + added)

    def note(changes: Changes) -> None:
        changes.add_tags = _merged(changes.add_tags, added, removed)
        changes.remove_tags = _merged(changes.remove_tags, removed, added)

    data, changed = _rewrite(library, skill, change, note, dry_run)
    return Retagged(_header(data, skill.path).tags, changed)


def _new_tags(library: Library, own: list[str], wanted: list[str]) -> list[str]:
    """The wanted tags that the skill lacks, tidied, if `allowed_tags` has them all."""
    own_keys = set(map(_key, own))
    new = {_key(tag): _tidy(tag) for tag in wanted if _key(tag) not in own_keys}
    return checked_tags(library, [tag for tag in new.values() if tag], split=False)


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
    with writing.exclusively(dry_run):
        old = textfile.read_bytes(skill.path, MAX_FILE_SIZE)
        new = change(old)
        if new == old or dry_run:
            return new, new != old
        if found := shelf.installed(library.project, skill.path):
            home, name = found
            rewrite = steps.Rewrite(path=skill.path, hash=lockfile.hash_of(new), data=new)
            jobs.run([rewrite, *_recording(home, name, lockfile.hash_of(old), rewrite.hash, note)])
        else:
            files.write(skill.path, new)
    return new, True


def _recording(
    home: Shelf, name: str, old_hash: str, new_hash: str, note: Callable[[Changes], None]
) -> list[steps.Step]:
    """The steps that keep a change to an installed skill from looking like a local edit."""
    old = home.lock().skills[name]
    entry = old.model_copy(deep=True)
    changes = entry.changes = entry.changes or Changes()
    note(changes)
    # A file that was also edited by hand must go on looking edited.
    if old_hash in (entry.files.get(entry.main), changes.hash):
        changes.hash = new_hash
    if new_hash == entry.files.get(entry.main):
        entry.changes = None
    recording: list[steps.Step] = [
        steps.SetEntry(project=home.project, name=name, old=old, new=entry)
    ]
    folder = home.place(name)
    left = receipts.of(folder)
    if left and left.get(entry.main) == old_hash:
        recording.append(steps.SetReceipt(folder=folder, hashes=left | {entry.main: new_hash}))
    return recording


def _merged(tags: list[str], add: list[str], remove: list[str]) -> list[str]:
    """The tags with some added and some removed. Letter case counts only to tell twins apart."""
    have = set(map(_key, tags))
    every = tags + [tag for tag in add if _key(tag) not in have]
    spelled_otherwise = {_key(tag) for tag in remove if tag not in every}
    return [tag for tag in every if tag not in remove and _key(tag) not in spelled_otherwise]


def _pieces(text: str) -> list[str]:
    return [_tidy(piece) for piece in text.split(",")]


def _tidy(tag: str) -> str:
    return " ".join(tag.split())


def _key(tag: str) -> str:
    return _tidy(tag).casefold()


def _header(data: bytes, path: str) -> Header:
    found, _ = header.read(textfile.decode(data), path)
    if found is None:
        raise SksError(f"{path} has no header any more.", "skill_not_found")
    return found
