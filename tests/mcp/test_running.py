import pytest
from support import script
from support.clients import (
    call,
    in_process,
    over_stdio,
)

pytestmark = pytest.mark.anyio


async def test_output_is_limited():
    code = "import sys; print(sys.argv[2] * 10**6, sys.stdin.read())"
    script("loud", code, "args:\n  text: string")
    async with over_stdio("--allow-run") as client:
        loud = await call(client, "run_skill", skill_id="loud", args={"text": "x"})
    assert (loud["ok"], loud["truncated"]) == (True, True)
    assert len(loud["stdout"]) < 16_000


@pytest.mark.needs_posix
async def test_run_time_is_limited():
    script("slow", "sleep 60", extension="sh")
    async with in_process(allow_run=True) as client:
        assert (await call(client, "run_skill", skill_id="slow", timeout=0.2))["error"] == "timeout"
