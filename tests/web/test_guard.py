"""`sks ui` lets nobody else in."""

import httpx2
import pytest
from support.web import admitted_client, origin_of, running_ui

from sks import Library
from sks.web import app
from sks.web.guard import Tokens

STYLES = "/static/base.css"


@pytest.fixture
def address():
    with running_ui() as printed:
        yield printed


def test_the_token_becomes_a_strict_cookie_and_leaves_the_address(address):
    assert address.startswith("http://127.0.0.1:")
    response = httpx2.get(address, trust_env=False)
    assert response.headers["location"] == "/"
    assert "httponly" in response.headers["set-cookie"].lower()
    assert "samesite=strict" in response.headers["set-cookie"].lower()


def test_every_route_needs_the_cookie(address):
    origin = origin_of(address)
    paths = [route.path for route in app.create(Library()).routes]
    with httpx2.Client(base_url=origin, headers={"Origin": origin}, trust_env=False) as stranger:
        for path in [*paths, STYLES, "/?token=wrong", "/?token=", "/?token=é"]:
            assert stranger.get(path).status_code == 401
            assert stranger.post(path, json={}).status_code == 401


def test_another_host_or_origin_is_refused_even_with_the_cookie(address):
    client = admitted_client(address)
    assert client.get(STYLES).status_code == 200
    for headers in (
        {"Host": "rebound.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
    ):
        assert client.get(STYLES, headers=headers).status_code == 403
    del client.headers["Origin"]
    assert client.post("/", json={}).status_code == 403


def test_the_token_that_opens_the_browser_works_once():
    tokens = Tokens()
    for_launch = tokens.for_launch
    assert tokens.redeem(for_launch)
    assert not tokens.redeem(for_launch)
