"""The rules about descriptions, and about files that are named in backticks."""

import pytest
from support import REPOSITORY, require_program, skill, sks, write

from sks import Library
from sks.check.report import run_check
from sks.check.similar_descriptions import find_similar_descriptions
from sks.skills.skill import Skill

REVIEW = "Review pull requests for bugs, style problems and missing tests"


def findings(rule, *paths):
    problems = run_check(Library(), list(map(str, paths))).problems
    return [problem for problem in problems if problem.rule == rule]


@pytest.mark.parametrize(
    ("description", "more", "is_vague"),
    [
        ("Helps with PDFs.", "", True),
        ("A useful tool for various tasks", "", True),
        ("处理", "", True),
        ("Das ist für die PDF", "", True),
        ("Merge and split PDF files", "", False),
        ("合并和拆分文档", "", False),
        ("Объединяет и разделяет документы", "", False),
        ("Helps with PDFs.", "keywords: merge, split\n", False),
        ("Helps with PDFs.", "triggers: [join these two scans]\n", False),
    ],
)
def test_vague_descriptions(description, more, is_vague):
    skill("pdf", description, more)
    assert [problem.line for problem in findings("vague-description")] == ([3] if is_vague else [])


def test_a_description_that_repeats_the_name_is_vague():
    skill("food-database-query", "Food database queries")
    [problem] = findings("vague-description")
    assert "no more than the name" in problem.cause


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        (REVIEW, REVIEW, True),
        (REVIEW, "Reviews a pull request for missing tests, bugs and style problems.", True),
        (REVIEW, REVIEW.replace("problems", "issues"), True),
        (REVIEW, f"{REVIEW} carefully", True),
        ("合并和拆分文档", "合并和拆分文档。", True),
        (f"{REVIEW} in Python", f"{REVIEW} in Rust", False),
        (f"{REVIEW} in staging", f"{REVIEW} in production", False),
        (f"{REVIEW} before a merge", f"{REVIEW} after a merge", False),
        ("Convert CSV to JSON", "Convert JSON to CSV", False),
        ("Resize large images", "Rotate large images", False),
        ("合并和拆分文档", "合并和拆分图片", False),
    ],
)
def test_similar_descriptions(one, other, are_alike):
    skill("staging", one)
    skill("production", other)
    assert len(findings("similar-description")) == (2 if are_alike else 0)


def test_copies_same_named_and_disabled_skills_are_not_reported_as_similar(own):
    skill("review", REVIEW)
    skill("review", REVIEW, root="skills/copy")
    skill("review", REVIEW, body="Mine", root=own)
    skill("old", REVIEW, "disable-model-invocation: true\n")
    assert findings("similar-description") == []


def test_a_named_skill_is_compared_with_the_library():
    other = skill("review", REVIEW)
    draft = skill("draft", REVIEW, root="elsewhere")
    [problem] = findings("similar-description", draft)
    assert (problem.path, problem.line) == (str(draft), 3)
    assert str(other) in problem.cause


def test_thousands_from_one_template_are_not_compared_in_pairs():
    def made(name, description):
        return Skill(name, description, [], name, "", "project", "", "", False, name.encode(), 0)

    distinct = [made(f"a{number}", f"{REVIEW} in App{number}") for number in range(10_000)]
    same = [made(f"b{number}", f"Quickly {REVIEW} today") for number in range(10_000)]
    found = find_similar_descriptions([distinct[-1], same[-1]], distinct + same, {})
    assert [problem.path for problem in found] == [same[-1].path]


@pytest.mark.parametrize(
    ("body", "is_missing"),
    [
        ("See `references/gone.md`, and `references/gone.md` again.", True),
        ("Run `python ./scripts/gone.py --all`.", True),
        ("Run `${CLAUDE_SKILL_DIR}/scripts/gone.sh`.", True),
        ("See `references/here.md`.", False),
        ("Run `scripts/projects.sh`.", False),
        ("Edit `src/main.py` and `package.json`.", False),
        ("Save it as `assets/out.png`, then open `assets/out.png`.", False),
        ("See `references/<topic>.md` or `references/*.md`.", False),
        ("```\n`scripts/gone.py`\n```", False),
        ("[`references/gone.md`](references/gone.md)", False),
    ],
)
def test_files_in_backticks(body, is_missing):
    write("skillscripts.yaml", "scan_paths: skills")
    write("scripts/projects.sh", "")
    write("skills/a/references/here.md", "")
    skill("a", body=f"First line\r\n{body}")
    assert [problem.line for problem in findings("missing-file")] == ([6] if is_missing else [])


def test_the_examples_pass():
    require_program("git")
    assert "No problems" in sks("check", "--strict", cwd=REPOSITORY).stderr
    assert "Ran 4 queries of 1 skill" in sks("eval", cwd=REPOSITORY).stderr
