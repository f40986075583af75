"""How often `sks suggest` finds a right skill, and how often it rightly stays silent.

A prompt file has one JSON object a line: {"query": "...", "relevant": ["a-name", ...]}. A prompt
that needs no skill has an empty list.
"""

import argparse
import json
import statistics
from pathlib import Path

from harness import find_sks, read_lines, run, scratch_project


def measure(sks: str, prompts: list[dict], mode: str, agent: list[str]) -> None:
    found, silent = [], []
    for prompt in prompts:
        hits = json.loads(run(sks, "suggest", mode, *agent, "-", stdin=prompt["query"]).output)
        names = {hit["name"] for hit in hits}
        if prompt["relevant"]:
            found.append(not names.isdisjoint(prompt["relevant"]))
        else:
            silent.append(not names)
    for label, outcomes in (("found", found), ("silent", silent)):
        if outcomes:
            print(f"{mode}: {label} {statistics.mean(outcomes):.3f} of {len(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder of skills")
    parser.add_argument("prompts", type=Path, help="a prompt file")
    parser.add_argument("--sks", help="the executable, in a virtual environment")
    parser.add_argument("--semantic", action="store_true", help="also measure --semantic")
    parser.add_argument("--triggers", type=Path, help="a file for `sks triggers import`")
    parser.add_argument("--agent", help="set this agent up, and measure what its hook says")
    options = parser.parse_args()
    sks = find_sks(options.sks)
    prompts = read_lines(options.prompts)
    with scratch_project(options.skills, sks, options.triggers):
        agent = ["--agent", options.agent] if options.agent else []
        if options.agent:
            run(sks, "setup", options.agent, "--yes")
        measure(sks, prompts, "--no-semantic", agent)
        if options.semantic:
            measure(sks, prompts, "--semantic", agent)


if __name__ == "__main__":
    main()
