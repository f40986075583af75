import json

import pytest
from mcp.types import Implementation
from support import global_config, skill, sks
from support.clients import (
    GENERATIONS,
    READING_TOOLS,
    UPSTREAM,
    in_process,
    over_stdio,
    set_servers,
    tool_names,
)

from sks.mcp.server import INSTRUCTIONS
from sks.setup.context_cost import TOOL_TOKENS
from sks.skills.skill import estimate_tokens

pytestmark = pytest.mark.anyio


async def test_all_tools_together_cost_little_context():
    set_servers(
        {f"server-{number}": UPSTREAM | {"description": "word " * 30} for number in range(300)}
    )
    async with in_process(allow_run=True) as client:
        tools = (await client.list_tools()).tools
    texts = [f"{tool.name} {tool.description} {json.dumps(tool.input_schema)}" for tool in tools]
    assert len(tools) == 12
    assert estimate_tokens(INSTRUCTIONS + "".join(texts)) < 2000
    assert [tool.name for tool in tools if not tool.output_schema] == ["mcp_call"]
    assert [tool.name for tool in tools if tool.annotations.read_only_hint][:4] == READING_TOOLS


async def test_flags_leave_tools_out():
    set_servers({"a": UPSTREAM})
    async with over_stdio("--read-only", "--offline") as client:
        assert await tool_names(client) == [*READING_TOOLS, "mcp_session", "mcp_call"]


async def test_token_costs_in_status_match_the_real_tools():
    async def cost(**switches):
        async with in_process(**{"read_only": True, "offline": True} | switches) as client:
            tools = (await client.list_tools()).tools
        sent = [
            {
                "name": f"mcp__sks__{tool.name}",
                "description": tool.description,
                "input_schema": tool.input_schema,
            }
            for tool in tools
        ]
        return estimate_tokens(json.dumps(sent))

    measured = {"reading": await cost()}
    measured["writing"] = await cost(read_only=False) - measured["reading"]
    measured["online"] = await cost(offline=False) - measured["reading"]
    set_servers({"a": UPSTREAM})
    measured["gateway"] = await cost() - measured["reading"]
    assert measured == pytest.approx(TOOL_TOKENS, rel=0.1)


@pytest.mark.parametrize("mode", GENERATIONS)
async def test_a_client_that_names_itself_gets_its_own_menu(mode, home, own):
    skill("listed-thing", root=home / ".gemini/skills")
    skill("other-thing", root=own)
    gemini = Implementation(name="gemini-cli-mcp-client", version="1")
    async with over_stdio(mode=mode, client_info=gemini) as client:
        assert "other-thing" in client.instructions
        assert "listed-thing" not in client.instructions
    async with in_process(mode) as unknown:
        assert "listed-thing" in unknown.instructions


async def test_an_agent_whose_hook_sends_the_menu_does_not_get_it_twice(own):
    skill("other-thing", root=own)
    async with in_process(agent="claude-code") as client:
        assert "other-thing" in client.instructions
    sks("connect", "claude-code", "--hook", "--global")
    async with in_process(agent="claude-code") as client:
        assert client.instructions == INSTRUCTIONS


async def test_the_server_sends_the_menu_while_the_hook_waits_for_approval(own):
    skill("other-thing", root=own)
    sks("setup", "codex", "--yes")
    async with in_process(agent="codex") as client:
        assert "other-thing" in client.instructions


async def test_a_client_can_connect_even_if_the_menu_fails():
    connection = in_process()
    global_config("search_limit: [")
    async with connection as client:
        assert client.instructions == INSTRUCTIONS
