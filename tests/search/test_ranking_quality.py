"""nDCG floors on a small library. Each part of the score is needed to reach one of them."""

import math
import statistics

import pytest
import yaml
from support import DATA, skill

from sks import Library
from sks.search.index import analyse
from sks.search.ranking import scoring

LIBRARY = yaml.safe_load((DATA / "ranking/library.yaml").read_text())
SUITES = yaml.safe_load((DATA / "ranking/queries.yaml").read_text())
FLOORS = {
    "subject": 0.95,
    "several words": 0.83,
    "word parts": 0.93,
    "body detail": 0.93,
    "typos": 0.99,
}


@pytest.fixture(autouse=True)
def skills():
    for name, (description, body) in LIBRARY.items():
        skill(name, description, body=body)


def ndcg(suite):
    """Each query has one right skill, so its nDCG is the gain at that skill's place."""
    library = Library()
    gains = []
    for query, right in SUITES[suite].items():
        names = [hit.skill.name for hit in library.search(query, 10)]
        gains.append(1 / math.log2(names.index(right) + 2) if right in names else 0)
    return statistics.mean(gains)


@pytest.mark.parametrize("suite", SUITES)
def test_each_suite_reaches_its_minimum_score(suite):
    assert ndcg(suite) >= FLOORS[suite]


@pytest.mark.parametrize(
    ("module", "setting", "value", "suite"),
    [
        (scoring, "NAME_WEIGHT", 0, "subject"),
        (scoring, "SUBJECT_WEIGHT", 0, "subject"),
        (scoring, "OPENING_WEIGHT", 0, "several words"),
        (scoring, "PRESENCE_WEIGHT", 0, "several words"),
        (scoring, "NGRAM_WEIGHT", 0, "word parts"),
        (analyse, "BODY_CHARACTERS", 40, "body detail"),
    ],
)
def test_removing_any_part_of_the_score_fails_a_minimum(module, setting, value, suite, monkeypatch):
    monkeypatch.setattr(module, setting, value)
    assert ndcg(suite) < FLOORS[suite]
