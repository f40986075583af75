import json

import pytest
from support.clients import (
    READING_TOOLS,
    UPSTREAM,
    in_process,
    over_stdio,
    set_servers,
    tool_names,
)

from sks.mcp.server import INSTRUCTIONS
from sks.skills.cost import tokens

pytestmark = pytest.mark.anyio


async def test_all_tools_together_cost_little_context():
    set_servers(
        {f"server-{number}": UPSTREAM | {"description": "word " * 30} for number in range(300)}
    )
    async with in_process(allow_run=True) as client:
        tools = (await client.list_tools()).tools
    texts = [f"{tool.name} {tool.description} {json.dumps(tool.input_schema)}" for tool in tools]
    assert len(tools) == 12
    assert tokens(INSTRUCTIONS + "".join(texts)) < 2000
    assert [tool.name for tool in tools if not tool.output_schema] == ["mcp_call"]
    assert [tool.name for tool in tools if tool.annotations.read_only_hint][:4] == READING_TOOLS


async def test_flags_leave_tools_out():
    set_servers({"a": UPSTREAM})
    async with over_stdio("--read-only", "--offline") as client:
        assert await tool_names(client) == [*READING_TOOLS, "mcp_session", "mcp_call"]
