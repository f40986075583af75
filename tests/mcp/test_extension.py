import os

import pytest
from mcp import MCPError
from mcp.extensions.skills.client import SkillsClientExtension
from support import skill, write
from support.clients import (
    GENERATIONS,
    over_stdio,
)

pytestmark = pytest.mark.anyio


@pytest.mark.needs_symlinks
@pytest.mark.parametrize("mode", GENERATIONS)
async def test_the_skills_extension_serves_only_valid_skills(mode, tmp_path, own):
    skill("good", body="Text")
    skill("good", "Mine", root=own)
    write("skills/good/assets/logo.bin", b"\0\xff")
    write("skills/good/.env", "secret")
    os.symlink(write(tmp_path / "secret", "secret"), "skills/good/out")
    skill("mismatch", folder="other")
    skill("listy", more="metadata:\n  a: [b]\n")
    skill("off", more="disable-model-invocation: yes\n")
    extension = SkillsClientExtension()
    async with over_stdio(mode=mode, extensions=[extension]) as client:
        skills = extension.bind(client)
        good, shadowed = (await skills.list_skills()).skills
        assert [resource.uri for resource in good.resources] == [
            "skill://good/SKILL.md",
            "skill://good/assets/logo.bin",
        ]
        assert (await skills.read_file(good)).text.endswith("Text")
        assert (await skills.get_skill(shadowed.uri)).skill.description == "Mine"
        assert len((await skills.read_directory("skill://good")).resources) == 2
        for path in ("good/.env", "good/out", "good/../off/SKILL.md", "off/SKILL.md"):
            with pytest.raises(MCPError):
                await client.read_resource(f"skill://{path}")
