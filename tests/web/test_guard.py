"""`sks ui` lets nobody else in."""

import httpx2
import pytest
from support.web import admitted_client, origin_of, running_ui

from sks import Library
from sks.web import app
from sks.web.guard import AccessTokens

STYLES = "/static/base.css"


@pytest.fixture
def address():
    with running_ui() as printed:
        yield printed


def test_the_secret_is_the_start_of_the_path_and_no_cookie_is_set(address):
    assert address.startswith("http://127.0.0.1:")
    response = httpx2.get(address.rstrip("/"), trust_env=False, follow_redirects=True)
    assert (response.url, response.status_code) == (address, 200)
    assert response.headers["referrer-policy"] == "no-referrer"
    assert not response.cookies


def test_every_route_needs_the_secret(address):
    origin = origin_of(address)
    secret = address.split("/")[3]
    paths = [route.path for route in app.create_app(Library()).routes]
    almost = [f"/{secret[:-1]}/", f"/{secret}x/", "/é/", "/artifacts/%2e%2e/servers"]
    with httpx2.Client(base_url=origin, headers={"Origin": origin}, trust_env=False) as stranger:
        for path in [*paths, STYLES, *almost]:
            for response in (stranger.get(path), stranger.post(path, json={})):
                assert response.status_code in (401, 404)
                assert secret not in response.text


def test_another_host_or_origin_is_refused_even_with_the_secret(address):
    client = admitted_client(address)
    assert client.get(STYLES).status_code == 200
    assert client.get(STYLES, headers={"Host": "rebound.invalid"}).status_code == 403
    for origin in ("http://127.0.0.1:1", "null"):
        assert client.post("/chat/new", json={}, headers={"Origin": origin}).status_code == 403
    del client.headers["Origin"]
    assert client.post("/chat/new", json={}).status_code == 403


def test_the_token_that_opens_the_browser_works_once():
    tokens = AccessTokens()
    for_launch = tokens.one_time
    assert tokens.authenticate(for_launch)
    assert not tokens.authenticate(for_launch)


def test_a_secret_has_256_bits():
    tokens = AccessTokens()
    assert tokens.authenticate(tokens.one_time)
    assert len(tokens.session) == len(tokens.one_time) == 43
