from support import (
    skill,
    sks,
    sks_json,
    tree_of,
)


def test_dry_runs_write_nothing(tmp_path, home):
    skill("a")
    skill("b", root=home / ".claude/skills")
    skill("c", root=tmp_path / "work")
    before = tree_of(tmp_path)
    for command in (
        ["new", "x", "-d", "x", "--agent", "codex"], ["disable", "a"], ["rm", "a"], ["adopt", "b"],
        ["link", tmp_path / "work"], ["add", tmp_path / "work"], ["connect", "cursor"],
        ["servers", "add", "x", "--url", "http://127.0.0.1:1"],
    ):  # fmt: skip
        assert sks_json(*command, "--dry-run", "--json")["dry_run"]
    assert tree_of(tmp_path) == before


def test_a_dry_run_names_every_change(tmp_path):
    for number in range(25):
        skill(f"s{number}", root=tmp_path / "many")
    said = sks("add", tmp_path / "many", "--dry-run").stderr
    assert (said.count("Would create the folder"), "skillscripts.lock" in said) == (25, True)
