"""Prints the size of each agent's first request, before and after `sks setup`.

make first-request SKILLS=FOLDER
"""

import argparse
from pathlib import Path

from workstation import AGENTS, workstation

_PROMPT = "Hello"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder with a SKILL.md for each skill below")
    skills = parser.parse_args().skills
    if not any(skills.rglob("SKILL.md")):
        parser.error(f"there is no SKILL.md below {skills}")
    with workstation() as station:
        station.install_skills(skills)
        before = {agent: station.first_request(agent, _PROMPT).characters for agent in AGENTS}
        station.sks("setup", "--yes")
        after = {agent: station.first_request(agent, _PROMPT).characters for agent in AGENTS}
    print("| Agent | Characters before | After | Change |")
    print("|---|---|---|---|")
    for agent in AGENTS:
        change = after[agent] / before[agent] - 1
        print(f"| {agent} | {before[agent]:,} | {after[agent]:,} | {change:+.0%} |")


if __name__ == "__main__":
    main()
