"""Home folders behind symlinks, bind mounts, uvx, and where agents keep files on each system."""

import json
import os
import shlex
import subprocess
import sys
import sysconfig

import pytest
from support import SKS, listed, script, skill, sks, sks_json, write

from sks import Library, SksError
from sks.agents import hook_command
from sks.base import files, platforms, programs
from sks.changes.steps import Symlink


@pytest.mark.needs_symlinks
def test_in_a_home_folder_behind_a_symlink_skills_are_the_users(home, monkeypatch):
    home.symlink_to(home.rename(home.with_name("real")), target_is_directory=True)
    skill("pdf", root=home / ".claude/skills")
    monkeypatch.chdir(home)
    assert [one.scope for one in Library().skills()] == ["user"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
def test_setup_and_its_undo_write_through_a_bind_mount(home, tmp_path):
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    outside, inside = write(tmp_path / "host.json", "{}\n"), write(home / ".claude.json", "")
    for words, has_server in ((["claude-code"], True), (["--undo"], False)):
        command = shlex.join([*SKS, "setup", *words, "--yes"])
        mounted = f"mount --bind {outside} {inside} && {command}"
        subprocess.run(["unshare", "-rm", "sh", "-c", mounted], check=True, capture_output=True)
        assert ("mcpServers" in json.loads(outside.read_text())) == has_server


@pytest.mark.needs_posix
def test_agents_never_get_a_path_in_a_cache(home, tmp_path, monkeypatch):
    cached = write(home / ".cache/uv/archive-v0/id/bin/sks", "")
    installed = write(tmp_path / "tools/sks/bin/sks", "")
    for path in (cached, installed):
        path.chmod(0o755)
        write(path.parent.parent / "CACHEDIR.TAG", "")
    write(home / ".cache/uv/CACHEDIR.TAG", "")
    monkeypatch.setattr(sysconfig, "get_path", lambda _: str(cached.parent))
    monkeypatch.setenv("PATH", str(cached.parent))
    with pytest.raises(SksError, match="uv tool install"):
        hook_command.require_permanent(hook_command.find_sks_executable(prefer_name=True))
    monkeypatch.setenv("PATH", f"{cached.parent}:{installed.parent}")
    assert hook_command.find_sks_executable(prefer_name=False) == str(installed)


def test_a_packaged_claude_desktop_gets_its_entry_where_it_reads(home):
    folder = home / "AppData/Local/Packages/Claude_abc123/LocalCache/Roaming/Claude"
    folder.mkdir(parents=True)
    sks("setup", "claude-desktop", "--yes")
    assert "sks" in json.loads((folder / "claude_desktop_config.json").read_text())["mcpServers"]


def test_gemini_rules_match_as_it_writes_them_on_each_system(home, project, monkeypatch):
    (project / "Work").mkdir()
    monkeypatch.chdir(project / "Work")
    skill("maps", root=home / ".gemini/extensions/geo/skills")
    write(home / ".gemini/extensions/geo/gemini-extension.json", '{"name": "geo"}')
    rule = f"!/{(project / 'Work').as_posix().removeprefix('/')}/*"
    enablement = json.dumps({"geo": {"overrides": [rule]}})
    write(home / ".gemini/extensions/extension-enablement.json", enablement)
    assert listed() == []
    sks("setup", "gemini", "--yes")
    write(home / ".gemini/trustedFolders.json", json.dumps({os.getcwd().lower(): "DO_NOT_TRUST"}))
    assert "does not trust" in sks("status").stdout


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"node C:\srv\index.js", ["node", r"C:\srv\index.js"]),
        (r"""run "C:\My Files\" '\\host\a'""", ["run", "C:\\My Files\\", r"\\host\a"]),
        ("serve 'a b' #1", ["serve", "a b", "#1"]),
    ],
)
def test_a_pasted_command_keeps_the_backslashes_of_its_paths(line, words):
    assert programs.split_command(line) == words


def test_a_scripts_output_is_utf8_whatever_the_code_page():
    script("arrow", "print('café →')")
    assert sks_json("run", "--json", "arrow")["stdout"].strip() == "café →"
    assert sks("run", "arrow").stdout.strip() == "café →"


def test_windows_uses_its_own_powershell_and_the_bash_that_comes_with_git(tmp_path, monkeypatch):
    for name in ("windows/system32/bash", "Git/cmd/git", "Git/bin/bash", "Git/usr/bin/sh"):
        write(tmp_path / f"{name}.exe", "").chmod(0o755)
    folders = [str(tmp_path / "windows/system32"), str(tmp_path / "Git/cmd")]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path / "windows"))
    monkeypatch.setattr(sys, "platform", "win32")
    assert programs.find_interpreter("bash") == [str(tmp_path / "Git/bin/bash.exe")]
    assert programs.find_interpreter("sh") == [str(tmp_path / "Git/usr/bin/sh.exe")]
    assert programs.find_interpreter("pwsh")[0] == "powershell"


def test_a_folder_with_a_read_only_file_is_removed(project):
    write("old/locked.md", "x").chmod(0o444)
    files.remove_if_exists(str(project / "old"))
    assert os.listdir(project) == []


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has junctions")
def test_a_junction_stands_in_for_a_symlink(project, monkeypatch):
    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    kept = write("R&D %OS%/notes.md", "mine")
    step = Symlink(path=str(project / "a&b"), new="R&D %OS%")
    try:
        step.run()
    except platforms.NoSymlinksError:
        if "WINEPREFIX" not in os.environ:
            raise
        pytest.skip("Wine has no junctions")
    assert platforms.is_symlink(step.path) and step.is_done()
    assert (project / "a&b/notes.md").read_text() == "mine"
    step.undo()
    assert not os.path.lexists(step.path) and kept.exists()
