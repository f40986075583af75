"""Under --json a failure is a record on stdout, with a code from one documented set."""

import re
from typing import get_args

import pytest
from support import REPOSITORY, sks, sks_json, write

from sks.base.error_codes import ErrorCode
from sks.cli import app


@pytest.mark.parametrize(
    ("arguments", "code", "exit_code"),
    [
        (["show", "absent"], "skill_not_found", 1),
        (["tag", "absent"], "skill_not_found", 1),
        (["sync", "--strict"], "no_skills", 1),
        (["servers", "rm", "absent"], "server_not_found", 1),
        (["connect", "nobody"], "unknown_agent", 2),
        (["search", "--nope"], "usage", 2),
    ],
)
def test_a_failure_is_printed_as_json(arguments, code, exit_code):
    failure = sks_json(*arguments, "--json", code=exit_code)
    assert failure == {"ok": False, "error": code, "message": failure["message"]}
    assert sks(*arguments, code=exit_code).stdout == ""


def test_a_bad_config_has_a_code_of_its_own():
    write("skillscripts.yaml", "search_limit: many")
    assert sks_json("search", "x", "--json", code=2)["error"] == "invalid_config"


def test_the_manual_lists_exactly_the_codes_that_exist():
    table = (REPOSITORY / "docs/reference/json.md").read_text().partition("## Error codes")[2]
    first_cells = "".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(get_args(ErrorCode))


def leaf_commands(group):
    for command in group.commands.values():
        if hasattr(command, "commands"):
            yield from leaf_commands(command)
        else:
            yield command


def test_every_command_that_prints_a_result_has_json():
    commands = leaf_commands(app.build_root_command())
    without = [it.name for it in commands if "as_json" not in [p.name for p in it.params]]
    assert without == ["ui", "mcp", "hook"]  # each speaks a protocol of its own


def test_the_help_shows_no_type_beside_a_flag():
    assert "<bool>" not in sks("search", "--help").stdout
