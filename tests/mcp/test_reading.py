import pytest
from support import found, skill, write
from support.clients import (
    GENERATIONS,
    call,
    in_process,
    over_stdio,
)

pytestmark = pytest.mark.anyio


PROJECTS = "skills:ops/deploy/SKILL.md"
USERS = "~/.claude/skills:ops/deploy/SKILL.md"


@pytest.fixture(autouse=True)
def skills(home):
    skill("deploy", "Ship the app", body="## Steps\n\nOne\nTwo\n", root="skills/ops")
    skill("deploy", "Ship it my way", root=home / ".claude/skills/ops")
    skill("off", "Ship nothing", "disable-model-invocation: true\n")
    write("skills/ops/deploy/references/long.md", "x" * 50_000)


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_what_is_found_can_be_read_by_its_id(mode, home, project):
    async with over_stdio("--project", project, cwd=home, mode=mode) as client:
        assert "search_skills" in client.instructions
        results = (await call(client, "search_skills", query="ship"))["results"]
        assert [result["title"] for result in results] == found("ship")
        assert [result["skill_id"] for result in results] == [PROJECTS, USERS]
        for result in results:
            details = await call(client, "get_skill_details", skill_id=result["skill_id"])
            assert details["description"] == result["description_snapshot"]


async def test_the_tree_merges_roots():
    async with in_process() as client:
        assert (await call(client, "list_skill_tree"))["categories"] == ["ops"]
        assert len((await call(client, "list_skill_tree", path="ops"))["skills"]) == 2


async def test_a_section_is_paged():
    steps = {"skill_id": PROJECTS, "section": "steps"}
    async with in_process() as client:
        first = await call(client, "get_skill_details", **steps, max_lines=3)
        rest = await call(client, "get_skill_details", **steps, offset=first["next_offset"])
    assert (first["content"], first["truncated"]) == ("## Steps\n\nOne", True)
    assert rest["content"] == "Two"


async def test_a_long_file_is_cut():
    async with in_process() as client:
        reply = await call(client, "read_skill_file", skill_id=PROJECTS, path="references/long.md")
    assert reply["truncated"]


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_failures_have_codes(mode, project):
    outside = {"skill_id": PROJECTS, "path": "../../off/SKILL.md"}
    disabled_path = str(project / "skills/off/SKILL.md")
    failures = [
        ("get_skill_details", {"skill_id": "deploy"}, "ambiguous_name"),
        ("get_skill_details", {"skill_id": "off"}, "skill_not_found"),
        ("get_skill_details", {"skill_id": "skills:off/SKILL.md"}, "skill_not_found"),
        ("get_skill_details", {"skill_id": disabled_path}, "skill_not_found"),
        ("read_skill_file", outside, "file_not_found"),
        ("list_skill_tree", {"path": "nope"}, "path_not_found"),
        ("search_skills", {"limit": "many"}, "invalid_arguments"),
    ]
    async with in_process(mode) as client:
        for tool, arguments, error in failures:
            result = await client.call_tool(tool, arguments)
            assert (result.is_error, result.structured_content["error"]) == (True, error)


async def test_a_skill_that_is_added_or_edited_is_served_at_once():
    async with in_process() as client:
        await call(client, "search_skills", query="ship")
        skill("late", "Walrus", root=".skills")
        assert (await call(client, "get_skill_details", skill_id="late"))["description"] == "Walrus"
        skill("late", "Yak", root=".skills")
        assert (await call(client, "search_skills", query="yak"))["count"] == 1


async def test_lists_are_paged():
    for number in range(60):
        skill(f"s{number}")
    async with in_process() as client:
        first = await call(client, "search_skills", query="thing", limit=500)
        rest = await call(
            client, "search_skills", query="thing", limit=50, offset=first["next_offset"]
        )
        assert len({result["skill_id"] for result in first["results"] + rest["results"]}) == 60
        assert (first["truncated"], rest["truncated"]) == (True, False)


async def test_search_carries_the_confidence_and_says_when_nothing_fits_well():
    for number in range(20):
        skill(f"filler-{number}", "Works ahead of time")
    skill("kiln", "Fires pottery in a kiln")
    async with over_stdio() as client:
        sure = await call(client, "search_skills", query="fire my pottery in the kiln today")
        assert sure["results"][0]["confidence"] > 0.5
        assert "message" not in sure
        unsure = await call(client, "search_skills", query="yes go ahead")
        assert "No skill fits well" in unsure["message"]
        assert (unsure["count"], unsure["truncated"]) == (5, False)


@pytest.mark.parametrize(("config", "issues"), [("", []), ("allowed_tags: [a]", ["missing_tags"])])
async def test_having_no_tags_is_an_issue_only_with_allowed_tags(config, issues):
    write("skillscripts.yaml", config)
    skill("bare", "Walrus", root=".skills")
    async with in_process() as client:
        found = await call(client, "search_skills", query="walrus")
    assert found["results"][0]["tag_issues"] == issues
