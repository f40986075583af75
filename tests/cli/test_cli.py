import json
import os
import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SKS, skill, sks, sks_json, write

from sks.cli import streams


def test_search_prints_exactly_four_keys_in_utf8_whatever_the_locale():
    path = skill("zip", "压缩图片", more="tags: [a]\n")
    record = {"name": "zip", "tags": ["a"], "description": "压缩图片", "path": path.as_posix()}
    env = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    done = sks("search", "zip", env=env)
    assert done.stdout == json.dumps([record], indent=2, ensure_ascii=False) + "\n"
    assert done.stderr == "Refreshed the index: 1 skill.\n"
    compact = json.dumps([record], separators=(",", ":"), ensure_ascii=False) + "\n"
    assert (
        sks("list", "-j", env=env).stdout
        == sks("search", "-", "--json", stdin="图片").stdout
        == compact
    )


def test_no_match_is_distinguished_from_an_empty_library():
    done = sks("search", "x")
    assert done.stdout == "[]\n"
    assert "Looked in" in done.stderr
    assert ".claude/skills" in done.stderr
    skill("a")
    assert "Looked in" not in sks("search", "x").stderr


@pytest.mark.parametrize("command", [["list"], ["search", "thing"], ["list", "--table"]])
def test_a_closed_pipe_ends_quietly(command):
    skill("a")
    time.sleep(0.05)
    sks("sync")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*SKS, *command], stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


def test_tables_show_markup_and_escapes_as_text():
    skill("a", '"[bold red]x[/] \\e[2J :smile:"', more='tags: ["[link=x]t"]\n')
    env = os.environ | {"COLUMNS": "200"}
    for command in (["list", "--table"], ["tree"], ["show", "a", "-s", "summary"]):
        assert "[bold red]x[/] \ufffd[2J :smile:" in sks(*command, env=env).stdout
    assert "[link=x]t" in sks("tags").stdout


def test_usage_errors_exit_2():
    for arguments in (["search"], ["search", "x", "-l", "0"], ["search", "--nope", "x"], ["nope"]):
        assert sks(*arguments, code=2).stdout == ""
    assert "64 KB" in sks("search", "-", stdin="word " * 40_000, code=2).stderr
    assert "sks search" in sks(code=2).stderr
    assert sks("--version").stdout.startswith("sks 2.")


def test_completion_offers_skill_names():
    skill("deploy")
    skill("de$(x)")
    words = {"_SKS_COMPLETE": "complete_bash", "COMP_WORDS": "sks show de", "COMP_CWORD": "2"}
    assert sks(env=os.environ | words).stdout.split() == ["deploy"]


def test_tree_and_tags():
    skill("a", root="skills/ops/cloud", more="tags: [x, Y]\n")
    skill("b", root=".skills/ops", more="tags: [y]\n")
    skill("c")
    top, ops = sks_json("tree", "--json"), sks_json("tree", "ops/", "--json")
    assert (top["count"], top["categories"]) == (3, [{"name": "ops", "count": 2}])
    assert [it["name"] for it in ops["skills"]] == ["b"]
    assert "Did you mean ops" in sks("tree", "opz", code=1).stderr
    assert sks_json("tags", "--json") == [{"tag": "y", "count": 2}, {"tag": "x", "count": 1}]
    assert [it["name"] for it in sks_json("list", "--tag", "x")] == ["a"]


@pytest.mark.needs_symlinks
def test_status_reports_each_agents_token_cost(home, own):
    skill("heavy", "word " * 100, root=home / ".claude/skills")
    skill("off", more="disable-model-invocation: true\n", root=home / ".claude/skills")
    skill("free", root=own)
    (home / ".claude/skills/linked").symlink_to(skill("linked", root=own).parent)
    report = sks_json("status", "--json")
    costs = {it["agent"]: it for it in report["agents"]}
    assert "codex" not in costs
    assert [it["name"] for it in costs["claude-code"]["heaviest"]] == ["heavy", "linked"]
    assert 125 < costs["claude-code"]["tokens"] < 150
    assert [it["skills"] for it in report["roots"] if it["exists"]] == [2, 3]
    assert "heavy (" in sks("status").stdout


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_json_output_parses(capsys, value, compact):
    streams.print_json(value, compact)
    assert json.loads(capsys.readouterr().out) == value


def test_a_closed_pipe_does_not_hide_a_failure():
    skill("a", "Use when: x")
    reader, writer = os.pipe()
    os.close(reader)
    for command in (["check"], ["sync", "--strict"]):
        assert subprocess.run([*SKS, *command], stdout=writer, stderr=writer).returncode == 1


@pytest.mark.parametrize("forged", ["x\n::error::a", "x\r ::error::a", "::error::a", "##[error]a"])
@pytest.mark.needs_posix
def test_no_name_or_setting_can_inject_a_ci_workflow_command(forged):
    write("skillscripts.yaml", json.dumps({"scan_paths": [".", forged + "y"], forged: 1}))
    for root in (forged, f"skills/{forged}"):
        write(f"{root}/SKILL.md", "No header")
    for command in (["check"], ["sync", "--strict"], ["run", forged], ["check", "--format=github"]):
        done = subprocess.run([*SKS, *command], capture_output=True, text=True)
        lines = (done.stdout + done.stderr).splitlines()
        assert any("error" in line for line in lines)
        assert not [line for line in lines if line.lstrip().startswith("::error::")]
        assert not [line for line in lines if "##[" in line]
