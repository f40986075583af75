"""What counts as a local edit, and what becomes of the files that a user adds to a skill."""

import os
import shutil

import pytest
from support import commit, git, skill, sks, sks_json, write

ADDED = [
    ".env",
    "Thumbs.db",
    "node_modules/left/index.js",
    "scripts/__pycache__/go.pyc",
    "scripts/mine.py",
    "private/notes.md",
]


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    write(skill("mail", body="First", root=folder).parent / "scripts/go.py", "print()")
    commit(folder)
    return folder


def release(source, body="Second", more=""):
    skill("mail", "Sends a letter to each customer on the list", more=more, body=body, root=source)
    commit(source)


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("force", [[], ["--force"]])
def test_added_files_block_no_update_and_survive_it(source, own, force):
    sks("add", source.as_uri())
    paths = [write(own / "mail" / name, name) for name in ADDED]
    (own / "mail/private").chmod(0o700)
    (own / "mail/output").mkdir()
    os.symlink("/elsewhere", own / "mail/data")
    if force:
        write(own / "mail/scripts/go.py", "edited")
    else:
        sks("install", "--global", "--check")
    release(source)
    sks("update", *force)
    assert "Second" in (own / "mail/SKILL.md").read_text()
    assert (own / "mail/scripts/go.py").read_text() == "print()"
    assert [path.read_text() for path in paths] == ADDED
    assert (own / "mail/private").stat().st_mode & 0o777 == 0o700
    assert (os.listdir(own / "mail/output"), os.readlink(own / "mail/data")) == ([], "/elsewhere")


def test_a_pycache_folder_is_neither_installed_nor_an_edit(source, own):
    write(source / "mail/__pycache__/old.pyc", "old")
    sks("add", source)
    assert not (own / "mail/__pycache__").exists()
    write(own / "mail/__pycache__/new.pyc", "new")
    assert sks_json("install", "--global", "--check", "--json")["ok"]


@pytest.mark.parametrize("name", ["extra.md", "node_modules/left/index.js"])
def test_a_new_file_that_git_tracks_is_an_edit(source, project, name):
    sks("add", source.as_uri(), "--local")
    file = write(f".skills/mail/{name}", "Ours")
    commit(project)
    release(source)
    assert name in sks("install", "--check", code=1).stdout
    assert f"local edits: {name}" in sks("update", code=1).stderr
    sks("update", "--force")
    assert not file.exists()


@pytest.mark.parametrize(("mine", "theirs"), [("a", "a"), ("a", "a/b"), ("a/b", "a")])
def test_an_added_file_that_collides_with_a_new_one_is_an_edit(source, own, mine, theirs):
    sks("add", source.as_uri())
    file = write(own / "mail" / mine, "Mine")
    write(source / "mail" / theirs, "Theirs")
    release(source)
    assert f"local edits: {mine}" in sks("update", code=1).stderr
    assert file.read_text() == "Mine"
    sks("update", "--force")
    assert (own / "mail" / theirs).read_text() == "Theirs"
    sks("restore", "mail", "--force")
    assert file.read_text() == "Mine"


def test_an_edited_skill_that_is_behind_its_lock_file_is_not_called_unchanged(
    source, project, tmp_path
):
    sks("add", source.as_uri(), "--local")
    shutil.copytree(project, teammate := tmp_path / "teammate")
    release(source)
    sks("update", cwd=teammate)
    shutil.copy(teammate / "skillscripts.lock", project)
    write(".skills/mail/scripts/go.py", "edited")
    assert "local edits: scripts/go.py." in sks("update", code=1).stderr


def test_disabling_and_enabling_leaves_a_later_flag_of_the_author_alone(source, own):
    sks("add", source.as_uri())
    for command in ("tag mail --add post", "disable mail", "enable mail"):
        sks(*command.split())
    release(source, more="disable-model-invocation: true\n")
    sks("update")
    assert "disable-model-invocation: true" in (own / "mail/SKILL.md").read_text()
    sks("enable", "mail")
    release(source, "Third", more="disable-model-invocation: true\n")
    assert "stays enabled" in sks("update").stderr
    assert "true" not in (own / "mail/SKILL.md").read_text()


def test_a_source_with_a_file_that_git_cannot_write_is_refused(source, own):
    blob = git(source, "rev-parse", "HEAD:mail/SKILL.md")
    git(source, "update-index", "--add", "--cacheinfo", f"100644,{blob},mail/{'n' * 300}")
    git(source, "commit", "--message=Long")
    assert "mail/nnn" in sks("add", source.as_uri(), code=1).stderr
    assert not (own / "mail").exists()


@pytest.mark.parametrize(
    ("more", "body"),
    [
        ("", "State: !`python3 state.py`"),
        ("", "```!\r\nls\r\n```"),
        ("hooks:\n  Stop:\n    - hooks: [{type: command, command: ls}]\n", ""),
    ],
)
def test_a_skill_that_runs_commands_on_load_needs_consent(source, own, more, body):
    sks("add", source.as_uri())
    release(source, body, more)
    assert "runs-on-load" in sks("update", code=1).stderr
    assert "runs-on-load" in sks("add", source.as_uri(), "--local", code=1).stderr
    sks("update", "--yes")
    sks("check", "--strict", own / "mail")


@pytest.mark.parametrize(
    ("tools", "is_open"),
    [("Bash(*)", True), ("Read, Bash", True), ("[Bash]", True), ("Bash(git *) BashOutput", False)],
)
def test_an_unrestricted_shell_is_mentioned(source, tools, is_open):
    release(source, "Errors such as `#REF!` or `#N/A`.", f"allowed-tools: {tools}\n")
    assert ("any command" in sks("add", source.as_uri()).stderr) == is_open


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("ignored", ["token.json", "skills/"])
def test_an_ignored_file_is_served_only_if_its_skill_is_ignored_too(project, ignored):
    folder = skill("mail").parent
    write(".gitignore", ignored)
    commit(project)
    write(folder / "token.json", "Private")
    write(folder / "new.md", "Untracked")
    os.symlink("token.json", folder / "alias.json")
    assert sks("show", "mail", "--file", "new.md").stdout == "Untracked"
    for name in ("token.json", "alias.json"):
        sks("show", "mail", "--file", name, code=0 if ignored == "skills/" else 1)


def test_a_skills_own_gitignore_hides_what_the_user_adds_and_not_what_it_ships(source, own):
    write(source / "mail/.gitignore", "*.json")
    git(source, "add", "--force", write(source / "mail/shipped.json", "Public"))
    commit(source)
    sks("add", source.as_uri())
    write(own / "mail/token.json", "Private")
    assert sks("show", "mail", "--file", "shipped.json").stdout == "Public"
    assert "git ignores it" in sks("show", "mail", "--file", "token.json", code=1).stderr


@pytest.mark.needs_symlinks
def test_a_tracked_symlink_to_dependencies_survives_an_update(source, project):
    sks("add", source.as_uri(), "--local")
    os.symlink("/shared", ".skills/mail/node_modules")
    commit(project)
    release(source)
    sks("update")
    assert os.readlink(".skills/mail/node_modules") == "/shared"
