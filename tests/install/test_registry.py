import asyncio
import threading
from urllib.parse import parse_qs, urlsplit

import pytest
from support import sks, sks_json

from sks import SksError
from sks.install import registry


def listing(name, installs, source="owner/repo"):
    return {
        "id": f"{source}/{name}",
        "skillId": name,
        "name": name,
        "installs": installs,
        "source": source,
    }


@pytest.fixture
def api(serve, monkeypatch):
    both_asked = threading.Barrier(2)

    def answer(request):
        keyword = parse_qs(urlsplit(request.path).query)["q"][0]
        if keyword in ("a", "b&c"):
            both_asked.wait(4)
        if keyword == "slow":
            threading.Event().wait(1)
        replies = {
            "a": [listing("one", 5), listing("two", 50), listing("x; rm", 999)],
            "b&c": [listing("two", 50), listing("two", 7, "other/repo"), listing("three", 1)],
            "Rare One": [listing("big", 900), listing("rare-one", 1)],
            "one": [listing("one", 5)],
        }
        if keyword == "junk":
            request.reply(200, b"<html>")
        else:
            request.reply(429 if keyword == "busy" else 200, {"skills": replies.get(keyword, [])})

    monkeypatch.setenv("SKILLS_API_URL", serve(answer))


def test_keywords_are_searched_at_once_and_merged(api):
    found = sks_json("find", "a", "b&c", "--json")
    to_add = [record["add"] for record in found]
    assert to_add == ["owner/repo@two", "other/repo@two", "owner/repo@one"]


def test_a_partial_failure_still_gives_results_and_a_warning(api):
    done = sks("find", "one", "busy")
    assert "sks add owner/repo@one" in done.stdout
    assert "rate limit" in done.stderr


def test_an_empty_result_is_reported(api):
    assert "no results" in sks("find", "nothing").stderr


@pytest.mark.parametrize(
    ("keywords", "message"), [(["busy", "nothing"], "rate limit"), (["junk"], "malformed")]
)
def test_a_failure_is_not_reported_as_no_results(api, keywords, message):
    with pytest.raises(SksError, match=message):
        asyncio.run(registry.search_registry(keywords))


def test_five_keywords_are_too_many(api):
    sks("find", *"vwxyz", code=2)


def test_a_slow_registry_times_out(api, monkeypatch):
    monkeypatch.setattr(registry, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(SksError, match="timed out"):
        asyncio.run(registry.search_registry(["slow"]))


def test_an_unreachable_registry_is_reported():
    assert "offline" in sks("find", "x", code=1).stderr


def test_an_exact_name_comes_before_more_installs(api):
    found = asyncio.run(registry.search_registry(["Rare One"], limit=1))
    assert [one.name for one in found.skills] == ["rare-one"]
