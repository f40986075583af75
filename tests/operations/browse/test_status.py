from support import skill

from sks import Library
from sks.operations.browse.status import status


def test_an_agents_heaviest_skills_come_first(home):
    for name, words in (("light", 1), ("heavy", 50)):
        skill(name, "Word " * words, root=home / ".claude/skills")
    record = status(Library()).record()
    costs = {cost["agent"]: cost for cost in record["agents"]}
    assert [cost["name"] for cost in costs["claude-code"]["heaviest"]] == ["heavy", "light"]
    assert record["skills"] == 2
    assert record["index"].keys() == {"path", "age_seconds", "bytes"}
    assert record["roots"][0].keys() == {"path", "scope", "owner", "exists", "skills"}
