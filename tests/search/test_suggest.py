import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import DATA, global_config, skill, sks, sks_json, write

from sks import Library

LIBRARY = yaml.safe_load((DATA / "ranking/library.yaml").read_text())
PROMPTS = yaml.safe_load((DATA / "ranking/prompts.yaml").read_text())
RENEW = "the TLS certificate on staging expires friday, renew it"


@pytest.fixture(autouse=True)
def skills():
    for name, (description, body) in LIBRARY.items():
        skill(name, description, body=body)


def suggested(prompt, **options):
    return [hit.skill.name for hit in Library().suggest(prompt, **options)]


def test_it_puts_the_right_skill_first_or_says_nothing():
    firsts = {prompt: next(iter(suggested(prompt)), None) for prompt in PROMPTS}
    assert firsts == PROMPTS


def test_it_prints_skills_as_search_does_with_a_confidence():
    (record,) = sks_json("suggest", "-", stdin=RENEW)
    searched = sks_json("search", RENEW, "--explain")[0]
    assert list(record) == ["name", "tags", "description", "path", "confidence"]
    assert record.items() <= searched.items()
    assert 0.5 <= record["confidence"] <= 1
    assert sks("suggest", "yes go ahead").stdout == "[]\n"


def test_only_the_users_config_sets_the_threshold():
    write("skillscripts.yaml", "scan_paths: skills\nsuggest_threshold: 0")
    assert suggested("any advice?") == []
    global_config("suggest_threshold: 0")
    assert len(suggested("any advice on prices?")) == 3
    global_config("suggest_threshold: 1")
    assert suggested(RENEW) == []
    global_config("suggest_threshold: 50")
    assert "from 0 to 1" in sks("suggest", "x", code=2).stderr


def test_a_skills_name_alone_is_enough():
    assert suggested("translation") == ["translation"]


@pytest.mark.parametrize("layout", ["{words}\n{paste}", "{paste}\n{words}"])
def test_a_persons_words_are_found_beside_megabytes_of_pasted_text(layout):
    paste = "".join(f'  File "app/m{line}.py", line {line}, in handle\n' for line in range(60_000))
    assert suggested(layout.format(words=RENEW, paste=paste)) == ["certificate-renewal"]
    assert suggested(layout.format(words="same thing again", paste=paste)) == []


def test_disabled_and_shadowed_skills_are_not_suggested(own):
    description, body = LIBRARY["certificate-renewal"]
    mine = skill("certificate-renewal", f"{description}. Renews TLS", body=body, root=own)
    assert [hit.skill.scope for hit in Library().suggest(RENEW)] == ["project"]
    skill("certificate-renewal", description, "disable-model-invocation: true\n")
    assert [hit.skill.path for hit in Library().suggest(RENEW)] == [str(mine)]


def test_any_text_is_a_prompt():
    library = Library()

    @given(st.text() | st.text('"*:^()~\\+#.-\n\0\udc80 0'))
    def run(prompt):
        assert all(0 <= hit.confidence <= 1 for hit in library.suggest(prompt, threshold=0))

    run()


@pytest.mark.parametrize(
    "header",
    [
        'triggers: ["the padlock is gone, browser warns visitors"]\n',
        "metadata:\n  triggers: padlock gone, browser warns visitors\n",
        "metadata:\n  triggers: |\n    the padlock is gone\n    browser warns visitors, help\n",
    ],
)
def test_a_headers_triggers_count_and_are_explained(header):
    prompt = "the padlock is gone and the browser warns our visitors"
    assert suggested(prompt) == []
    skill("certificate-renewal", LIBRARY["certificate-renewal"][0], header)
    assert suggested(prompt) == ["certificate-renewal"]
    (hit,) = Library().search("padlock", explain=True)
    assert [term["in"] for term in hit.terms] == [["triggers"]]


def test_a_skill_without_triggers_is_no_harder_to_find_when_half_have_them():
    needing = {prompt: name for prompt, name in PROMPTS.items() if name}

    def places_and_confidences():
        library = Library()
        return {
            prompt: [
                (hit.skill.name, hit.confidence) for hit in library.search(prompt, 1, rated=True)
            ]
            for prompt in needing
        }

    before = places_and_confidences()
    others = [name for name in LIBRARY if name not in needing.values()]
    for name in others[: len(LIBRARY) // 2]:
        description, body = LIBRARY[name]
        openings = ["which one should I add", "make a new version", "it fails sometimes", "review"]
        triggers = [f"{opening} for {name}" for opening in openings]
        skill(name, description, f"triggers: {json.dumps(triggers)}\n", body)
    for prompt, [(name, confidence)] in places_and_confidences().items():
        [(name_before, confidence_before)] = before[prompt]
        assert name == name_before == needing[prompt]
        assert confidence >= confidence_before


def test_a_subject_that_dozens_of_a_large_librarys_skills_share_is_still_suggested():
    for number in range(1500):
        subject = "Merge scanned PDF contracts" if number % 60 == 0 else "Look after the account"
        skill(f"s{number}", f"{subject} of customer{number}")
    names = suggested("merge these scanned contracts into one pdf")
    assert names
    assert all(int(name[1:]) % 60 == 0 for name in names)
    assert suggested("thanks, that looks good") == []
