"""`sks restore`: restores an entry of the trash, and a skill together with sks's records of it."""

import os
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sks import agents
from sks.author.restore_skills import restore_skills
from sks.base import app_paths, hashing, textfile
from sks.base.errors import SksError
from sks.base.message import Message
from sks.base.paths import expand_typed_path, is_inside, resolve_parent
from sks.base.platforms import is_symlink
from sks.base.text import did_you_mean, fold_case, to_nfc
from sks.changes import trash
from sks.changes.plan import Plan
from sks.config.agent_folders import list_project_skill_folders
from sks.install.state.trashed_skill import TrashedSkill
from sks.library import Library
from sks.skills import trigger_files
from sks.skills.skill import MAX_FILE_SIZE
from sks.skills.trigger_files import TriggerFile
from sks.tidy import undo as tidy_undo


class RestoreResult(NamedTuple):
    name: str
    paths: list[str]
    """A skill followed by the symlinks to it, or else each thing that is restored."""
    is_several: bool = False

    def record(self) -> dict[str, object]:
        return {"name": self.name, "paths": self.paths}


def restore_from_trash(
    plan: Plan,
    library: Library,
    reference: str,
    force: bool = False,
    *,
    restore_server: Callable[[Plan, str, str, bool], None],
) -> RestoreResult:
    """Restore the newest entry with this name, former path or id, or all entries of a batch.

    A name never matches another project's skill. With `force`, whatever is in the way goes to the
    trash. `restore_server` handles an entry for an MCP server.
    """
    contents = trash.list_entries(library.notify, TrashedSkill)
    if scripts := _find_annotated_scripts_below(reference, contents, library.notify):
        return _undo_annotate(plan, reference, scripts)
    if batch := {folder: one for folder, one in contents.items() if one.batch == reference}:
        restore_skills(plan, library, batch, force)
        return RestoreResult(
            reference, [trashed.path for trashed in batch.values()], is_several=True
        )
    folder = _find_trash_entry(library, reference, contents)
    trashed = contents[folder]
    if trashed.kind == "server":
        restore_server(plan, trashed.name, trash.get_main_item_path(folder, trashed), force)
        trash.delete_entry(plan, folder, trashed)
        return RestoreResult(trashed.name, trashed.paths)
    if trashed.kind == "attachment" and _is_in_trashed_conversation(
        trashed.path, contents.values()
    ):
        raise SksError(
            Message("Its conversation is in the trash. Restore that first."), "path_not_found"
        )
    if trashed.kind == "conversation" and (taken := list(filter(os.path.lexists, trashed.paths))):
        raise SksError(
            Message("{taken} already exists. Move it away first.", taken=taken[0]), "already_exists"
        )
    if is_unedited_since_annotate(trashed):
        return _undo_annotate(plan, trashed.name, {folder: trashed})
    if is_triggers_backup(trashed) and os.path.isfile(trashed.path):
        if not force:
            return _merge_triggers(plan, folder, trashed)
        library.notify(Message("Any triggers that were added since go to the trash."))
    if trashed.kind == tidy_undo.KIND:
        paths = tidy_undo.undo_run(plan, library, folder, force)
        return RestoreResult(trashed.name, paths, is_several=True)
    restore_skills(plan, library, {folder: trashed}, force)
    return RestoreResult(trashed.name, trashed.paths)


def is_triggers_backup(trashed: TrashedSkill) -> bool:
    users_file, any_projects_file = app_paths.trigger_file(None), app_paths.trigger_file(os.sep)
    names = os.path.basename(users_file), os.path.basename(any_projects_file)
    return trashed.kind is None and trashed.name in names


def _merge_triggers(plan: Plan, folder: str, trashed: TrashedSkill) -> RestoreResult:
    """Bring back the triggers in a backup, and keep those that were added since."""
    is_projects = trashed.name != os.path.basename(app_paths.trigger_file(None))
    if is_projects and is_symlink(trashed.path):  # it could lead to any other file
        message = Message("{path} is a symlink. Replace it with a regular file.", path=trashed.path)
        raise SksError(message, "invalid_path")
    current = plan.load(trashed.path, TriggerFile)
    current.add_all_from(plan.load(trash.get_main_item_path(folder, trashed), TriggerFile))
    plan.write(trashed.path, trigger_files.encode(current, trashed.path))
    trash.delete_entry(plan, folder, trashed)
    return RestoreResult(trashed.name, trashed.paths)


def _is_in_trashed_conversation(path: str, entries: Iterable[TrashedSkill]) -> bool:
    folders = [part for entry in entries if entry.kind == "conversation" for part in entry.paths]
    return any(is_inside(path, folder) for folder in folders)


def is_unedited_since_annotate(trashed: TrashedSkill) -> bool:
    if not (trashed.replaced_by and os.path.isfile(trashed.path)):
        return False
    return (
        hashing.hash_content(textfile.read_bytes(trashed.path, MAX_FILE_SIZE))
        == trashed.replaced_by
    )


def _find_annotated_scripts_below(
    reference: str, contents: dict[str, TrashedSkill], notify: Callable[[Message], object]
) -> dict[str, TrashedSkill]:
    """If the reference is a folder, return the annotated scripts in it that can be restored."""
    folder = os.path.realpath(expand_typed_path(reference))
    if any(reference == trashed.name or folder == trashed.path for trashed in contents.values()):
        return {}
    newest: dict[str, str] = {}
    for entry_folder, trashed in contents.items():
        if trashed.replaced_by and is_inside(trashed.path, folder):
            newest.setdefault(trashed.path, entry_folder)
    found = {}
    for path, entry_folder in newest.items():
        if is_unedited_since_annotate(contents[entry_folder]):
            found[entry_folder] = contents[entry_folder]
        else:
            notify(
                Message(
                    "{path} was edited after it was annotated, so it is kept. To restore it, "
                    "name it and pass --force.",
                    path=path,
                )
            )
    return found


def _undo_annotate(plan: Plan, name: str, originals: dict[str, TrashedSkill]) -> RestoreResult:
    """Write each original back in place, which keeps the script's hard links and mode."""
    for entry_folder, trashed in originals.items():
        plan.write(
            trashed.path,
            textfile.read_bytes(trash.get_main_item_path(entry_folder, trashed), MAX_FILE_SIZE),
        )
        trash.delete_entry(plan, entry_folder, trashed)
    return RestoreResult(
        name, [os.path.commonpath([trashed.path for trashed in originals.values()])]
    )


def restore_argument(library: Library, name: str, path: str) -> str:
    """Return the argument by which `sks restore` finds what was removed from this path."""
    return name if _is_in_current_scope(library.with_default_paths(), path) else path


def _is_in_current_scope(library: Library, path: str) -> bool:
    """Return whether a path is in this project or in the user's own folders."""
    folders = [root.path for root in library.config().list_candidate_roots()]
    folders += [folder for agent in agents.AGENTS for folder in agent.user_folders()]
    folders += [
        *list_project_skill_folders(library.project),
        app_paths.config_dir(),
        app_paths.data_dir(),
    ]
    resolved = resolve_parent(path)
    is_in_project = app_paths.find_project(os.path.dirname(resolved)) == library.project
    return is_in_project or any(is_inside(resolved, os.path.realpath(folder)) for folder in folders)


def _find_trash_entry(library: Library, reference: str, contents: dict[str, TrashedSkill]) -> str:
    """Return the folder of the newest entry among the most exact matches."""
    path = expand_typed_path(reference)
    paths = (path, path.removesuffix(os.sep + "SKILL.md"))
    skills_first = sorted(contents.items(), key=lambda item: item[1].kind is not None)
    for normalize in (str, to_nfc, fold_case):
        elsewhere = []
        for folder, trashed in skills_first:
            if normalize(reference) == os.path.basename(folder):
                return folder
            if normalize(reference) != normalize(trashed.name):
                continue
            is_skill = trashed.kind is None
            if not is_skill or _is_in_current_scope(library, trashed.path):
                return folder
            elsewhere.append(trashed.path)
        for folder, trashed in contents.items():
            if trashed.kind != tidy_undo.KIND and normalize(trashed.path) in map(normalize, paths):
                return folder
        if elsewhere:
            message = Message(
                "{reference} was removed from another project. Give its path:", reference=reference
            )
            raise SksError(message, "skill_not_found", list(dict.fromkeys(elsewhere)))
    near = did_you_mean(reference, (trashed.name for trashed in contents.values()))
    message = Message(
        "The trash has nothing named {reference!r}.{hint} To list the trash, run `sks restore`.",
        reference=reference,
        hint=near,
    )
    raise SksError(message, "skill_not_found")
