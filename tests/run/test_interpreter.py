"""Which program runs a script. The programs on `PATH` are stand-ins."""

import os
import sys

import pytest
from support import script, sks, write

from sks import Library, SksError
from sks.run.interpreter import build_interpreter_command
from sks.run.prepare import prepare_run

BLOCK = '# /// script\n# dependencies = ["{}"]\n# ///\n'


def program(path, code=""):
    path = write(path, f"#!/bin/sh\n{code}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture(autouse=True)
def tools(home, monkeypatch):
    program(home / "bin/python3", f'exec "{sys.executable}" "$@"')
    monkeypatch.setenv("PATH", str(home / "bin"))
    return home / "bin"


def runner(name="a"):
    return prepare_run(Library(), name, []).argv[:-1]


@pytest.mark.needs_posix
@pytest.mark.parametrize("more", ["", "command_template: python {filepath}"])
def test_uv_runs_a_script_with_dependencies(tools, more):
    program(tools / "uv")
    script("a", BLOCK.format("tinydep"), more)
    assert runner() == ["uv", "run", "--script"]


@pytest.mark.needs_posix
def test_without_uv_a_missing_dependency_is_reported():
    script("a", BLOCK.format("tinydep>=1"))
    with pytest.raises(SksError, match=r"needs tinydep, .* Install uv"):
        runner()
    script("b", BLOCK.format("PyYAML>=6"))
    assert runner("b") == ["python3"]


@pytest.mark.needs_posix
def test_a_venv_runs_only_the_projects_own_script(project, own, tools):
    python = program(project / ".venv/bin/python", "echo > ran")
    script("a")
    script("mine", root=own)
    script("needy", BLOCK.format("tinydep"), root=own)
    program(tools / "uv")
    assert (runner(), runner("mine")) == ([python], ["python3"])
    assert runner("needy")[2:6] == ["--project", str(own), "--python", str(tools / "python3")]
    assert not os.path.exists("ran")


@pytest.mark.needs_posix
def test_a_projects_tsx_runs_only_its_own_script(project, own, tools):
    tsx = program(project / "node_modules/.bin/tsx")
    program(tools / "node", "echo v20.19.0")
    for name, root in (("a", project / "skills"), ("mine", own)):
        write(root / f"{name}.ts", f"// ---\n// name: {name}\n// description: d\n// ---\n")
    assert runner() == [tsx]
    with pytest.raises(SksError, match="Install tsx"):
        runner("mine")


@pytest.mark.needs_posix
@pytest.mark.parametrize(
    ("name", "version", "words"),
    [
        ("node", "v22.6.0", ["node", "--experimental-strip-types"]),
        ("node", "v24.0.0", ["node"]),
        ("deno", "", ["deno", "run", "--allow-all"]),
    ],
)
def test_typescript_gets_a_runtime_that_reads_it(tools, name, version, words):
    program(tools / name, f"echo {version}")
    assert build_interpreter_command("a.ts", "#!/usr/bin/env node\n") == [*words, "a.ts"]


@pytest.mark.needs_posix
@pytest.mark.parametrize(
    ("shebang", "words"),
    [
        ("/usr/bin/env -S tool -x 'a b'", ["tool", "-x", "a b"]),
        ("/usr/bin/env -S A=1 tool", ["/usr/bin/env", "A=1", "tool"]),
        ("/usr/bin/env -S python3 -u\r", ["python3", "-u"]),
        ("/usr/bin/env -S python3", ["uv", "run"]),
    ],
)
def test_a_shebang_that_says_more_than_python_is_respected(tools, shebang, words):
    program(tools / "uv")
    command = build_interpreter_command("a.py", f"#!{shebang}\n{BLOCK.format('tinydep')}")
    assert command[: len(words)] == words


@pytest.mark.needs_posix
def test_the_microsoft_store_python_stub_is_skipped(home, monkeypatch):
    program(home / "WindowsApps/python3", "exit 49")
    monkeypatch.setenv("PATH", str(home / "WindowsApps"))
    assert build_interpreter_command("a.py", "") == [sys.executable, "a.py"]
    program(home / "WindowsApps/python")
    assert build_interpreter_command("a.py", "") == ["python", "a.py"]


def test_an_inline_block_ends_at_its_last_closing_line():
    script("demo", '\n# /// script\n# [tool.demo]\n# a = """\n# ///\n# """\n# ///\nprint("ran")\n')
    assert sks("run", "demo").stdout == "ran\n"
