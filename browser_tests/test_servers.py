"""The page of servers."""

import json
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect
from support import REPOSITORY, SKS, sks
from support.clients import UPSTREAM, set_servers


def test_a_server_is_added_tested_edited_toggled_and_removed(page, look, home):
    page.goto("servers")
    look("servers-empty")
    dialog = page.get_by_role("dialog")
    command = [sys.executable, str(REPOSITORY / "tests/support/upstream.py")]
    page.get_by_role("button", name="Add a server").click()
    dialog.get_by_label("Name").fill("my notes")
    dialog.get_by_label("Command").fill(shlex.join(command))
    dialog.get_by_label("Variables").fill("SECRET=hunter2")
    dialog.get_by_role("button", name="Save").click()

    page.get_by_role("button", name="Edit").click()
    dialog.get_by_label("Description").fill("Reads <b>notes</b>")
    look("servers-edit")
    dialog.get_by_role("button", name="Save").click()
    page.get_by_text("Reads <b>notes</b>").wait_for()
    assert "hunter2" in (home / ".config/skillscripts/mcp.json").read_text()
    assert "hunter2" not in page.content()

    page.get_by_role("button", name="Test").click()
    page.get_by_text("whoami").wait_for()
    look("servers")
    page.get_by_role("switch").press("Space")
    expect(page.get_by_role("switch")).not_to_be_checked()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("No servers yet")).to_be_visible()


def test_pasting_says_what_was_left_out_and_an_address_can_be_added(page, serve):
    url = serve(lambda request: request.reply(401, {}))
    page.goto("servers")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Paste settings").click()
    servers = {"good": {"url": url}, "broken": {"args": []}}
    dialog.get_by_label("JSON or TOML").fill(json.dumps({"mcpServers": servers}))
    dialog.get_by_role("button", name="Add these servers").click()
    expect(dialog).to_contain_text("Not added: broken")
    dialog.get_by_role("button", name="Close").click()
    page.get_by_role("button", name="Test").click()
    page.get_by_text("The last test failed").wait_for()

    page.get_by_role("button", name="Add a server").click()
    dialog.get_by_label("Name").fill("remote")
    dialog.get_by_label("An address").check()
    dialog.get_by_label("URL").fill(f"{url}/?key=hunter2")
    dialog.get_by_role("button", name="Save").click()
    expect(page.locator(".server > code").last).to_have_text(url.removeprefix("http://"))


def test_a_finished_test_keeps_an_open_edit_and_is_cleared_when_a_secret_changes(page, come_back):
    set_servers({"notes": UPSTREAM | {"env": {"KEY": "first-key"}}})
    page.goto("servers")
    held = []
    page.route("**/servers/test", lambda route: held.append(route))
    page.get_by_role("button", name="Test").click()
    page.get_by_role("button", name="Edit").click()
    description = page.get_by_role("dialog").get_by_label("Description")
    description.fill("Half a sent")
    held[0].continue_()
    page.get_by_text("Last test passed").wait_for()
    expect(description).to_have_value("Half a sent")
    expect(description).to_be_focused()
    page.keyboard.press("Escape")
    set_servers({"notes": UPSTREAM | {"env": {"KEY": "second-key"}}})
    come_back()
    expect(page.get_by_text("Last test passed")).to_have_count(0)


def test_a_row_stays_under_the_pointer_when_one_above_it_grows(page):
    set_servers({"above": {"command": "no-such-program"}, "below": UPSTREAM})
    page.goto("servers")
    held = []
    page.route("**/servers/test", lambda route: held.append(route))
    page.get_by_role("button", name="Test").first.click()
    remove = page.get_by_role("button", name="Remove").last
    remove.hover()
    before = remove.bounding_box()["y"]
    held[0].continue_()
    page.get_by_text("The last test failed").wait_for()
    assert abs(remove.bounding_box()["y"] - before) <= 1


def test_a_refusal_is_seen_in_a_short_window_and_is_in_the_pages_language(page):
    set_servers({"notes": UPSTREAM})
    page.set_viewport_size({"width": 1280, "height": 600})
    page.goto("servers")
    page.get_by_role("button", name="中文").click()
    page.get_by_role("button", name="English").wait_for()
    page.locator("[data-opens=add]").click()
    dialog = page.get_by_role("dialog")
    dialog.locator("[name=name]").fill("notes")
    dialog.locator("[name=command]").fill("other")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
    expect(dialog.get_by_role("alert")).to_have_text(
        "已有名为 notes 的服务器。请编辑该服务器，或换一个名称。"
    )


def test_the_trash_names_each_server_and_a_double_click_restores_one(page):
    set_servers({"one": UPSTREAM, "two": UPSTREAM})
    for name in ("one", "two"):
        subprocess.run([*SKS, "servers", "rm", name], check=True)
    page.goto("trash")
    box = page.get_by_label("Restore two").bounding_box()
    for _ in range(2):
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        page.get_by_text("Restored.").wait_for()
    page.goto("servers")
    expect(page.locator(".server > div h2")).to_have_text(["two"])


def stored_servers():
    stored = json.loads((Path.home() / ".config/skillscripts/mcp.json").read_text())
    return stored.get("mcpServers", stored)


def test_an_edit_sends_only_what_was_changed(page, tmp_path):
    events = {"type": "sse", "url": "http://127.0.0.1:1/old", "description": "First"}
    set_servers({"events": events, "local": UPSTREAM | {"cwd": str(tmp_path)}})
    page.goto("servers")
    dialog = page.get_by_role("dialog")
    page.locator("#open-events").click()
    sks("servers", "edit", "events", "-d", "From the terminal")
    dialog.get_by_label("URL").fill("http://127.0.0.1:1/new")
    dialog.get_by_role("button", name="Save").click()
    page.get_by_text("From the terminal").wait_for()
    changes = {"url": "http://127.0.0.1:1/new", "description": "From the terminal"}
    assert stored_servers()["events"] == events | changes

    expect(page.get_by_text("Starts in:")).to_contain_text(str(tmp_path))
    page.locator("#open-local").click()
    dialog.get_by_label("Folder to start in").fill("")
    dialog.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Starts in:")).to_have_count(0)
    assert stored_servers()["local"] == UPSTREAM


def test_a_pasted_server_whose_name_is_taken_can_be_kept_too_or_replace_the_old(page, look):
    set_servers({"notes": {"command": "first"}})
    page.goto("servers")
    dialog = page.get_by_role("dialog")
    for command, choice in (("second", "Keep both"), ("third", "Replace, and")):
        page.get_by_role("button", name="Paste settings").click()
        dialog.get_by_label("JSON or TOML").fill(json.dumps({"notes": {"command": command}}))
        dialog.get_by_role("button", name="Add these servers").click()
        dialog.get_by_role("button", name=choice).wait_for()
        look("servers-clash")
        dialog.get_by_role("button", name=choice).click()
        page.locator(".server > code", has_text=command).wait_for()
    assert stored_servers() == {"notes": {"command": "third"}, "notes-2": {"command": "second"}}
    page.get_by_role("link", name="Trash").click()
    expect(page.locator("#entries li")).to_contain_text("Replaces the server with this name")


def test_the_usual_reasons_for_a_failed_test_are_in_chinese(page, serve):
    refusing = serve(lambda request: request.reply(401, {}))
    silent = serve(lambda request: time.sleep(3))
    servers = {
        "token": {"url": refusing, "headers": {"Authorization": "Bearer wrong-credentials"}},
        "slow": {"url": silent, "startup_timeout_sec": 0.5},
        "variable": {"url": refusing, "headers": {"Key": "${UNSET}"}},
        "exits": {"command": sys.executable, "args": ["-c", "pass"]},
        "missing": {"command": "/NONE"},
    }
    set_servers(servers)
    page.goto("servers")
    page.get_by_role("button", name="中文").click()
    page.get_by_role("button", name="English").wait_for()
    for name in servers:
        page.locator(f"#test-{name}").click()
        assert not re.search("[a-z]{3}", page.inner_text(f"#server-{name} .notice.bad")), name
