import os
import select
import shlex
import subprocess
import time
from contextlib import suppress

import pytest
from support import (
    SKS,
    found,
    global_config,
    listed,
    open_terminal,
    require_program,
    script,
    skill,
    write,
)
from support.clients import wait_until

from sks import Library
from sks.tui.picker import Picker

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def skills():
    skill("image-crop", "Crop an image", "tags: [image]\n", "# How\n\nCut it.")
    script(
        "image_resize",
        "print()",
        "tags: [image, png]\nargs:\n  width: integer",
        description="Resize",
    )
    skill(
        "old",
        '"[red]Marked[/] \\e[2J up"',
        "disable-model-invocation: true\n",
        "&#27;[2J [x](gone.md)",
    )


async def settle(pilot, *keys):
    await pilot.press(*keys)
    for _ in range(3):
        await pilot.pause(0.05)
        while (
            any(worker.is_running for worker in pilot.app.workers)
            and len(pilot.app.screen_stack) == 1
        ):
            await pilot.pause(0.02)


def shown(app):
    return [listed_skill.name for listed_skill in app.results.skills]


def screen(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def test_typing_ranks_as_search_does_and_enter_picks():
    app = Picker()
    async with app.run_test() as pilot:
        await settle(pilot)
        assert shown(app) == ["image-crop", "image_resize", "old"]
        await settle(pilot, *"imgae")
        assert shown(app) == found("imgae")
        await settle(pilot, "ctrl+u", *"#pn")
        assert shown(app) == ["image_resize"]
        assert "--width integer" in screen(app)
        await pilot.press("ctrl+w", "ctrl+w", "ctrl+n", "ctrl+j", "ctrl+k", "enter")
    assert (app.return_value[0].name, app.return_code) == ("image_resize", 0)


@pytest.mark.parametrize(
    ("keys", "code"),
    [(["escape"], 130), (["ctrl+c"], 130), (["ctrl+g"], 130), ([*"xqz", "enter"], 1)],
)
async def test_exit_codes(keys, code):
    app = Picker()
    async with app.run_test() as pilot:
        await pilot.press(*keys)
    assert (app.return_value or None, app.return_code) == (None, code)


@pytest.mark.parametrize("size", [(120, 30), (50, 30)])
async def test_a_skills_text_stays_text_and_its_problems_show(size):
    app = Picker(query="old")
    async with app.run_test(size=size) as pilot:
        await settle(pilot)
        assert "[red]Marked[/] \ufffd[2J up" in screen(app)
        assert "gone.md" in screen(app)
        assert "\x1b" not in screen(app)


async def test_matches_are_highlighted_and_disabled_skills_dimmed():
    app = Picker(query="crop")
    async with app.run_test() as pilot:
        await settle(pilot)
        row = app.results.render_line(0)
        assert {segment.text for segment in row if segment.style.underline} == {"crop", "Crop"}
        await settle(pilot, "ctrl+u")
        disabled_row = app.results.render_line(2)
        assert all(segment.style.dim for segment in disabled_row if segment.text.strip())


async def test_help_and_clicks_leave_the_keys_with_the_query():
    app = Picker()
    async with app.run_test() as pilot:
        await settle(pilot, "f1")
        assert "move to the trash" in screen(app)
        await settle(pilot, "escape")
        for widget in (app.results, app.pane):
            await pilot.click(widget, offset=(4, 2))
        await settle(pilot, *"image")
        assert shown(app) == found("image")


async def test_a_double_click_picks_and_can_copy_the_path():
    global_config("copy_to_clipboard_on_pick: true")
    app = Picker()
    async with app.run_test() as pilot:
        await settle(pilot)
        await pilot.double_click(app.results, offset=(4, 1))
    assert app.clipboard == app.return_value[0].path == Library().get("image_resize").path


async def test_keys_tag_and_disable_a_skill():
    app = Picker(query="crop")
    async with app.run_test() as pilot:
        await settle(pilot, "ctrl+t")
        await settle(pilot, *", new", "enter")
        await settle(pilot, "ctrl+s")
        assert (app.results.current.tags, app.results.current.disabled) == (["image", "new"], True)


async def test_removing_a_skill_needs_confirmation():
    app = Picker(query="crop")
    async with app.run_test() as pilot:
        for answer, left in (("escape", 3), ("y", 2)):
            await settle(pilot, "ctrl+x")
            await settle(pilot, answer)
            assert len(listed()) == left


def test_in_a_real_terminal_only_the_path_reaches_stdout(tmp_path):
    require_program("tmux")

    def tmux(*arguments):
        return subprocess.run(
            ["tmux", "-S", "../tmux", *arguments], capture_output=True, text=True
        ).stdout

    def wait_for(text):
        for _ in range(600):
            if text in tmux("capture-pane", "-p"):
                return
            time.sleep(0.05)
        pytest.fail(tmux("capture-pane", "-p"))

    editor = write("editor.sh", 'echo "Edited here." >> "$1"')
    command = (
        f'NO_COLOR=1 EDITOR="sh {editor}" {shlex.join(SKS)} > picked; echo "code $?"; sleep 60'
    )
    tmux("new-session", "-d", "-x", "100", "-y", "30", command)
    try:
        wait_for("image_resize")
        tmux("send-keys", "resize", "C-u", "crox", "BSpace", "p")  # in one burst
        wait_for("Cut it.")
        assert "8;5;" not in tmux("capture-pane", "-pe")
        tmux("send-keys", "C-o")
        wait_for("Edited here.")
        tmux("send-keys", "Enter")
        wait_for("code 0")
    finally:
        tmux("kill-server")
    assert (tmp_path / "project/picked").read_text() == Library().get("image-crop").path + "\n"


async def test_ctrl_r_asks_until_the_required_arguments_fit():
    script("count", more="args:\n  upto: {type: integer, required: true}\n  step: integer")
    app = Picker(query="count")
    async with app.run_test() as pilot:
        await settle(pilot, "ctrl+r")
        await settle(pilot, "escape")
        assert app.to_run is None
        await settle(pilot, "ctrl+r")
        await settle(pilot, "x", "enter")
        assert "must be an integer" in screen(app)
        await pilot.press("backspace", "3", "enter")
    assert app.to_run.argv[2:] == ["--upto", "3"]


async def test_ctrl_r_takes_any_words_for_a_script_that_declares_no_arguments():
    script("tidy")
    app = Picker(query="tidy")
    async with app.run_test() as pilot:
        await settle(pilot, "ctrl+r")
        await pilot.press(*'-v "a b"', "enter")
    assert app.to_run.argv[2:] == ["-v", "a b"]


def printed_by_picker(before_it_starts, before_it_paints=b""):
    keyboard, terminal = open_terminal()
    termios = pytest.importorskip("termios")
    os.write(keyboard, before_it_starts)
    streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.PIPE}
    with subprocess.Popen([*SKS, "pick"], text=True, **streams) as picker:
        wait_until(lambda: picker.poll() == 0 or not termios.tcgetattr(terminal)[3] & termios.ECHO)
        os.write(keyboard, before_it_paints)
        os.close(terminal)
        with suppress(OSError):
            while select.select([keyboard], [], [], 60)[0] and os.read(keyboard, 65536):
                pass
        picker.kill()
        return picker.stdout.read().strip()


def test_keys_typed_before_the_first_paint_act_as_they_do_after_it():
    skill("deploy-rollback")
    path = skill("deploy")
    script("tidy", "import sys; print(sys.argv[1:])")
    assert printed_by_picker(b"deploy\r") == str(path.absolute())
    assert printed_by_picker(b"", b"tidy\x12-v\r") == "['-v']"


async def test_ctrl_r_refuses_a_shadowing_skill_and_its_row_shows_the_scope(own):
    script("image_resize", root=own)
    app = Picker(query="image_resize")
    async with app.run_test() as pilot:
        await settle(pilot, "ctrl+r")
        assert "Both you and the project" in screen(app)
        assert "[project]" in screen(app)
        assert "[user]" in screen(app)
    assert app.to_run is None


async def test_names_are_shown_whole_and_stay_distinct_when_they_cannot_be():
    long_names = [f"a-very-long-name-for-{part}-deployments" for part in "xy"]
    for name in ("画像" * 10, *long_names):
        skill(name, "Text")
    skill("twin", "Text", root="skills/red")
    skill("twin", "Text", root="skills/blue")
    app = Picker()
    async with app.run_test(size=(100, 30)) as pilot:
        await settle(pilot)
        assert all(text in screen(app) for text in [*long_names, "画像" * 10, "[red]", "[blue]"])
        await pilot.resize_terminal(28, 30)
        await settle(pilot)
        assert len({app.results.render_line(row).text[2:] for row in range(2)}) == 2


async def test_marked_skills_are_tagged_disabled_picked_and_removed_together():
    app = Picker()
    async with app.run_test() as pilot:
        await settle(pilot, "tab", "tab")
        assert "2 marked" in screen(app)
        await settle(pilot, "ctrl+t")
        await settle(pilot, "ctrl+u", *"art", "enter")
        assert [one.tags for one in Library().skills(["art"])] == [["art"], ["png", "art"]]
        await settle(pilot, "up", "shift+tab", "shift+tab", "ctrl+s")
        assert all(one.disabled for one in Library().skills())
        await settle(pilot, *"crop", "tab", "ctrl+u", *"old", "tab", "enter")
    assert [one.name for one in app.return_value] == ["image-crop", "old"]
    app = Picker()
    async with app.run_test() as pilot:
        await settle(pilot, "tab", "tab", "ctrl+x")
        assert "2 skills" in screen(app)
        await settle(pilot, "y")
    assert listed() == ["old"]
