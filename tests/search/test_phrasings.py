"""Queries as a model writes them: several short phrasings at once."""

import pytest
from support import found, skill, sks, sks_json, write


def test_a_general_skill_gets_a_place_among_specific_matches():
    words = ["hooks", "state", "render", "effect", "loop", "depth", "update"]
    for number, word in enumerate(words):
        skill(f"guide-{number}", f"React {word} and {words[number - 1]} in {words[number - 2]}")
    skill("systematic-debugging", "Finds the root cause of any bug before fixing it")
    query = "effect render loop, React hooks state, maximum update depth, React debugging"
    assert "systematic-debugging" in found(query, 5)[1:]


def test_near_duplicates_leave_places_for_the_other_phrasings():
    for number in range(40):
        skill(f"kube-{number}", "Kubernetes helm chart deployment manifests")
    for number in range(200):
        skill(f"other-{number}", "Monitoring alerts" if number < 99 else "Something else")
    names = found("kubernetes helm chart, deployment manifests, monitoring", 5)
    assert [name.partition("-")[0] for name in names[:4]] == ["kube", "kube", "kube", "other"]


def test_a_larger_limit_only_adds_hits():
    for number in range(12):
        skill(f"pdf-{number}", "Extracts tables " + "and forms " * number)
    query = "pdf table extraction, form filling, document processing"
    assert found(query, 3) == found(query, 5)[:3] == found(query, 40)[:3]
    assert len(set(found(query, 40))) == 12


@pytest.mark.parametrize(
    ("typed", "name"), [("xslx", "xlsx"), ("dcox", "docx"), ("pfd", "pdf"), ("dpf", "pdf")]
)
def test_two_swapped_letters_match_a_short_name(typed, name):
    for other in ("xlsx", "docx", "pdf", "prefilled-forms", "doc-export"):
        skill(other)
    assert found(typed)[0] == name


def test_search_says_on_stderr_when_nothing_fits_well():
    skill("pdf", "Extracts tables from PDF files")
    sks("sync")
    assert sks("search", "pdf tables").stderr == ""
    weak = sks("search", "book a table for two at a restaurant tonight", "--json")
    assert ("No skill fits well" in weak.stderr, "confidence" in weak.stdout) == (True, False)
    assert "No skill matches" in sks("search", "zebra").stderr


def test_explain_says_why_a_named_skill_is_not_suggested():
    skill("polars", more="disable-model-invocation: true\n")
    assert "polars, but it is disabled" in sks("suggest", "--explain", "use polars for this").stderr


def test_a_trigger_stays_with_its_skill_even_if_a_namesake_comes_later(home, own):
    request = "get the numbers out of this leaflet"
    mine = skill("pdf", "My notes on brochures", root=own)
    sks("triggers", "add", "pdf", request)
    skill("pdf", "Merges files", root=home / ".claude/skills")
    for flags in ((), ("--agent", "claude-code")):
        assert [hit["path"] for hit in sks_json("suggest", request, *flags)] == [mine.as_posix()]
    sks("triggers", "remove", mine, request)
    assert sks_json("suggest", request) == []


def test_eval_says_when_the_hook_would_stay_silent(home):
    for name in ("css", "sql", "docker", "slides", "email"):
        skill(name, f"Helps with {name} files", root=home / ".claude/skills")
    skill("train", "Cuts a hotfix release of the monorepo", root=".claude/skills")
    queries = '[{"query": "we need a hotfix release today", "should_trigger": true}]'
    write(".claude/skills/train/evals/trigger-queries.json", queries)
    assert "hook stays silent" in sks("eval").stderr
    assert "No skill reached 0.8" in sks("eval", "--agent", "claude-code", code=1).stdout


def test_a_trigger_follows_a_moved_skill_but_not_to_a_namesake(home):
    skill("deploy", "Deploys to kubernetes", root=home / ".claude/skills")
    mine = skill("deploy", "Deploys a static site", root=home / ".codex/skills")
    sks("triggers", "add", mine, "ship the zebra")
    assert "No skill fits" not in sks("search", "ship the zebra").stderr
    event = '{"hook_event_name": "UserPromptSubmit", "prompt": "ship the zebra"}'
    assert "sks show" not in sks("hook", "claude-code", stdin=event).stdout
    moved = mine.parent.rename(mine.parent.with_name("site")) / "SKILL.md"
    assert [hit["path"] for hit in sks_json("suggest", "ship the zebra")] == [moved.as_posix()]
    sks("rm", moved, "--yes")
    assert sks_json("suggest", "ship the zebra") == []


def test_a_trigger_stays_with_one_plugin_across_its_updates(home):
    market = home / ".claude/plugins/cache/market"
    skill("review", "Reviews code", root=market / "a/1.0/skills")
    mine = skill("review", "Reviews prose", root=market / "b/1.0/skills")
    sks("triggers", "add", mine, "ship the zebra")
    (market / "b/1.0").rename(market / "b/1.1")
    assert [hit["description"] for hit in sks_json("suggest", "ship the zebra")] == [
        "Reviews prose"
    ]
