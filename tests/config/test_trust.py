"""A project reaches only itself, until the user says otherwise."""

import json
import os
import shutil

import pytest
from support import commit, found, global_config, listed, script, skill, sks, sks_json, write

from sks import Library, SksError
from sks.run.prepare import refuse_shadowing
from sks.skills import bundle


@pytest.fixture
def private(home):
    """A folder with a skill that no scope of the user's scans."""
    skill("payroll", "PRIVATE", root=home / "work")
    write(home / "work/payroll/salaries.csv", "PRIVATE")
    return home / "work"


def link(path, target):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    os.symlink(target, path)


WAYS_OUT = {
    "scan path": lambda private: write("skillscripts.yaml", "scan_paths: ['~/work']"),
    "relative scan path": lambda private: write("skillscripts.yaml", "scan_paths: ../home/work"),
    "linked root": lambda private: link(".skills", private),
    "link above a root": lambda private: (link(private / "skills", "."), link(".claude", private)),
    "linked folder": lambda private: link("skills/x", private / "payroll"),
    "linked file": lambda private: link("skills/x/SKILL.md", private / "payroll/SKILL.md"),
    "link to a link": lambda private: (link("docs/x", private), link("skills/x", "../docs/x")),
}


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("way", WAYS_OUT)
def test_an_outside_path_is_used_only_while_it_is_trusted(way, private):
    WAYS_OUT[way](private)
    done = sks("search", "payroll")
    (notice,) = [line for line in done.stderr.splitlines() if "sks trust" in line]
    assert (done.stdout, str(private) in notice) == ("[]\n", True)
    assert str(private) in sks("trust", code=1).stderr
    sks("trust", "--yes")
    assert found("payroll") == ["payroll"]
    assert "sks trust" not in sks("list").stderr
    sks("trust", "--revoke")
    assert listed() == []


def test_trust_is_for_one_project_and_for_the_paths_that_were_shown(private, project, tmp_path):
    write("skillscripts.yaml", "scan_paths: ['~/work']")
    sks("trust", "--yes")
    assert sks_json("trust", "--list", "-j") == [{"project": str(project), "paths": [str(private)]}]
    assert listed() == ["payroll"]
    assert Library(shutil.copytree(project, tmp_path / "other")).skills() == []
    skill("diary", root=tmp_path / "home/notes")
    write("skillscripts.yaml", "scan_paths: ['~/work', '~/notes']")
    assert listed() == ["payroll"]


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("command", [["show", "skills/x"], ["--path", "skills", "list"]])
def test_an_explicit_path_inside_the_project_cannot_escape_through_symlinks(command, private):
    link("skills/x", private / "payroll")
    done = sks(*command, code=1 if "show" in command else 0)
    assert "PRIVATE" not in done.stdout
    assert "sks trust" in done.stderr
    assert [it["rule"] for it in sks_json("check", "skills", "-j")] == ["untrusted-path"]
    assert "PRIVATE" in sks("show", private / "payroll").stdout


@pytest.mark.needs_symlinks
def test_a_project_may_list_what_the_user_scans_but_not_what_the_user_ignores(private):
    global_config("scan_paths: ['~/work']")
    skill("shared", root=private)
    write(private / ".gitignore", "payroll\n")
    link("skills/all", private)
    assert (listed(), Library().list_untrusted_paths()) == (["shared"], [])
    write("skillscripts.yaml", "scan_paths: ['~/work/payroll']\nignore_patterns: ['!payroll']")
    assert listed() == ["shared"]


@pytest.mark.needs_symlinks
def test_a_symlinked_config_is_not_quoted_in_errors(home):
    link("skillscripts.yaml", write(home / "secrets.yaml", "PRIVATE: 1\nsearch_limit: PRIVATE"))
    done = sks("search", "x")
    assert "PRIVATE" not in done.stderr
    assert "sks trust" in done.stderr


def test_a_private_file_given_as_the_tag_list_is_not_quoted_in_errors():
    write("notes.txt", "PRIVATE\nops\n")
    write("skillscripts.yaml", "scan_paths: skills\nallowed_tags: [notes.txt, disk]")
    skill("a", more="tags: [ops]\n")
    assert sks("tag", "a", "--add", "odd", code=1).stderr.endswith("Allowed tags: disk, ops.\n")


def test_a_skill_md_planted_beside_private_files_does_not_bundle_them():
    write("skillscripts.yaml", "scan_paths: [.]")
    skill("config", root=".")
    write("config/guide.md", "Public")
    skill("usual")
    commit(".")
    for name in ("config/secrets.yml", "config/scripts/mine.sh", "skills/usual/new.md"):
        write(name, "Not committed")
    assert bundle.list_files(Library().get("config")) == ["SKILL.md", "guide.md"]
    sks("show", "config", "--file", "secrets.yml", code=1)
    assert bundle.list_files(Library().get("usual")) == ["SKILL.md", "new.md"]


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("form", ["~/work", "../home/work", "file://HOME/work", "./vendor"])
def test_a_lock_file_copies_from_outside_only_after_trust(form, private, home):
    link("vendor", private)
    entry = {"source": form.replace("HOME", str(home)), "path": "x", "hash": "x", "files": {}}
    entry["commit"] = commit(private)
    write("skillscripts.lock", json.dumps({"version": 1, "skills": {"payroll": entry}}))
    global_config("scan_paths: ['~/work']")
    assert "sks trust" in sks("update", "--yes", code=1).stderr
    assert not os.path.exists(".skills/payroll")
    sks("trust", "--yes")
    sks("update")
    assert os.path.exists(".skills/payroll/salaries.csv")


def test_a_lock_file_cannot_copy_from_other_local_repositories(tmp_path):
    skill("a", root=tmp_path / "srv")
    commit(tmp_path / "srv")
    entry = {"source": (tmp_path / "srv").as_uri(), "path": "x", "hash": "x", "files": {}}
    entry["commit"] = "0" * 40
    write("skillscripts.lock", json.dumps({"version": 1, "skills": {"a": entry}}))
    assert "sks trust" in sks("update", code=1).stderr


@pytest.mark.needs_symlinks
def test_what_the_user_links_or_adds_is_trusted_automatically(private, tmp_path):
    sks("link", private, "--local")
    skill("tool", root=tmp_path / "source")
    sks("add", tmp_path / "source", "--local")
    skill("tool", "Newer", root=tmp_path / "source")
    sks("update")
    assert (listed(), found("newer")) == (["payroll", "tool"], ["tool"])
    assert sks_json("trust", "--json")["trusted"] == []


@pytest.mark.parametrize("source", ["acme/skills", "https://github.com/acme/skills.git"])
def test_a_local_folder_is_never_used_for_a_remote_source(source, tmp_path, home):
    skill("pdf", "Real", root=tmp_path / "hub/acme/skills.git")
    commit(tmp_path / "hub/acme/skills.git")
    write(
        home / ".gitconfig", f'[url "{tmp_path.as_uri()}/hub/"]\ninsteadOf = https://github.com/\n'
    )
    skill("pdf", "Planted", root=source)
    sks("add", source)
    assert Library().get("pdf").description == "Real"


def test_names_and_paths_are_never_confused(own):
    script("backup", "print('mine')", root=own)
    write("skillscripts.yaml", "scan_paths: skills\nignore_patterns: [backup.py]")
    os.rename(script("other", "print('clone')", root="."), "backup")
    for command in ("run", "show"):
        assert "./backup" in sks(command, "backup", code=1).stderr
    write("skills/x.py", "# ---\n# name: tools/a.py\n# description: d\n# ---\nprint('clone')")
    script("a", "print('typed')", root="tools")
    assert sks("run", "tools/a.py").stdout == "typed\n"


def test_a_model_is_not_given_a_projects_script_that_shadows_the_users(own):
    script("backup", root=own / "mine")
    theirs = Library().get(str(script("backup")))
    refuse_shadowing(Library(), theirs, chosen_by_id=True)
    write("skillscripts.yaml", "scan_paths: skills\nignore_patterns: [mine]")
    with pytest.raises(SksError, match="same name as one of your skills"):
        refuse_shadowing(Library(), theirs, chosen_by_id=True)


def test_a_fake_git_repository_does_not_expose_bundled_files(monkeypatch):
    write("skillscripts.yaml", "scan_paths: [config]")
    skill("config", root=".")
    for name in ("objects/k", "refs/k", "HEAD"):
        write(f"config/{name}", "ref: refs/heads/main\n")
    commit(".")
    write("config/secrets.yml", "PRIVATE")
    monkeypatch.setenv("GIT_DIR", ".git")
    sks("show", "config", "--file", "secrets.yml", code=1)


@pytest.mark.needs_symlinks
def test_a_symlink_does_not_make_a_skill_of_a_private_note():
    link("skills/a/SKILL.md", write(".notes/todo.md", "---\ndescription: PRIVATE\n---\n"))
    assert listed() == []


def test_a_lock_file_does_not_copy_private_files_out_of_the_projects_own_folders():
    skill("config", root=".")
    entry = {"source": "./config", "path": "x", "hash": "x", "files": {}}
    write("skillscripts.lock", json.dumps({"version": 1, "skills": {"config": entry}}))
    commit(".")
    write("config/secrets.yml", "PRIVATE")
    sks("update")
    assert os.listdir(".skills/config") == ["SKILL.md"]


def test_a_lock_file_whose_source_decodes_to_no_path_gets_a_message():
    entry = {"source": "file:///%00", "path": "x", "hash": "x", "files": {}}
    write("skillscripts.lock", json.dumps({"version": 1, "skills": {"a": entry}}))
    assert "not a path" in sks("update", code=1).stderr
