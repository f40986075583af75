"""Prints the size of each agent's first request, before and after `sks setup`.

make first-request SKILLS=FOLDER
"""

import argparse
from pathlib import Path

from workstation import AGENTS, workstation

_PROMPT = "Hello"
_UNLISTED = "unlisted-skill"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=Path, help="a folder with a SKILL.md for each skill below")
    skills = parser.parse_args().skills
    if not any(skills.rglob("SKILL.md")):
        parser.error(f"there is no SKILL.md below {skills}")
    with workstation() as station:
        station.install_skills(skills)
        names = [folder.name for folder in (station.home / ".agents/skills").iterdir()]
        before = {agent: station.first_request(agent, _PROMPT) for agent in AGENTS}
        station.sks("new", _UNLISTED, "--description", "No agent lists it", "--no-agents")
        station.set_up()
        after = {agent: station.first_request(agent, _PROMPT) for agent in AGENTS}
    print("| Agent | Characters before | After | Change | Names missing after |")
    print("|---|---|---|---|---|")
    for agent in AGENTS:
        old, new = before[agent].characters, after[agent].characters
        missing = len(after[agent].lacks([*names, _UNLISTED]))
        print(f"| {agent} | {old:,} | {new:,} | {new - old:+,} | {missing} |")


if __name__ == "__main__":
    main()
