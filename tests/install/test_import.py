"""`sks import`, on files laid out as `npx skills` leaves them. agent_tests runs the real one."""

import json
import shutil
from hashlib import sha256

import pytest
from support import commit, git, listed, skill, sks, sks_json, tree_of, write
from support.changing import AGREED, UNASKED, add, change, remove, restore, statuses, update

from sks import Library, SksError
from sks.changes.consent import Consent
from sks.install.check_lock import compare_with_lock
from sks.install.from_lock import install_from_lock
from sks.install.npx.hashing import compute_npx_hash
from sks.install.npx.importer import import_skills

IN_SOURCE = "skills/other-folder"


def npx_add(repo, top, *, copy=False, **fields):
    """Install `alpha` below a folder, and return its entry for a project's lock."""
    shared, claude = top / ".agents/skills/alpha", top / ".claude/skills/alpha"
    shutil.copytree(repo / IN_SOURCE, shared, ignore=shutil.ignore_patterns("metadata.json"))
    claude.parent.mkdir(parents=True)
    if copy:
        shutil.copytree(shared, claude)
    else:
        claude.symlink_to("../../.agents/skills/alpha")
    return {
        "source": "owner/repo",
        "sourceType": "github",
        "skillPath": f"{IN_SOURCE}/SKILL.md",
        "computedHash": compute_npx_hash(str(repo / IN_SOURCE)),
    } | fields


def write_lock(project, **skills):
    return write(project / "skills-lock.json", json.dumps({"version": 1, "skills": skills}))


def imported():
    return import_skills(Library(), AGREED).skills


@pytest.fixture
def alpha(repo, project):
    write_lock(project, alpha=npx_add(repo, project))
    return project / ".agents/skills/alpha"


def test_the_hash_orders_files_as_javascript_does(tmp_path):
    names = ["a_b", "a-b", "a.b", "a/b", "assets/x", "LICENSE.txt", "scripts/x", "SKILL.md"]
    for name in names:
        write(tmp_path / "skill" / name, "")
    expected = sha256("".join(names).encode()).hexdigest()
    assert compute_npx_hash(str(tmp_path / "skill")) == expected


@pytest.mark.needs_symlinks
def test_an_outdated_skill_is_updated_in_place(alpha, repo, project):
    installed_commit = git(repo, "rev-parse", "HEAD")
    change(repo)
    before = tree_of(project)
    [result] = imported()
    assert (result.status, result.commit, result.edits) == ("imported", installed_commit, [])
    assert before.items() <= tree_of(project).items()
    assert statuses(update()) == ["updated"]
    assert "Two" in (project / ".claude/skills/alpha/SKILL.md").read_text()
    assert listed() == ["alpha"]
    assert not (project / ".skills").exists()


@pytest.mark.needs_symlinks
def test_a_dry_run_and_a_second_run_change_nothing(alpha, tmp_path):
    before = tree_of(tmp_path)
    assert sks_json("import", "--dry-run", "--json")["skills"][0]["status"] == "imported"
    assert tree_of(tmp_path) == before
    imported()
    before = tree_of(tmp_path)
    assert "1 unchanged." in sks("import").stdout
    assert tree_of(tmp_path) == before


@pytest.mark.needs_symlinks
def test_an_edit_of_an_outdated_skill_is_detected_and_kept(alpha, repo):
    write(alpha / "scripts/run.sh", "echo mine\n")
    change(repo)
    assert imported()[0].edits == ["scripts/run.sh"]
    assert update(may_fail=True).outcomes[0].error.code == "local_edits"
    assert (alpha / "scripts/run.sh").read_text() == "echo mine\n"


@pytest.mark.needs_symlinks
def test_an_unexplained_difference_counts_as_an_edit(repo, project):
    write_lock(project, alpha=npx_add(repo, project, computedHash="unknown"))
    mine = write(project / ".agents/skills/alpha/scripts/run.sh", "echo mine\n")
    change(repo)
    [result] = imported()
    assert result.edits == ["SKILL.md", "scripts/run.sh"]
    assert "could not be identified" in result.notes[0]
    update(may_fail=True)
    install_from_lock(Library(), UNASKED)
    assert mine.read_text() == "echo mine\n"


@pytest.mark.needs_symlinks
def test_a_file_that_npx_left_out_is_not_an_edit(repo, project):
    write(repo / IN_SOURCE / "metadata.json", "{}")
    commit(repo)
    write_lock(project, alpha=npx_add(repo, project))
    [result] = imported()
    assert result.edits == [] and "sks install" in result.notes[0]
    assert statuses(install_from_lock(Library(), UNASKED)) == ["updated"]
    assert (project / ".agents/skills/alpha/metadata.json").read_text() == "{}"


@pytest.mark.needs_symlinks
def test_the_global_lock_uses_gits_tree_hash(repo, home):
    entry = npx_add(repo, home, skillFolderHash=git(repo, "rev-parse", f"HEAD:{IN_SOURCE}"))
    del entry["computedHash"]
    write(home / ".agents/.skill-lock.json", json.dumps({"version": 3, "skills": {"alpha": entry}}))
    write(home / ".agents/skills/alpha/notes.md", "Mine")
    change(repo)
    assert imported()[0].edits == []
    assert update().outcomes[0].status == "updated"
    assert (home / ".agents/skills/alpha/notes.md").read_text() == "Mine"
    assert "Two" in (home / ".claude/skills/alpha/SKILL.md").read_text()


@pytest.mark.needs_symlinks
def test_a_fresh_clone_gets_the_same_version_and_symlinks(
    alpha, repo, project, tmp_path, monkeypatch
):
    change(repo)
    imported()
    clone = tmp_path / "clone"
    write(clone / "skillscripts.lock", (project / "skillscripts.lock").read_text())
    monkeypatch.chdir(clone)
    assert statuses(install_from_lock(Library(), UNASKED)) == ["installed"]
    assert (clone / ".claude/skills/alpha").resolve() == clone / ".agents/skills/alpha"
    assert "One" in (clone / ".agents/skills/alpha/SKILL.md").read_text()


@pytest.mark.needs_symlinks
def test_rm_removes_the_folder_the_symlink_and_the_entry(alpha, project):
    imported()
    before = tree_of(project)
    remove("alpha")
    assert not alpha.exists()
    assert not (project / ".claude/skills/alpha").is_symlink()
    assert "alpha" not in (project / "skillscripts.lock").read_text()
    restore("alpha")
    assert tree_of(project) == before


@pytest.mark.needs_symlinks
def test_identical_copies_become_symlinks_only_with_consent(repo, project):
    write_lock(project, alpha=npx_add(repo, project, copy=True))
    copy = project / ".claude/skills/alpha"
    assert "--yes" in sks("import", code=1).stderr
    assert not copy.is_symlink()
    assert imported()[0].linked == [str(copy)]
    change(repo)
    update()
    assert "Two" in (copy / "SKILL.md").read_text()


def test_a_copy_that_differs_stays(repo, project):
    write_lock(project, alpha=npx_add(repo, project, copy=True))
    mine = write(project / ".claude/skills/alpha/notes.md", "Mine")
    assert "a different version" in imported()[0].notes[0]
    assert mine.read_text() == "Mine"


@pytest.mark.needs_symlinks
def test_an_outside_folder_needs_trust_and_its_hash_shows_it_is_unedited(repo, project):
    write_lock(project, alpha=npx_add(repo, project, source=str(repo), sourceType="local"))
    change(repo)
    assert imported()[0].kind == "untrusted_path"
    sks("trust", "--yes")
    assert imported()[0].edits == []
    assert statuses(update()) == ["updated"]


def test_skills_that_cannot_be_imported_are_reported_with_the_reason(repo, project):
    add("owner/repo@beta", local=True)
    entry = {"source": "owner/repo", "sourceType": "github"}
    site, package = entry | {"sourceType": "well-known"}, entry | {"sourceType": "node_modules"}
    write_lock(project, beta=entry, gone=entry, package=package, site=site, wrong=[])
    words = ["already", "not in any agent's folder", "node_modules", "well-known", "damaged"]
    for result, word in zip(imported(), words, strict=True):
        assert word in result.reason


@pytest.mark.needs_symlinks
@pytest.mark.parametrize(
    "fields", [{"ref": "--help"}, {"skillPath": "../x/SKILL.md"}, {"source": "ftp://127.0.0.1/x"}]
)
def test_a_bad_source_is_refused(repo, project, fields):
    write_lock(project, alpha=npx_add(repo, project, **fields))
    assert imported()[0].kind == "invalid_source"
    assert not (project / "skillscripts.lock").exists()


@pytest.mark.needs_symlinks
def test_no_credentials_are_stored(repo, project, home):
    address = "https://me:secret@127.0.0.1/"
    write(home / ".gitconfig", f'[url "{repo.parent.as_uri()}/"]\ninsteadOf = {address}\n')
    write_lock(project, alpha=npx_add(repo, project, sourceUrl=f"{address}repo.git"))
    assert imported()[0].status == "imported"
    assert "secret" not in (project / "skillscripts.lock").read_text()


@pytest.mark.needs_symlinks
def test_a_folder_symlinked_out_of_the_project_is_not_imported(project, tmp_path):
    skill("alpha", root=tmp_path / "outside/skills")
    (project / ".agents").symlink_to(tmp_path / "outside")
    write_lock(project, alpha={"source": "owner/repo", "sourceType": "github"})
    assert imported()[0].status == "skipped"


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("folder", ["../skills", ".git/skills", "src"])
def test_our_lock_file_can_name_only_a_skills_folder_of_the_project(alpha, project, folder):
    imported()
    lock = project / "skillscripts.lock"
    lock.write_text(lock.read_text().replace(".agents/skills", folder))
    with pytest.raises(SksError) as raised:
        install_from_lock(Library(), UNASKED)
    assert raised.value.code == "invalid_path"


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 2, "skills": {}}'])
def test_an_unreadable_lock_file_is_reported(project, text):
    write(project / "skills-lock.json", text)
    [result] = imported()
    assert result.status == "failed"
    assert "skills-lock.json" in result.reason


def states():
    return [standing.state for standing in compare_with_lock(Library()).skills]


@pytest.mark.needs_symlinks
def test_install_and_its_check_follow_an_imported_skill(alpha, project):
    theirs = skill("theirs", root=alpha.parent)
    imported()
    assert states() == ["ok"]
    original = (alpha / "SKILL.md").read_bytes()
    write(alpha / "SKILL.md", "Mine")
    assert states() == ["edited"]
    write(alpha / "SKILL.md", original)
    write(project / "skillscripts.lock", '{"version": 1, "skills": {}}')
    assert states() == ["orphaned"]
    assert statuses(install_from_lock(Library(), UNASKED)) == ["removed"]
    assert not (project / ".claude/skills/alpha").is_symlink()
    assert theirs.exists()


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("target", ["SKILL.md", "../beta/SKILL.md"])
def test_a_symlink_that_npx_copied_as_a_file_is_not_an_edit(repo, project, target):
    (repo / IN_SOURCE / "linked.txt").symlink_to(target)
    commit(repo)
    write_lock(project, alpha=npx_add(repo, project))
    change(repo)
    [result] = imported()
    assert (result.status, result.edits) == ("imported", [])
    assert statuses(update()) == ["updated"]
    assert states() == ["ok"]


def test_a_copy_that_is_edited_while_the_user_is_asked_stays(repo, project):
    write_lock(project, alpha=npx_add(repo, project, copy=True))
    notes = project / ".claude/skills/alpha/notes.md"
    (result,) = import_skills(Library(), Consent(lambda question: write(notes, "Mine"))).skills
    assert (result.kind, notes.read_text()) == ("busy", "Mine")
    assert not notes.parent.is_symlink()


def test_an_import_does_not_overwrite_a_concurrent_install(repo, project, tmp_path):
    write_lock(project, alpha=npx_add(repo, project, copy=True))
    other = skill("alpha", root=tmp_path / "other").parent
    (result,) = import_skills(
        Library(), Consent(lambda question: sks("add", other, "--local"))
    ).skills
    assert result.kind == "busy"
    assert "stands_in" not in (project / "skillscripts.lock").read_text()
