"""An option is used or refused, and a newcomer is led to the right command."""

import json

import pytest
from support import skill, sks, sks_json, tree_of, write


@pytest.mark.parametrize(
    "command",
    [
        "--path skills new keys -d Text",
        "--path skills add ./skills",
        "--path skills servers list",
        "show a --file SKILL.md --section summary",
        "list --table --json",
        "add ./skills --list --local",
        "check --format github --json",
        "restore --force",
        "mcp --port 1",
        "ask --history --chat",
        "install --check --force",
        "setup --undo --except a",
        "servers add --from - -d Text",
        "servers add n --url http://127.0.0.1:1 -e KEY=value",
        "servers add n -H Key:value -- echo",
        "new b --from skills/a/SKILL.md --lang python",
    ],
)
def test_an_option_that_would_do_nothing_is_refused(command, tmp_path):
    skill("a")
    before = tree_of(tmp_path)
    assert sks(*command.split(), code=2).stderr.startswith("sks: ")
    assert tree_of(tmp_path) == before


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("ls", "sks list"), ("remove", "sks rm"), ("uninstall", "sks rm"), ("doctor", "sks status")],
)
def test_a_command_from_other_tools_gets_a_hint(typed, meant):
    assert meant in sks(typed, code=2).stderr


def test_the_help_starts_with_the_most_needed_commands():
    commands = sks("--help").stdout.partition("Start here")[2].partition("Browse")[0]
    assert all(f" {name} " in commands for name in ("setup", "search", "add"))


def test_standard_input_is_read_whole_like_a_file():
    settings = json.dumps({"history": "x" * 1_200_000, "mcpServers": {"n": {"command": "echo"}}})
    for source in ("-", write("settings.json", settings)):
        added = sks_json("servers", "add", "--from", source, "--dry-run", "--json", stdin=settings)
        assert added["added"] == ["n"]
