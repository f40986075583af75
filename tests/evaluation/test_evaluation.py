import json
import shutil

import pytest
from support import found, skill, sks, sks_json, write

from sks import Library
from sks.evaluation.runner import evaluate

RESIZE = "Resize, crop and rotate photos to make thumbnails"
PHOTOS = "crop and rotate these photos to make thumbnails"
BACKUP = "restore the postgres database from a nightly backup"
FILE = "evals/trigger-queries.json"


@pytest.fixture(autouse=True)
def library():
    skill("resize", RESIZE)
    skill("backup", "Restore a postgres database from its nightly backup")
    for number in range(10):
        skill(f"other{number}", f"Handles subject{number}")


def queries(folder, expected):
    items = [{"should_trigger": should, "query": query} for query, should in expected.items()]
    return write(f"{folder}/{FILE}", json.dumps(items, indent=2))


def problems(*paths):
    return evaluate(Library(), list(map(str, paths))).report.problems


def test_queries_that_are_answered_as_expected_pass():
    queries("skills/resize", {PHOTOS: True, BACKUP: False})
    assert "Ran 2 queries of 1 skill." in sks("eval").stderr


def test_a_miss_in_either_direction_names_the_winner_and_its_words():
    queries("skills/resize", {f"{BACKUP} of photos": True, PHOTOS: False, "photos of cats": True})
    lost, unwanted, weak = sks_json("eval", "--json", code=1)
    assert (lost["rule"], lost["line"]) == ("not-suggested", 4)
    assert "backup won with confidence 0." in lost["cause"]
    assert '"postgres"' in lost["cause"]
    assert "resize ranked 2" in lost["cause"]
    assert (unwanted["rule"], unwanted["line"]) == ("wrongly-suggested", 8)
    assert "resize won" in unwanted["cause"]
    assert "No skill reached 0.5" in weak["cause"]
    annotations = sks("eval", "--format", "github", code=1).stdout
    assert f"::error file=skills/resize/{FILE},line=4,title=not-suggested::" in annotations


def test_queries_are_never_indexed():
    queries("skills/resize", {"zebra quokka wombat": True})
    assert "not among the candidates" in problems()[0].cause
    assert found("zebra quokka wombat", body=True) == []


def test_no_queries_at_all_is_a_failure_that_says_how_to_write_some():
    failure = sks_json("eval", "--json", code=1)
    assert FILE in failure["message"]
    assert "should_trigger" in failure["message"]


@pytest.mark.parametrize("path", ["", "SKILL.md", FILE])
def test_a_path_selects_its_skill(path):
    queries("skills/resize", {PHOTOS: True})
    queries("skills/backup", {PHOTOS: True})
    assert problems(f"skills/resize/{path}") == []
    assert len(problems(f"skills/backup/{path}")) == 1


def test_a_skill_outside_the_scan_paths_competes_with_the_library(tmp_path):
    folder = skill("bake", "Bake sourdough bread with rye flour", root=tmp_path / "away").parent
    queries(folder, {"bake a sourdough bread with rye flour": True, BACKUP: True})
    [problem] = problems(folder)
    assert "backup won" in problem.cause


def test_an_explicit_path_does_not_make_the_projects_scan_paths_trusted(tmp_path):
    skill("private", "Feed the zebra, quokka and wombat", root=tmp_path / "private")
    write("skillscripts.yaml", "scan_paths: [skills, ../private]")
    folder = skill("bake", root="away").parent
    queries(folder, {"feed the zebra, quokka and wombat": True})
    [problem] = problems(folder)
    assert "private" not in problem.cause


def test_an_ignored_skill_is_reported_when_named():
    write("skills/.gitignore", "resize")
    queries("skills/resize", {PHOTOS: True})
    assert [problem.rule for problem in problems("skills/resize")] == ["ignored"]


def test_identical_copies_count_as_the_same_skill_and_run_once(own):
    queries("skills/resize", {PHOTOS: True})
    shutil.copytree("skills/resize", own / "resize")
    assert "Ran 1 query" in sks("eval").stderr
    assert problems(own / "resize") == []


def test_another_skill_with_the_same_name_is_not_a_match(own, project):
    queries(skill("resize", RESIZE, body="Mine", root=own).parent, {PHOTOS: True})
    [problem] = problems()
    assert f"takes priority: {project / 'skills/resize'}" in problem.cause


def test_a_miss_in_an_agents_user_folder_fails_only_when_it_is_reported(home):
    folder = skill("theirs", root=home / ".claude/skills").parent
    queries(folder, {PHOTOS: True})
    sks("eval")
    sks("eval", folder, code=1)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "not JSON"),
        ('[\n{"query": }]', 2, "not JSON"),
        ("[]", 1, "one or more"),
        ("{}", 1, "a list"),
        ("[\n\n3]", 3, "not an object"),
        ('[{"should_trigger": true}]', 1, "no text"),
        ('[{"query": "a", "should_trigger": "false"}]', 1, "true or false"),
        pytest.param("[" * 200_000, 1, "can't be used", id="deep"),
        pytest.param(str([1] * 1001), 1, "limit", id="many"),
        pytest.param(" " * 2_000_000, 1, "limit", id="large"),
    ],
)
def test_a_malformed_file_is_a_finding(text, line, cause):
    write(f"skills/resize/{FILE}", text)
    [problem] = problems()
    assert (problem.rule, problem.line) == ("invalid-queries", line)
    assert cause in problem.cause


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_queries_file_with_bom_and_crlf_is_read(encoding):
    path = queries("skills/resize", {BACKUP: True})
    clean = problems()
    write(path, path.read_text().replace("\n", "\r\n").encode(encoding))
    assert problems() == clean


def test_control_characters_in_a_query_are_not_printed():
    queries("skills/resize", {"a\n::error::\x1b[2J \ud800": True})
    printed = sks("eval", "--format", "github", code=1).stdout
    assert (printed.count("\n"), "\x1b" in printed) == (1, False)


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("link", ["evals", FILE])
def test_a_symlink_cannot_make_it_print_a_private_file(home, project, link):
    queries(home, {"secret": True})
    path = project / "skills/resize" / link
    path.parent.mkdir(exist_ok=True)
    path.symlink_to(home / link)
    done = sks("eval", code=1)
    assert "outside the skill's folder" in done.stdout
    assert "secret" not in done.stdout + done.stderr
