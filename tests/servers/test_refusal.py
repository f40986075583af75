from support import sks, sks_json


def test_refused_credentials_are_reported_as_such(serve):
    url = serve(lambda request: request.reply(401, {"error": "no"}))
    sks("servers", "add", "notes", "--url", f"{url}/mcp")
    [result] = sks_json("servers", "test", "--json", code=1)
    assert "refused the credentials (HTTP 401)" in result["error"]
