import pytest
from support import found, skill, sks, write
from support.clients import (
    call,
    in_process,
)

pytestmark = pytest.mark.anyio


async def test_a_new_skill_goes_into_the_users_folder(own):
    async with in_process() as client:
        made = await call(
            client, "create_new_skill", path="a/b", description="Walrus", instructions="Go."
        )
        outside = await call(client, "create_new_skill", path="../b", description="x")
    assert made["skill_path"] == str(own / "a/b/SKILL.md")
    assert outside["error"] == "invalid_path"
    assert found("walrus") == ["b"]


async def test_each_update_of_tags_has_its_own_result(own):
    skill("b", "Walrus", root=own)
    updates = [
        {"skill_id": "b", "tags": ["x"]},
        {"skill_id": "nope", "tags": []},
        {"skill_id": "b"},
    ]
    async with in_process() as client:
        results = (await call(client, "update_tags", mode="apply", updates=updates))["results"]
    assert [result.get("error") for result in results] == [None, "skill_not_found", "missing_tags"]
    assert found("walrus", tags=["x"]) == ["b"]


@pytest.mark.needs_symlinks
async def test_skills_from_elsewhere_can_be_tagged_but_not_deleted(own, tmp_path):
    skill("mine", root=own)
    skill("theirs")
    skill("installed", root=tmp_path / "source")
    skill("linked", root=tmp_path / "work")
    sks("add", tmp_path / "source")
    sks("link", tmp_path / "work")
    async with in_process() as client:
        assert (await call(client, "update_tags"))["count"] == 4
        for name in ("theirs", "installed", "linked"):
            reply = await call(client, "delete_existing_skill", skill_id=name, confirm=True)
            assert reply["error"] == "not_deletable"


async def test_deleting_needs_confirmation_and_can_be_undone():
    async with in_process() as client:
        await call(client, "create_new_skill", path="a/b", description="Walrus", instructions="Go.")
        unconfirmed = await call(client, "delete_existing_skill", skill_id="b")
        assert unconfirmed["error"] == "confirmation_required"
        assert found("walrus") == ["b"]
        assert (await call(client, "delete_existing_skill", skill_id="b", confirm=True))["ok"]
    assert found("walrus") == []
    sks("restore", "b")


async def test_a_projects_bad_config_does_not_stop_a_new_skill(own):
    write("skillscripts.yaml", "search_limit: [broken")
    async with in_process() as client:
        made = await call(client, "create_new_skill", path="b", description="Walrus")
    assert made["skill_path"] == str(own / "b/SKILL.md")
