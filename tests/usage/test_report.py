"""What `sks usage` prints and prunes, and what else the counts are used for."""

import os
import re
from datetime import date, timedelta

import pytest
from rich.cells import cell_len
from support import global_config, script, skill, sks, sks_json, write
from support.transcripts import Claude, Codex, Gemini, loads
from textual.events import Key

from sks import Library
from sks.browse.filtering import search_as_typed
from sks.tui.checklist import Checklist
from sks.usage.verdict import MIN_CONVERSATIONS


@pytest.fixture
def claudes(home):
    return home / ".claude/skills"


def test_the_table_fits_and_ends_with_what_is_unused(home, claudes):
    long = "a-very-long-name-" * 3 + "end"
    often = skill("often", root=claudes)
    for name in (long, "idle"):
        skill(name, "Reads long reports. " * 10, root=claudes)
    skill("off", more="disable-model-invocation: true\n", root=claudes)
    skill("one", root=home / ".claude/plugins/cache/market/idle-kit/1.0.0/skills")
    for name in ("two", "three"):
        skill(name, root=home / ".claude/plugins/cache/market/used-kit/1.0.0/skills")
    Claude(day=-20).skill("often").slash(often).skill(long).skill("used-kit:two")
    Codex(day=-2).shell(f"cat {often}")
    Gemini(day=-1).shell("sks show often")

    printed = sks("usage").stdout
    lines = printed.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert lines[0].split()[:5] == ["Skill", "Loads", "Claude", "Codex", "Gemini"]
    assert lines[2].split()[:7] == ["often", "4", "2", "1", "1", "1", "█····█"]
    assert re.search(r"Claude Code: 1 conversation from \S+ to \S+\.\nCodex: 1 conv", printed)
    assert "Unused in those: 0 of 7 skills" in printed
    assert "3 skills kept: too little history" in printed
    assert "plugin disable" not in printed

    converse(Claude, 1).skill("often")
    printed = sks("usage").stdout
    cost = sum(row["tokens"] for row in sks_json("usage", "--unused", "--json"))
    assert "Unused in those: 3 of 7 skills" in printed
    assert f"each conversation: {cost} in Claude Code." in printed
    assert ("claude plugin disable idle-kit" in printed, "used-kit" in printed) == (True, False)
    assert lines[-1].endswith("sks usage --prune")
    assert "often" not in sks("usage", "--unused").stdout


def test_json_has_every_skill_and_the_options_narrow_it(claudes):
    file = skill("a", root=claudes)
    skill("b")
    Claude(day=-20).slash(file)
    Codex(day=-2).shell("sks show a").shell("sks show b")
    first, second = sks_json("usage", "--json", "--agent", "claude")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", first.pop("last_used"))
    assert first == {
        "name": "a",
        "path": file.as_posix(),
        "loads": 1,
        "by_model": 0,
        "by_user": 1,
        "tokens": 5,
        "agents": {"claude-code": {"loads": 1, "tokens": 5}},
        "origin": os.path.normpath("~/.claude/skills"),
        "disabled": False,
        "verdict": "used",
    }
    assert (second["loads"], second["last_used"], second["origin"]) == (0, None, "./skills")
    assert loads() == loads("--since", "3w") == {"a": 2, "b": 1}
    last_week = date.today() - timedelta(7)
    assert loads("--since", "7d") == loads("--since", last_week) == {"a": 1, "b": 1}
    assert len(sks_json("usage", "--unused", "--since", "12h", "--json")) == 2


@pytest.mark.parametrize(
    "options", ["--since soon", "--agent cursor", "--prune --agent codex", "--forget --unused"]
)
def test_options_that_make_no_sense_are_refused(options):
    assert not sks("usage", *options.split(), code=2).stdout


def test_without_transcripts_nothing_is_called_unused(claudes):
    skill("a", root=claudes)
    assert sks("usage").stdout.startswith("Found no conversations")


def converse(agent, first_day, days_apart=1, **options):
    """Hold enough conversations. A skill's arrival can't be backdated, so some are in future."""
    days = [first_day + number * days_apart for number in range(MIN_CONVERSATIONS)]
    return [agent(day=day, **options) for day in days][-1]


def pruned(*options):
    return [one["name"] for one in sks_json("usage", "--prune", "--json", *options)["skills"]]


def test_prune_disables_unused_skills_and_only_with_consent(home, claudes, tmp_path):
    for name in ("used", "idle", "house-style"):
        skill(name, root=claudes)
    script("tool", root=claudes)
    skill("of-gemini", root=home / ".gemini/skills")
    skill("of-project", root=".claude/skills")
    skill("built-in", root=home / ".codex/skills/.system")
    sks("setup", "claude-code", "--except", "house-style", "--yes")
    skill("deploy", root=claudes)
    theirs = skill("deploy", root=tmp_path / "tmp/.claude/skills")
    converse(Claude, 1, folder=tmp_path / "tmp").skill("used").slash(theirs)
    converse(Codex, 1)

    refusal = sks("usage", "--prune", code=1).stderr
    assert ("idle" in refusal, "of-" in refusal) == (True, False)
    assert "No skill was loaded in Codex's last 20 conversations" in refusal
    assert pruned("--dry-run") == pruned("--yes") == ["idle"]
    assert [row["name"] for row in sks_json("usage", "--json") if row["disabled"]] == ["idle"]
    assert pruned("--yes") == []


def test_prune_offers_no_skill_that_is_newer_than_the_evidence(claudes):
    converse(Claude, -30).skill("other")
    unpacked = skill("unpacked", root=claudes)
    for path in (unpacked, unpacked.parent):
        os.utime(path, (0, 0))
    assert "1 skill kept: too little history" in sks("usage", "--prune", "--yes").stderr
    assert "disable" not in unpacked.read_text()


def test_prune_says_when_there_is_too_little_evidence(home, claudes):
    skill("idle", root=claudes)
    converse(Claude, 1, days_apart=0.1)
    Claude(day=3).skill("other")
    assert "takes 20 conversations over 7 days" in sks("usage", "--prune", "--yes").stderr
    converse(Claude, 3).skill("other")
    write(home / Claude.place.format(id="new"), '{"turn": 1}\n')
    assert pruned("--yes") == []
    way_out = re.search(r"pass (--since \S+)\.", sks("usage", "--prune").stderr)[1]
    assert pruned("--yes", *way_out.split()) == ["idle"]


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("keys", "ticked"),
    [
        ("enter", []),
        ("down space enter", [1]),
        ("a space enter", [1, 2]),
        ("a a enter", []),
        ("a escape", None),
    ],
)
async def test_only_selected_skills_are_pruned(keys, ticked):
    app = Checklist(["Tick"], ["one", "[/two]\x1b[2J", "three"], "disable")
    async with app.run_test() as pilot:
        await pilot.press(*keys.split())
    assert app.return_value == ticked


@pytest.mark.anyio
async def test_fast_key_presses_select_the_intended_lines():
    app = Checklist(["Tick"], ["one", "two", "three"], "disable")
    async with app.run_test() as pilot:
        for key in ("space", "down", "down", "space", "up"):
            app.post_message(Key(key, None))
        await pilot.press("enter")
    assert app.return_value == [0, 2]


def test_a_menu_over_its_budget_keeps_the_most_used(own):
    for number in range(150):
        skill(f"helper-number-{number:03}", root=own)
    global_config("menu_tokens: 300")

    def has_it():
        return "helper-number-149" in sks("export", "--format", "menu", "--agent", "codex").stdout

    Claude().shell("sks show helper-number-149")
    searched = sks("search", "helper").stdout
    assert not has_it()
    sks("usage")
    assert has_it()
    assert sks("search", "helper").stdout == searched
    sks("usage", "--forget")
    assert not has_it()


def test_the_pickers_empty_query_starts_with_the_most_recently_used():
    for name in "abcd":
        skill(name)
    Claude().skill("b").skill("b").skill("d")
    sks("usage")
    assert "".join(one.name for one in search_as_typed(Library(), " ").skills) == "dbac"


def test_the_table_of_list_has_origin_cost_and_use(claudes, tmp_path, home):
    skill("a", root=claudes)
    skill("b", root=home / "source")
    sks("add", home / "source")
    assert "Loads" not in sks("list", "--table").stdout
    Claude().skill("a").skill("a")
    sks("usage")
    header, _, first, second = map(str.split, sks("list", "--table").stdout.splitlines())
    assert header[:4] == ["Name", "From", "Tokens", "Loads"]
    assert (first[:4], second[:4]) == (
        ["a", os.path.normpath("~/.claude/skills"), "5", "2"],
        ["b", "~/source", "0", "0"],
    )
