"""Changes a skill's main file and, if the skill was installed, notes that in its lock."""

from collections.abc import Callable
from typing import NamedTuple

from sks.base import files, textfile
from sks.library import Library
from sks.skills.config.schema import MAX_FILE_SIZE
from sks.skills.skill import Skill
from sks.storage import jobs, lockfile, receipts, shelf, steps, writing
from sks.storage.lockfile import Marks
from sks.storage.shelf import Installed


class Rewritten(NamedTuple):
    data: bytes
    changed: bool


def rewrite(
    library: Library,
    skill: Skill,
    change: Callable[[bytes], bytes],
    note: Callable[[Marks], None],
    dry_run: bool,
) -> Rewritten:
    """Replace the file's bytes with what `change` makes of them.

    For an installed skill, `note` then makes the same change to the marks that its lock saves.
    """
    with writing.exclusively(dry_run):
        old = textfile.read_bytes(skill.path, MAX_FILE_SIZE)
        new = change(old)
        if new == old or dry_run:
            return Rewritten(new, changed=new != old)
        if installed := shelf.installed(library.project, skill.path):
            first = steps.Rewrite(path=skill.path, hash=lockfile.hash_of(new), data=new)
            jobs.run([first, *_recording(installed, lockfile.hash_of(old), first.hash, note)])
        else:
            files.write(skill.path, new)
    return Rewritten(new, changed=True)


def _recording(
    installed: Installed, old_hash: str, new_hash: str, note: Callable[[Marks], None]
) -> list[steps.Step]:
    """Return the steps that keep a change to an installed skill from looking like a local edit."""
    entry = installed.entry.model_copy(deep=True)
    source_hash = entry.files.get(entry.main)
    marks = entry.changes or Marks()
    note(marks)
    # A file that was also edited by hand must go on looking edited.
    if old_hash in (source_hash, marks.hash):
        marks.hash = new_hash
    entry.changes = None if new_hash == source_hash else marks
    project = installed.shelf.project
    recording: list[steps.Step] = [
        steps.SetEntry(project=project, name=installed.name, old=installed.entry, new=entry)
    ]
    receipt = receipts.of(installed.folder)
    if receipt and receipt.get(entry.main) == old_hash:
        hashes = receipt | {entry.main: new_hash}
        recording.append(steps.SetReceipt(folder=installed.folder, hashes=hashes))
    return recording
