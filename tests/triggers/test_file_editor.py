"""Importing, exporting, listing and clearing, and whose triggers each of them may touch."""

import json
from pathlib import Path

import pytest
from support import DATA, found, read_sample, skill, sks, sks_json, tree_of, write
from support.changing import do

from sks import Library, SksError
from sks.triggers.import_export import export_triggers, import_triggers
from sks.triggers.listing import count_without_triggers, list_triggers

PROJECTS_FILE = Path("skillscripts.triggers.json")


def line(name, *triggers):
    return json.dumps({"name": name, "triggers": triggers}) + "\n"


def store(name, *triggers, start=None, paths=None, local=False):
    return do(import_triggers, Library(start, paths), line(name, *triggers), local=local)


def states(start=None):
    return [(row.state, row.sources, row.triggers) for row in list_triggers(Library(start))]


@pytest.fixture
def users_file(home):
    return home / ".local/share/skillscripts/triggers.json"


def test_version_1_of_both_triggers_files_loads(users_file, project):
    samples = DATA / "stored/triggers"
    write(users_file, read_sample("triggers/triggers.json"))
    skill("deploy", "Ships the app")
    assert found("live") == ["deploy"]
    write(PROJECTS_FILE, (samples / PROJECTS_FILE).read_bytes())
    assert states() == [("current", ["project"], ["veröffentliche die Änderung"])]
    skill("deploy", "Ships the whole app")
    assert states() == [
        ("stale", ["project", "user"], ["veröffentliche die Änderung", "put it live"])
    ]


def test_import_reports_skipped_lines_and_applies_the_rest():
    skill("deploy")
    text = line("absent", "x") + line("Deploy", "put it live")
    assert "'absent'" in sks("triggers", "import", "-", stdin=text).stderr
    assert found("live") == ["deploy"]

    bad = ["{", "[]", '{"triggers": ["x"]}', line("deploy", 1), line("deploy", "\x1b[2J")]
    bad += [line("deploy"), '{"a":' * 100_000]
    text = "\n".join(map(str.strip, [*bad, line("deploy", "ship", "y" * 400)]))
    done = sks("triggers", "import", "-", "--json", stdin=text, code=1)
    assert [bad["line"] for bad in json.loads(done.stdout)["bad_lines"]] == [1, 2, 3, 4, 5, 6, 7]
    assert "cut to the limit" in done.stderr
    assert states() == [("current", ["user"], ["ship", "y" * 300])]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_import_reads_files_with_bom_and_crlf(encoding):
    skill("deploy")
    text = '\r\n{"name": "deploy", "triggers": ["größer"]}\r\n\r\n' + line("deploy", "more")
    sks("triggers", "import", write("in.jsonl", text.encode(encoding)))
    assert states() == [("current", ["user"], ["größer", "more"])]


def test_export_and_import_distinguish_same_named_skills(own, users_file):
    skill("deploy", "Ships the app")
    store("deploy", "project's")
    skill("deploy", "Places troops", root=own)
    store("deploy", "user's", paths=[own])
    before = states()
    exported = sks("triggers", "export").stdout
    users_file.unlink()
    sks("triggers", "import", "-", stdin=exported)
    assert states() == before
    assert [triggers for _, _, triggers in before] == [["project's"], ["user's"]]


def test_list_shows_the_source_and_the_state():
    skill("a", more="triggers: [from the header]\n")
    skill("b")
    skill("c")
    skill("d", more="disable-model-invocation: true\n")
    store("a", "stored")
    store("b", "old")
    skill("b", "Does another thing")
    rows = [row.split() for row in sks("triggers", "list", "--path", "skills").stdout.splitlines()]
    assert rows[2:5] == [
        ["a", "current", "header,", "user", "2"],
        ["b", "stale", "user", "1"],
        ["c", "none", "0"],
    ]
    assert count_without_triggers(Library()) == 2
    assert [row.name for row in export_triggers(Library())] == ["a"]


@pytest.mark.parametrize("local", [False, True])
def test_new_triggers_replace_stale_ones(local):
    skill("deploy", "First")
    store("deploy", "outdated", local=local)
    skill("deploy", "Second wording")
    result = store("deploy", "fresh", local=local)
    assert "outdated" not in Path(result.file).read_text()
    sks("restore", *result.trashed, "--force")
    assert "outdated" in Path(result.file).read_text()


@pytest.mark.parametrize("description", ["First", "Unrelated"])
def test_a_same_named_skill_in_another_project_keeps_its_triggers(tmp_path, description):
    other = tmp_path / "other"
    skill("deploy", description, root=other / "skills")
    store("deploy", "theirs", start=other)
    skill("deploy", "Yet another")
    assert states() == [("none", [], [])]
    skill("deploy", "First")
    store("deploy", "theirs")
    skill("deploy", "Second wording")
    store("deploy", "mine")
    sks("triggers", "clear", "--yes")
    assert states(other) == [("current", ["user"], ["theirs"])]


def test_a_same_named_skill_outside_the_path_option_keeps_its_triggers():
    skill("deploy", "One", root="skills/a")
    skill("deploy", "Two", root="skills/b")
    store("deploy", "both", local=True)
    store("deploy", "first", local=True, paths=["skills/a"])
    assert [triggers for _, _, triggers in states()] == [["first"], ["both"]]


def test_the_projects_file_is_readable_and_never_names_the_users_skills(own, project):
    skill("deploy", "Ships the app")
    skill("private", root=own)
    text = line("private", "secret") + line("deploy", "veröffentliche die Änderung")
    assert do(import_triggers, Library(), text, local=True).unknown == ["private"]
    assert store("private", "secret", paths=[own], local=True).unknown == ["private"]
    assert store("private", "x", start=Path.home(), paths=[own], local=True).unknown == ["private"]
    assert PROJECTS_FILE.read_bytes() == (DATA / "stored/triggers" / PROJECTS_FILE).read_bytes()


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("target", ["package.json", "../outside.json"])
def test_nothing_is_written_through_a_projects_symlink(target):
    skill("deploy")
    PROJECTS_FILE.symlink_to(write(target, "{}"))
    with pytest.raises(SksError) as refusal:
        store("deploy", "x", local=True)
    assert refusal.value.code == "invalid_path"
    assert Path(target).read_text() == "{}"


def test_a_damaged_file_is_not_replaced(users_file):
    skill("deploy")
    write(users_file, "{oops")
    assert "damaged" in sks("triggers", "import", "-", stdin=line("deploy", "x"), code=1).stderr
    assert users_file.read_text() == "{oops"


def test_clear_asks_and_can_be_undone(tmp_path):
    skill("a")
    skill("b")
    store("a", "user's")
    store("a", "project's", local=True)
    store("b", "kept")
    before, files = states(), tree_of(tmp_path)
    assert "1 skill" in sks("triggers", "clear", "a", code=1).stderr
    sks("triggers", "clear", "--dry-run")
    sks("triggers", "import", "-", "--dry-run", stdin=line("a", "other"))
    assert tree_of(tmp_path) == files

    trashed = sks_json("triggers", "clear", "a", "--yes", "--json")["trashed"]
    assert states() == [("none", [], []), ("current", ["user"], ["kept"])]
    for trash_id in trashed:
        sks("restore", trash_id, "--force")
    assert states() == before


def test_the_printed_undo_of_clear_keeps_triggers_that_were_added_since():
    skill("a")
    skill("b")
    store("a", "old")
    hint = sks("triggers", "clear", "a", "--yes").stdout.split("`")[1]
    sks("triggers", "add", "b", "new")
    assert "keeps newer ones" in sks("restore").stderr
    sks(*hint.split()[1:])
    assert states() == [("current", ["user"], ["old"]), ("current", ["user"], ["new"])]
