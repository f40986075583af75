"""What `update` makes of new skills and changed modes, and what `--diff` shows."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from support import commit, skill, sks, tree_of, write
from support.changing import DRY_RUN, UNASKED, add, change, remove, statuses, update

from sks import Library
from sks.install.check_lock import compare_with_lock
from sks.install.from_lock import install_from_lock
from sks.install.update import update_skills as update_skills

LOCK = Path("skillscripts.lock")
SCRIPT = Path(".skills/alpha/scripts/run.sh")


def mode(path):
    return Path(path).stat().st_mode & 0o777


def new_names(**options):
    summary = update_skills(Library(), [], UNASKED._replace(**options))
    return [newcomer.name for newcomer in summary.new_skills]


def diff():
    return update_skills(Library(), ["alpha"], UNASKED, with_diff=True).outcomes[0].diff


def as_2_0_0_wrote_it(home):
    lock = json.loads(LOCK.read_text())
    del lock["seen"]
    for entry in lock["skills"].values():
        del entry["executable"]
    LOCK.write_text(json.dumps(lock))
    shutil.rmtree(home / ".local/share/skillscripts/receipts")


@pytest.mark.parametrize("is_old_lock", [False, True])
def test_only_a_skill_that_is_new_upstream_is_named_and_only_once(repo, home, is_old_lock):
    add("owner/repo@alpha", local=True)
    if is_old_lock:
        as_2_0_0_wrote_it(home)
    skill("gamma", root=repo / "skills")
    commit(repo)
    assert new_names(consent=DRY_RUN) == ["gamma"]
    assert new_names() == ["gamma"]
    assert new_names() == []


def test_a_removed_skill_and_one_outside_the_added_path_are_not_new(repo):
    add("owner/repo/skills")
    remove("beta")
    skill("elsewhere", root=repo / "other")
    skill("gamma", root=repo / "skills")
    commit(repo)
    assert new_names() == ["gamma"]


def test_the_printed_command_adds_the_new_skill(repo):
    add(repo, local=True)
    skill("gamma", root=repo / "skills")
    sks(*shlex.split(sks("update").stdout.partition("To install it: sks ")[2]))
    assert Path(".skills/gamma/SKILL.md").exists()


@pytest.mark.needs_posix
@pytest.mark.parametrize(("first", "second"), [(0o755, 0o644), (0o644, 0o755)])
def test_a_changed_executable_bit_is_installed_and_locked(repo, first, second):
    original = repo / "skills/other-folder/scripts/run.sh"
    original.chmod(first)
    commit(repo)
    add("owner/repo@alpha", local=True)
    older = LOCK.read_text()
    original.chmod(second)
    newest = commit(repo)
    assert "executable" in diff()[0]
    assert statuses(update()) == ["updated"]
    assert mode(SCRIPT) == second
    assert newest in LOCK.read_text()
    LOCK.write_text(older)
    assert [one.state for one in compare_with_lock(Library()).skills] == ["outdated"]
    install_from_lock(Library(), UNASKED)
    assert (mode(SCRIPT), LOCK.read_text()) == (first, older)


@pytest.mark.needs_posix
def test_a_lock_file_without_modes_gains_the_executable_bit(repo, home):
    add("owner/repo@alpha", local=True)
    as_2_0_0_wrote_it(home)
    older = LOCK.read_text()
    shutil.rmtree(".skills")
    install_from_lock(Library(), UNASKED)
    assert LOCK.read_text() == older
    (repo / "skills/other-folder/SKILL.md").chmod(0o755)
    commit(repo)
    update()
    assert mode(".skills/alpha/SKILL.md") == 0o755


@pytest.mark.needs_posix
def test_the_users_file_modes_survive_an_update(repo):
    add("owner/repo@alpha", local=True)
    main = Path(".skills/alpha/SKILL.md")
    SCRIPT.chmod(0o444)
    main.chmod(0o750)
    assert statuses(update()) == ["unchanged"]
    change(repo)
    assert statuses(update()) == ["updated"]
    install_from_lock(Library(), UNASKED)
    assert (mode(SCRIPT), mode(main)) == (0o444, 0o750)


def test_a_lock_file_changes_no_mode_outside_the_skill(repo):
    add("owner/repo@alpha", local=True)
    other = write("notes.txt", "mine")
    lock = json.loads(LOCK.read_text())
    lock["skills"]["alpha"]["executable"] += ["../../notes.txt", str(other.absolute())]
    LOCK.write_text(json.dumps(lock))
    install_from_lock(Library(), UNASKED)
    assert not mode(other) & 0o111


def test_diff_shows_the_text_safely_and_writes_nothing(repo, tmp_path):
    add("owner/repo@alpha", local=True)
    folder = repo / "skills/other-folder"
    write(folder / "notes.md", "red\x1b[31m\rhidden\U000e0041 é\n")
    (folder / "logo.png").write_bytes(b"\x89PNG\0")
    (folder / "scripts/run.sh").unlink()
    change(repo)
    before = tree_of(tmp_path)
    shown = sks("update", "--diff").stdout.splitlines()
    assert {"-One", "+Two", "-echo one", "+red<U+001B>[31m<U+000D>hidden<U+E0041> é"} <= set(shown)
    assert "alpha/logo.png differs, and is not shown: it is binary." in shown
    assert tree_of(tmp_path) == before


def test_diff_numbers_lines_and_leaves_out_the_users_own_files(repo):
    lines = [f"line {number}\n" for number in range(1, 5001)]
    notes = write(repo / "skills/other-folder/notes.md", "".join(lines))
    commit(repo)
    add("owner/repo@alpha", local=True)
    write(".skills/alpha/.env", "TOKEN=mine")
    notes.write_text("".join(lines).replace("line 3000\n", "changed\n"))
    commit(repo)
    shown = diff()
    assert (shown[2], len(shown)) == ("@@ -2997,7 +2997,7 @@", 11)
