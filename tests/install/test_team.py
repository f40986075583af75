"""`sks install` and its `--check`, as the lock changes under a teammate."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import DATA, commit, git, skill, sks, sks_json, tree_of, write
from support.changing import DRY_RUN, UNASKED, add, change, remove, restore, update

from sks import Library, SksError
from sks.install.check_lock import compare_with_lock
from sks.install.from_lock import install_from_lock

LOCK = Path("skillscripts.lock")


@pytest.fixture
def added(repo, project):
    add("owner/repo", local=True, agents=["claude-code"])


def install(**options):
    summary = install_from_lock(Library(), UNASKED._replace(**options))
    return {outcome.name: outcome.status for outcome in summary.outcomes}


def states():
    return {one.name: one.state for one in compare_with_lock(Library()).mismatched}


def drop(name):
    lock = json.loads(LOCK.read_text())
    del lock["skills"][name]
    LOCK.write_text(json.dumps(lock))


def notices():
    said = []
    Library(notify=said.append).search("anything")
    return " ".join(said)


@pytest.mark.needs_symlinks
def test_a_skill_dropped_from_the_lock_file_is_trashed_and_can_be_kept(added, tmp_path):
    skill("mine", root=".skills")
    drop("beta")
    before = tree_of(tmp_path)
    assert states() == {"beta": "orphaned"}
    assert install(consent=DRY_RUN)["beta"] == "removed"
    assert tree_of(tmp_path) == before
    assert install() == {"alpha": "unchanged", "beta": "removed"}
    assert sorted(os.listdir(".skills")) == ["alpha", "mine"]
    assert os.listdir(".claude/skills") == ["alpha"]
    restore("beta")
    assert install() == {"alpha": "unchanged"}
    assert os.path.exists(".claude/skills/beta/SKILL.md")


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("edited", ["SKILL.md", ".env"])
def test_an_edited_orphan_stays_and_is_reported(added, edited):
    write(f".skills/beta/{edited}", "mine")
    drop("beta")
    assert f"local edits: {edited}" in sks("install", "--force").stderr
    assert Path(f".claude/skills/beta/{edited}").read_text() == "mine"
    assert states() == {"beta": "orphaned"}


def test_a_skill_that_the_team_committed_is_not_an_orphan(added, project):
    drop("beta")
    commit(project)
    assert install() == {"alpha": "unchanged"}


@pytest.mark.needs_symlinks
def test_symlinks_are_removed_when_git_has_removed_the_folder(added):
    drop("beta")
    shutil.rmtree(".skills/beta")
    assert install()["beta"] == "removed"
    assert os.listdir(".claude/skills") == ["alpha"]


@pytest.mark.needs_symlinks
def test_a_new_skill_in_the_place_of_a_deleted_one_is_not_an_orphan(added):
    drop("beta")
    shutil.rmtree(".skills/beta")
    sks("new", "beta", "-d", "My own", "--local")
    assert states() == {}


@pytest.mark.needs_symlinks
def test_rm_removes_an_orphans_receipt(added):
    drop("beta")
    remove("beta")
    skill("beta", "My own", root=".skills")
    assert states() == {}


@pytest.mark.parametrize("text", [None, "", "{}", "<<<<<<< HEAD\n", '{"skills": []}'])
def test_an_empty_or_missing_lock_file_removes_nothing(added, project, text):
    LOCK.unlink()
    if text is not None:
        LOCK.write_text(text)
    before = tree_of(project)
    with pytest.raises(SksError, match=r"skillscripts\.lock"):
        install()
    assert tree_of(project) == before


def test_switching_branches_and_back_loses_nothing(added, project):
    write(".gitignore", ".skills\n.claude\n")
    commit(project)
    before = tree_of(".skills"), tree_of(".claude")
    git(project, "switch", "-c", "other")
    drop("alpha")
    commit(project)
    assert install()["alpha"] == "removed"
    git(project, "switch", "-")
    assert install()["alpha"] == "installed"
    assert (tree_of(".skills"), tree_of(".claude")) == before


@pytest.mark.needs_symlinks
def test_check_reports_each_state_offline_and_writes_nothing(added, repo, tmp_path):
    assert "matches all 2 skills" in sks("install", "--check").stdout
    older = LOCK.read_text()
    change(repo)
    update()
    LOCK.write_text(older)
    shutil.rmtree(repo)
    os.remove(".claude/skills/beta")
    assert states() == {"alpha": "outdated", "beta": "missing"}
    write(".skills/alpha/SKILL.md", "mine")
    shutil.rmtree(".skills/beta")
    before = tree_of(tmp_path)
    assert sks("install", "--check", code=1).stdout == "Edited alpha: SKILL.md\nMissing beta\n"
    assert sks_json("install", "--check", "--json", code=1)["ok"] is False
    assert tree_of(tmp_path) == before


def test_a_fresh_clone_is_told_to_install_until_it_has(added, project, tmp_path, monkeypatch):
    clone = tmp_path / "clone"
    (clone / ".git").mkdir(parents=True)
    monkeypatch.chdir(clone)
    assert "sks install" not in notices()
    shutil.copy(project / LOCK, clone)
    assert "2 skills from the project's lock file. Run `sks install`" in notices()
    for command in ("status", "check"):
        assert "`sks install`" in sks(command).stderr
    install()
    assert "sks install" not in notices()
    shutil.rmtree(".skills/beta")
    assert "Not installed yet: 1 skill" in notices()
    drop("beta")
    assert "sks install" not in notices()


@pytest.mark.parametrize("text", ["", "[]", '{"skills": 1}', r'{"skills": {"\u0000": 1, "..": 2}}'])
def test_a_damaged_lock_file_does_not_break_search(project, text):
    skill("pdf")
    LOCK.write_text(text)
    assert [hit.skill.name for hit in Library().search("pdf")] == ["pdf"]


def test_a_stored_lock_file_with_modes_and_offered_skills_loads(project):
    shutil.copytree(DATA / "stored/team/source", "source")
    shutil.copy(DATA / "stored/team/skillscripts.lock", LOCK)
    before = LOCK.read_text()
    assert install() == {"taken": "installed"}
    assert os.access(".skills/taken/go.sh", os.X_OK)
    assert update().new_skills == []
    assert LOCK.read_text() == before


@pytest.mark.needs_symlinks
def test_a_symlink_goes_when_its_agent_leaves_the_lock_file(repo, project):
    sks("add", "owner/repo@beta", "--local")
    without_agents = LOCK.read_text()
    sks("add", "owner/repo@beta", "--local", "--agent", "claude-code")
    by_hand = project / ".gemini/skills/beta"
    by_hand.parent.mkdir(parents=True)
    by_hand.symlink_to(project / ".skills/beta")
    LOCK.write_text(without_agents)
    sks("install", "--check", code=1)
    sks("install")
    sks("install", "--check")
    assert not os.path.lexists(project / ".claude/skills/beta")
    assert by_hand.is_symlink()
