"""Makes agents' overrides match the skills that a lock file records as disabled."""

import os
from contextlib import suppress

from sks.agent_settings.toggles import ToggleResult, make_agent_toggles
from sks.base.errors import SksError
from sks.changes.plan import Plan
from sks.install.state import linked_skills
from sks.install.state.store import Store
from sks.library import Library


def sync_disable_overrides(plan: Plan, library: Library, store: Store) -> list[str]:
    """Repeat what `sks disable` or `enable` did on another machine. Return the changed files."""
    is_disabled = _map_folders_to_disabled(store)
    hidden = linked_skills.list_skills_hidden_by_disable()
    if not hidden and not any(is_disabled.values()):
        return []
    to_hide, to_unhide = {}, {}
    for skill in library.skills():
        folder = os.path.realpath(os.path.dirname(skill.path))
        result = ToggleResult(skill.name, skill.path, skill.disabled_by_header, changed=False)
        if skill.disabled_by_header and is_disabled.get(folder):
            to_hide[os.path.realpath(skill.path)] = result
        elif not skill.disabled_by_header and folder in is_disabled and skill.name in hidden:
            to_unhide[os.path.realpath(skill.path)] = result
    for toggle in make_agent_toggles(library, to_unhide):
        toggle.unhide(plan)
    for toggle in make_agent_toggles(library, to_hide):
        toggle.hide(plan, from_lock_file=True)
    results = [*to_hide.values(), *to_unhide.values()]
    for warning in [warning for result in results for warning in result.warnings]:
        library.notify(warning)
    return sorted({path for result in results for path in result.settings})


def _map_folders_to_disabled(store: Store) -> dict[str, bool]:
    """Map the real folder of each skill in the lock file to whether `sks disable` disabled it."""
    lock = store.load_lock()
    found = {}
    for folder, record in (lock.linked or {}).items() if not store.project else ():
        found[os.path.realpath(store.from_portable_path(folder))] = bool(record.disabled)
    for name, entry in lock.skills.items():
        with suppress(SksError):  # installing it has reported that
            folder = os.path.realpath(store.installed_folder(name, entry))
            found[folder] = bool(entry.changes and entry.changes.disabled)
    return found
