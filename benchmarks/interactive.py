"""How quickly the picker paints and answers keys, and how quickly the MCP server searches."""

import argparse
import asyncio
import os
import pty
import re
import select
import statistics
import subprocess
import termios
import time
from pathlib import Path

from harness import find_sks, median_seconds, run, scratch_project
from mcp import Client, StdioServerParameters

QUERIES = ["extract tables from a pdf", "kuberntes deploymnet", "imprvskll"]
LIST_PAINTED = re.compile("▌|No skill matches".encode())


def wait_for(terminal: int, pattern: re.Pattern[bytes]) -> None:
    seen = b""
    while not pattern.search(seen):
        if not select.select([terminal], [], [], 30)[0]:
            raise TimeoutError("the picker stopped painting")
        seen += os.read(terminal, 1 << 16)


def drain(terminal: int, seconds: float) -> None:
    deadline = time.perf_counter() + seconds
    while select.select([terminal], [], [], max(0, deadline - time.perf_counter()))[0]:
        os.read(terminal, 1 << 16)


def picker(sks: str, queries: list[str]) -> tuple[float, list[float]]:
    """Seconds to the first list of skills, and from each key to the list that answers it."""
    terminal, device = pty.openpty()
    termios.tcsetwinsize(terminal, (30, 120))
    env = os.environ | {"TERM": "xterm-256color"}
    start = time.perf_counter()
    with subprocess.Popen(
        [sks, "pick"], stdin=device, stdout=device, stderr=device, env=env
    ) as process:
        wait_for(terminal, re.compile("▌".encode()))
        first, keys = time.perf_counter() - start, []
        for key in "".join(query + "\x15" for query in queries):
            drain(terminal, 0.2)
            start = time.perf_counter()
            os.write(terminal, key.encode())
            wait_for(terminal, LIST_PAINTED)
            keys.append(time.perf_counter() - start)
        process.kill()
    return first, keys


async def mcp_searches(sks: str) -> list[float]:
    """Round trips through the SDK's client, which checks each reply against its schema."""
    times = []
    async with Client(
        StdioServerParameters(command=sks, args=["mcp"], env=dict(os.environ))
    ) as client:
        for query in QUERIES * 40:
            start = time.perf_counter()
            await client.call_tool("search_skills", {"query": query})
            times.append(time.perf_counter() - start)
    return times[len(QUERIES) :]


def summary(times: list[float]) -> str:
    worst = statistics.quantiles(times, n=20)[-1]
    return f"median {statistics.median(times) * 1000:.1f} ms, 95th percentile {worst * 1000:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of skills")
    parser.add_argument("--sks", help="the executable, in a virtual environment")
    options = parser.parse_args()
    sks = find_sks(options.sks)
    with scratch_project(options.skills, sks):
        run(sks, "sync")
        textual = median_seconds(
            str(Path(sks).with_name("python")), "-c", "import textual.app", times=5
        )
        first = statistics.median(picker(sks, [])[0] for _ in range(5))
        print(
            f"picker, first paint: {first * 1000:.0f} ms, {first / textual:.1f} imports of Textual"
        )
        print(f"picker, key to results: {summary(picker(sks, QUERIES)[1])}")
        print(f"MCP search: {summary(asyncio.run(mcp_searches(sks)))}")


if __name__ == "__main__":
    main()
