import asyncio

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support import skill, sks
from support.clients import (
    GENERATIONS,
    READING_TOOLS,
    UPSTREAM,
    call,
    http_server,
    set_servers,
    tool_names,
)

pytestmark = pytest.mark.anyio


async def test_http_serves_fifty_clients_during_a_sync():
    set_servers({"a": UPSTREAM})
    for number in range(200):
        skill(f"s{number}")

    async def session(number):
        async with Client(url, mode=GENERATIONS[number % 2]) as client:
            assert await tool_names(client) == [
                *READING_TOOLS,
                "search_skills_online",
                "fetch_skill_content",
            ]
            for _ in range(3):
                assert (await call(client, "search_skills", query="thing"))["count"] == 5

    async def sync():
        for _ in range(3):
            await asyncio.to_thread(sks, "sync", "--rebuild")

    with http_server() as url:
        await asyncio.gather(sync(), *map(session, range(50)))


def test_http_checks_host_origin_and_token():
    def status(**headers):
        return httpx2.post(url, json={}, headers=headers).status_code

    with http_server("--token", "sesame") as url:
        assert (status(), status(Authorization="Bearer wrong")) == (401, 401)
        assert status(Authorization="Bearer sesame", Host="example.invalid") == 421
        assert status(Authorization="Bearer sesame", Origin="http://example.invalid") == 403
        assert status(Authorization="Bearer sesame") in (400, 406)


async def test_a_non_loopback_address_serves_project_skills_to_the_token_holder(own):
    skill("shared")
    skill("personal", root=own)
    with http_server("--host", "0.0.0.0", "--token", "sesame") as url:
        async with httpx2.AsyncClient(headers={"Authorization": "Bearer sesame"}) as http:
            local_url = url.replace("0.0.0.0", "127.0.0.1")
            async with Client(streamable_http_client(local_url, http_client=http)) as client:
                results = (await call(client, "search_skills"))["results"]
    assert [result["title"] for result in results] == ["shared"]
