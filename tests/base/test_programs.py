"""No program comes from the working folder, and no value becomes syntax for cmd.exe."""

import os
import sys

import pytest
from support import commit, script, skill, sks, write

from sks import SksError
from sks.base import programs

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the programs are shell scripts")


def program(path, code="touch ran"):
    path = write(path, f"#!/bin/sh\n{code}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("entry", [".", "", "bin"])
def test_a_clones_program_is_not_found_through_a_relative_path_entry(entry, project, monkeypatch):
    write(skill("mail", root="docs").parent / "notes.md", "Notes")
    script("hello", "echo hello", extension="sh")
    commit(project)
    for name in ("git", "sh", "bash", "vi"):
        program(project / entry / name, f"echo >{project}/ran")
    monkeypatch.setenv("PATH", entry + os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("EDITOR", "true")
    assert sks("show", "mail", "--file", "notes.md", "--path", "docs").stdout == "Notes"
    assert sks("run", "hello").stdout == "hello\n"
    assert "hello" in sks("run", "--json", "hello").stdout
    assert not (project / "ran").exists()


def test_on_windows_a_name_gets_its_extension_and_children_skip_the_working_folder(monkeypatch):
    program("git.exe")
    installed = program("../installed/git.exe")
    monkeypatch.setattr(sys, "platform", "win32")
    words, env = programs.resolve_command(["git", "a&b"], {"PATH": str(installed.parent)})
    assert os.path.samefile(words[0], installed)
    assert env["NoDefaultCurrentDirectoryInExePath"] == "1"


@pytest.mark.parametrize(
    "value", ["R&echo.X", "a|b", "%PATH%", "!x!", 'a"b', "a\nb", "a>b", "a^b", ")else(x"]
)
@pytest.mark.parametrize("command", ["./tsx.cmd", "./RUN.BAT.", "./cmd.exe /c run.bat"])
def test_cmd_syntax_is_refused_for_a_batch_file(command, value):
    with pytest.raises(SksError, match="would interpret"):
        programs.resolve_command([*command.split(), value])
    assert programs.resolve_command([*command.split(), r"C:\Program Files (x86)\a.ts", "--n=3"])


def test_run_refuses_cmd_syntax_before_it_starts_anything(project):
    tool = program("tool.cmd")
    script("tool", more=f"command_template: {tool} {{text}}\nargs:\n  text: string")
    assert "would interpret" in sks("run", "tool", "--text", "R&echo.X", code=2).stderr
    assert not (project / "ran").exists()
