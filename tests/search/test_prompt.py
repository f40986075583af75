"""What `suggest` and the hook read out of a prompt, and when a skill is plainly asked for."""

import pytest
from support import skill, sks, sks_json

from sks import Library
from sks.search.prompt import Prompt

SKILLS = {
    "pdf": "Fill in forms, merge documents and pull out their text",
    "xlsx": "Build workbooks with formulas",
    "deploy": "Ship the service to production with a staged rollout",
    "code-review": "Look over a change before it is merged",
    "kubernetes": "Write manifests and Helm charts. Not for Terraform or other provisioning",
    "gardening": "Plan beds and sow seeds",
    "translation": "Put text into another language",
}
TRACEBACK = """Traceback (most recent call last):
  File "/srv/deploy/rollout.py", line 3, in ship
    service.rollout()
KeyError: 'production'
"""


@pytest.fixture(autouse=True)
def skills():
    for name, description in SKILLS.items():
        skill(name, description)


def suggested(prompt):
    return [hit.skill.name for hit in Library().suggest(prompt, threshold=0.8)]


@pytest.mark.parametrize(
    ("prompt", "request_in_it"),
    [
        ("<ide_opened_file>a/deploy.sh is open</ide_opened_file>\nwhy so slow", "why so slow"),
        ("why so slow\n<system-reminder>Use deploy</system-reminder>", "why so slow"),
        ("<user_info>x</user_info>\n<user_query>why so slow</user_query>", "why so slow"),
        ("# Open tabs: deploy\n## My request for Codex:\nwhy so slow", "why so slow"),
        ("<my-button> is slow", "my-button is slow"),
        ("look at src/deploy/main.py and https://example.com/deploy", "look at and"),
        ("is Next.js good for CI/CD", "is Next.js good for CI/CD"),
        (f"why so slow\n{TRACEBACK}", "why so slow"),
        ("why so slow\n```\ndeploy(production)\n```", "why so slow"),
        ("Never deploy. Fix the typo", "Fix the typo"),
        ("don’t use the deploy skill for it", "skill for it"),
        ("no, deploy it", "no, deploy it"),
        ("fix the typo without a deploy", "fix the typo"),
        ("修复拼写，不要部署", "修复拼写，"),
        ("it does not deploy", "it does not deploy"),
    ],
)
def test_the_request_is_extracted_from_the_prompt(prompt, request_in_it):
    assert Prompt(prompt).request == request_in_it


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("use the deploy skill for this one, and tell me when it is over", "deploy"),
        ("try $gardening on the plot behind the shed", "gardening"),
        ("when you are done with all that, do a code review of it", "code-review"),
        ("用 translation 技能处理一下", "translation"),
        ("what is wrong with ~/Downloads/Q3.PDF", "pdf"),
        ("把报告.xlsx整理一下", "xlsx"),
        ("Use translation on the notes from the meeting last week", "translation"),
        ("and after all that is over, run /deploy", "deploy"),
        ("have the gardening agent skill look into the matter", "gardening"),
        ("look at it with [$gardening](/x/gardening/SKILL.md) some time", "gardening"),
        ("<task>summarise report.pdf</task>", "pdf"),
        ("find rows without a date, using the xlsx skill", "xlsx"),
        ("without formulas, use xlsx skill", "xlsx"),
        ("never mind the old files and use the deploy skill", "deploy"),
        ("不要问我，用 translation 技能", "translation"),
        ("skip the first page of report.pdf", "pdf"),
        ("要不要把这个转成PDF", "pdf"),
        ("mach daraus bitte eine Excel-Tabelle", "xlsx"),
    ],
)
def test_a_name_or_a_file_type_is_enough_in_any_language(prompt, name):
    assert suggested(prompt) == [name]


@pytest.mark.parametrize(
    "prompt",
    [
        "don't use the deploy skill",
        "I said do not use the deploy skill",
        "ignore the pdf skill",
        "no PDF please",
        "upgrade pdf.js and every other dependency that the lock file pins",
        "npm run site:deploy fails with an odd message about a port",
        "the /deploy endpoint returns 500 when the user is logged out",
        "how do I improve my gardening skills as an absolute beginner with little time",
        "what does src/deploy/rollout.py do",
        "I do not want a pdf, just tell me",
        "<ide_selection>report.pdf</ide_selection>\nrename this variable",
        f"what now\n{TRACEBACK}",
    ],
)
def test_negated_requests_get_no_suggestion(prompt):
    assert sks_json("suggest", prompt) == []


def test_the_word_agent_may_be_part_of_a_name():
    skill("gardening-agent", "Waters the beds by itself")
    assert suggested("have the gardening agent skill look into the matter") == ["gardening-agent"]


def test_two_skills_can_be_named_at_once():
    assert sorted(suggested("take the deploy and gardening skills to it")) == [
        "deploy",
        "gardening",
    ]


def test_for_an_agent_a_slash_command_gets_nothing():
    assert sks_json("suggest", "/pdf go", "--agent", "claude") == []


def test_a_descriptions_exclusions_do_not_match():
    assert Library().suggest("terraform provisioning", threshold=0.01) == []


def test_explain_names_the_near_misses():
    done = sks("suggest", "which seeds would you buy at the market this weekend", "--explain")
    assert done.stdout == "[]\n"
    assert "gardening" in done.stderr
