"""Follows docs/guides/machines.md, with two home folders and a dotfiles repository."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import commit, git, script, skill, sks, sks_json, write
from support.changing import change, lock_of

SHARED = {
    ".config/skillscripts": "skillscripts",
    ".claude/settings.json": "claude.json",
    ".codex/config.toml": "codex.toml",
    ".codex/hooks.json": "codex-hooks.json",
    ".gemini/settings.json": "gemini.json",
}
AGENTS = (".agents", ".claude", ".codex", ".gemini")


class Machine:
    def __init__(self, home, gitconfig):
        self.home, self.dotfiles = home, home / "dotfiles"
        for agent in AGENTS:
            (home / agent).mkdir(parents=True, exist_ok=True)
        write(home / ".gitconfig", gitconfig)
        (home / ".local/bin").mkdir(parents=True)
        (home / ".local/bin/sks").symlink_to(Path(sys.executable).with_name("sks"))
        self.env = os.environ | {"HOME": str(home)}

    def sks(self, *arguments, **options):
        return sks(*arguments, env=self.env, **options)

    def link_dotfiles(self, shared):
        for path, name in shared.items():
            (self.home / path).parent.mkdir(exist_ok=True)
            if (self.home / path).exists():
                shutil.move(self.home / path, self.dotfiles / name)
            (self.home / path).symlink_to(self.dotfiles / name)

    def pull_from(self, other):
        commit(other.dotfiles)
        git(self.dotfiles, "pull", other.dotfiles, "main")
        return self.sks("install", "--global")

    def describe(self):
        """What each agent's folder has, and how each agent sees each skill."""
        files = {
            str(link.relative_to(self.home)): (link / "SKILL.md").read_text()
            for agent in AGENTS
            for link in (self.home / agent).glob("skills/*")
        }
        states = {
            one["name"]: {
                row["agent"]: row["state"] == "listed"
                for row in sks_json("status", one["name"], "--json", env=self.env)["agents"]
            }
            for one in sks_json("list", env=self.env)
        }
        return files, states


@pytest.fixture(
    params=[SHARED, dict([*SHARED.items()][:1])], ids=["all shared", "only sks's folder"]
)
def machines(request, home, tmp_path, repo):
    gitconfig = (home / ".gitconfig").read_text()
    first, second = Machine(home, gitconfig), Machine(tmp_path / "users/other", gitconfig)
    for agent in (".claude", ".agents"):
        skill("style", root=home / agent / "skills")
    skill("standup", root=home / ".codex/skills")
    first.sks("setup", "--yes")
    first.sks("disable", "standup")
    first.sks("tidy", "--gather", "--yes")
    first.sks("add", "owner/repo")
    first.sks("new", "notes", "-d", "Takes notes")
    first.sks("disable", "beta")
    write(home / ".claude/skills/alpha/scripts/run.sh", "echo mine\n")
    first.dotfiles.mkdir()
    first.link_dotfiles(request.param)
    commit(first.dotfiles)
    git(tmp_path, "clone", first.dotfiles, second.dotfiles)
    second.link_dotfiles(request.param)
    return first, second


@pytest.mark.needs_symlinks
def test_the_second_machine_gets_the_same_library_and_follows_changes(machines, repo):
    first, second = machines
    assert "sks install --global" in second.sks("status").stdout
    second.sks("install", "--global")
    assert second.describe() == first.describe()
    assert (second.home / ".claude/skills/alpha/scripts/run.sh").read_text() == "echo mine\n"
    assert "install --global" not in second.sks("status").stdout

    change(repo)
    first.sks("update", "--merge")
    first.sks("enable", "beta")
    first.sks("link", "style", "--agent", "claude-code", "--remove")
    first.sks("rm", "notes", "--yes")
    second.pull_from(first)
    assert second.describe() == first.describe()

    assert second.sks("enable", "standup").stderr.count("still") == 0
    first.pull_from(second)
    assert first.describe() == second.describe()
    assert first.describe()[1]["standup"]["codex"]


@pytest.mark.needs_symlinks
def test_nothing_that_is_shared_names_the_home_folder(machines, home, own):
    first, _ = machines
    write(home / "bin/backup", "#!/bin/sh\n# Copies my photos.\n")
    first.sks("annotate", home / "bin", "--yes")
    first.sks("link", skill("draft", root=home / "src/mine").parent)
    first.sks("add", skill("local", root=home / "src/other").parent)
    first.sks("servers", "add", "db", "--cwd", home / "src", "--", "true")
    for folder, subfolders, names in os.walk(first.dotfiles):
        subfolders[:] = set(subfolders) - {".git"}
        for path in (Path(folder, name) for name in subfolders + names):
            text = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_text()
            assert str(home) not in (text or ""), path


@pytest.mark.needs_symlinks
def test_the_hook_and_the_server_start_under_another_user_name(home, tmp_path, project):
    first = Machine(home, "")
    script("backup", root=home / ".config/skillscripts/skills")
    first.sks("setup", "--yes")
    assert "Problem" not in first.sks("status").stdout.partition("Gemini CLI")[2]
    assert not sks_json("setup", "--yes", "--json", env=first.env)["changed"]
    moved = home.rename(tmp_path / "another user")
    options = {"env": os.environ | {"HOME": str(moved)}, "capture_output": True, "text": True}
    sks("sync", env=options["env"])
    settings = json.loads((moved / ".claude/settings.json").read_text())
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    event = json.dumps({"hook_event_name": "SessionStart", "cwd": str(project)})
    assert "backup" in subprocess.run(["sh", "-c", command], input=event, **options).stdout
    server = json.loads((moved / ".gemini/settings.json").read_text())["mcpServers"]["sks"]
    assert (
        "--read-only"
        in subprocess.run([server["command"], *server["args"], "--help"], **options).stdout
    )


def test_a_lock_file_alone_is_noticed(repo, own):
    sks("add", "owner/repo")
    shutil.rmtree(own)
    assert "sks install --global" in sks("search", "alpha").stderr
    assert "sks install --global" in sks("install", code=1).stderr


@pytest.mark.needs_symlinks
def test_what_earlier_releases_wrote_with_absolute_paths_still_works(home, own):
    (home / ".codex").mkdir()
    source = skill("pdf", root=home / "src").parent
    sks("add", source, "--agent", "codex")
    sks("disable", "pdf")
    for path in (
        own.parent / "skillscripts.lock",
        home / ".codex/config.toml",
        home / ".local/share/skillscripts/additions.json",
    ):
        path.write_text(path.read_text().replace('"~/', f'"{home}/'))
    sks("add", source)
    assert lock_of(own)["skills"]["pdf"]["source"] == "~/src/pdf"
    sks("disable", "pdf")
    sks("enable", "pdf")
    assert "enabled = false" not in (home / ".codex/config.toml").read_text()


@pytest.mark.needs_symlinks
def test_an_edited_skill_is_not_taken_for_current_if_only_the_lock_file_came(machines, repo):
    first, second = machines
    second.sks("install", "--global")
    change(repo)
    first.sks("update", "--merge")
    shutil.copy(first.dotfiles / "skillscripts/skillscripts.lock", second.dotfiles / "skillscripts")
    assert "--merge" in second.sks("install", "--global", code=1).stderr
    second.sks("update", "--merge")
    assert second.describe() == first.describe()
