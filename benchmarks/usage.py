"""Times `sks usage` on made-up transcripts, and checks that it counts every load in them.

Usage: python benchmarks/usage.py SKILLS [--sks PROGRAM] [--megabytes 1000] [--calls-per-load 50]

The agents take turns. Each conversation has 100 shell calls, whose output is 2 KB on average.
The loads are spread over 100 of the skills.
"""

import argparse
import json
import random
import time
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from harness import find_sks, median_seconds, peak_megabytes, run, scratch_project

CALLS = 100
USED_SKILLS = 100
MEAN_OUTPUT_LINES = 40
LINE = '    result = transform(value, "key")  # a line of code\n'


def claude(session: str, command: str, output: str) -> list[dict]:
    def row(role: str, block: dict, **more: object) -> dict:
        ids = {"uuid": str(uuid4()), "parentUuid": str(uuid4()), "sessionId": session}
        message = {"role": role, "content": [block]}
        return {"type": role, "message": message, "cwd": str(Path.cwd())} | ids | more

    call = {"type": "tool_use", "id": uuid4().hex, "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
    return [row("assistant", call), row("user", result, toolUseResult={"stdout": output})]


def codex(session: str, command: str, output: str) -> list[dict]:
    item = {"type": "CommandExecution", "id": uuid4().hex, "command": ["bash", "-lc", command]}
    item |= {"cwd": Path.cwd().as_uri(), "status": "completed", "aggregated_output": output}
    return [
        {"type": "session_meta", "payload": {"id": session, "cwd": str(Path.cwd())}},
        {"type": "event_msg", "payload": {"type": "item_completed", "item": item}},
        {"type": "response_item", "payload": {"type": "custom_tool_call_output", "output": output}},
    ]


def gemini(session: str, command: str, output: str) -> list[dict]:
    message = {"id": uuid4().hex, "type": "gemini", "content": ""}
    call = {"id": uuid4().hex, "name": "run_shell_command", "args": {"command": command}}
    result = [{"functionResponse": {"response": {"output": output}}}]
    return [
        message | {"toolCalls": [call | {"status": "scheduled"}]},
        message | {"toolCalls": [call | {"status": "success", "result": result}]},
        {"id": uuid4().hex, "type": "user", "content": result},
    ]


PLACES = {
    claude: ".claude/projects/project/{}.jsonl",
    codex: ".codex/sessions/2027/01/01/rollout-{}.jsonl",
    gemini: ".gemini/tmp/project/chats/session-{}.jsonl",
}


def write_transcripts(paths: list[str], size: int, calls_per_load: int) -> tuple[int, int]:
    """Return how many conversations and loads were written."""
    chance = random.Random(0)
    conversations = loads = 0
    while size > 0:
        rows_of, place = list(PLACES.items())[conversations % len(PLACES)]
        session, rows = str(uuid4()), []
        for number in range(CALLS):
            is_load = number % calls_per_load == 0
            command = f"cat '{chance.choice(paths)}'" if is_load else f"git show HEAD~{number}"
            rows += rows_of(session, command, LINE * int(chance.expovariate(1 / MEAN_OUTPUT_LINES)))
            loads += is_load
        moment = datetime.fromtimestamp(time.time() - chance.uniform(0, 30 * 24 * 3600), UTC)
        lines = (json.dumps(row | {"timestamp": moment.isoformat()}) + "\n" for row in rows)
        file = Path.home() / place.format(session)
        file.parent.mkdir(parents=True, exist_ok=True)
        size -= file.write_text("".join(lines))
        conversations += 1
    return conversations, loads


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("--sks")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--calls-per-load", type=int, default=50)
    options = parser.parse_args()
    sks = find_sks(options.sks)
    with scratch_project(options.skills, sks):
        paths = [skill["path"] for skill in json.loads(run(sks, "list").output)]
        paths = random.Random(0).sample(paths, min(len(paths), USED_SKILLS))
        size = options.megabytes << 20
        conversations, loads = write_transcripts(paths, size, options.calls_per_load)
        print(f"{conversations:,} conversations, {loads:,} loads")
        first = run(sks, "usage", "--json")
        counted = sum(skill["loads"] for skill in json.loads(first.output))
        print(f"First run: {first.seconds:.1f} s, and it counted {counted:,}")
        print(f"Unchanged run: {median_seconds(sks, 'usage', times=5):.2f} s")
        stored = next(Path.home().rglob("usage.json"))
        print(f"usage.json: {stored.stat().st_size / (1 << 20):.1f} MB")
        run(sks, "usage", "--forget")
        print(f"Memory of a first run: {peak_megabytes(sks, 'usage'):.0f} MB")


if __name__ == "__main__":
    main()
