"""The picker: a query, the hits, a preview, and keys that act on the current skill."""

import asyncio
import gc
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events, work
from textual.app import App, ComposeResult, SuspendNotSupported
from textual.containers import Container, Horizontal
from textual.widgets import Static

from sks.base import typeahead
from sks.base.errors import SksError
from sks.browse.filtering import Matches, search_as_typed
from sks.library import Library
from sks.skills.skill import Skill
from sks.tui import dialogs
from sks.tui.dialogs import Line
from sks.tui.results import Pane, Results, plain

if TYPE_CHECKING:
    from sks.run.prepare import Prepared

# The exit codes are those of fzf.
NO_MATCH = 1
FAILED = 2
CANCELLED = 130

_PAUSE = 0.06  # previews wait for a pause, so that they never slow typing
_HINTS = {
    "enter": "pick",
    "F1": "keys",
    "^r": "run",
    "^o": "edit",
    "^y": "copy",
    "^t": "tag",
    "^s": "on/off",
    "^x": "remove",
    "esc": "leave",
}


_ACTIONS = {
    "enter": "app.accept",
    "escape,ctrl+c,ctrl+g": "app.quit",
    "up,ctrl+p,ctrl+k": "app.move(-1)",
    "down,ctrl+n,ctrl+j": "app.move(1)",
    "pageup": "app.page(-1)",
    "pagedown": "app.page(1)",
    "shift+up": "app.scroll_preview(-3)",
    "shift+down": "app.scroll_preview(3)",
    "ctrl+underscore,ctrl+slash": "app.toggle_preview",
    "ctrl+r": "app.run_script",
    "ctrl+o": "app.edit",
    "ctrl+y": "app.copy",
    "ctrl+t": "app.tag",
    "ctrl+s": "app.switch",
    "ctrl+x": "app.remove",
    "f1": "app.help",
}


class Picker(App[Skill]):
    CSS_PATH = "picker.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (80, "wide")]

    def __init__(self, paths: list[str] | None = None, query: str = "") -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.notices: list[str] = []
        """The caller prints these once the screen is back."""
        self.library = Library(paths=paths, notify=self.notices.append)
        self.failure: SksError | None = None
        self.to_run: Prepared | None = None
        """The caller starts this once the screen is back."""
        self.results = Results()
        self.input = Line("Search, or #tag", _ACTIONS)
        self.input.typed_ahead_until = math.inf if typeahead.was_too_late else 0
        self._first_query = query
        self.pane = Pane()
        self.count = Static(id="count")
        self.hints = Static(id="keys")
        self._searching = asyncio.Lock()
        self._shown: str | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(Static("❯", id="prompt"), self.input, self.count, id="top")
        yield Container(self.results, self.pane, id="panes")
        yield self.hints

    def on_load(self) -> None:
        typeahead.release()  # Textual takes over next, and an editor gets the terminal as it is now

    def on_mount(self) -> None:
        gc.freeze()  # a collection that walked Textual's own objects would stall a key
        self.input.fill(self._first_query)
        self._say()
        self._update()

    def on_ready(self, event: events.Ready) -> None:
        self.input.typed_ahead_until = min(self.input.typed_ahead_until, event.time)

    def on_input_changed(self) -> None:
        self._update()

    async def action_accept(self) -> None:
        await self._catch_up()
        self.on_results_chosen()

    def on_results_chosen(self) -> None:
        skill = self.results.current
        if skill and self.library.config().copy_to_clipboard_on_pick:
            self.action_copy()
        self.exit(skill, 0 if skill else NO_MATCH)

    def on_results_moved(self) -> None:
        self._preview()

    def on_resize(self) -> None:
        self._preview()

    async def action_quit(self) -> None:
        self.exit(return_code=CANCELLED)

    async def action_move(self, rows: int) -> None:
        await self._catch_up()
        self._say()
        self.results.move_to(self.results.cursor + rows)

    async def action_page(self, pages: int) -> None:
        await self.action_move(pages * self.results.size.height)

    def action_scroll_preview(self, rows: int) -> None:
        self.pane.scroll_relative(y=rows, animate=False)

    def action_toggle_preview(self) -> None:
        self.pane.display = not self.pane.display
        self._preview()

    def action_help(self) -> None:
        self.push_screen(dialogs.Help())

    def action_copy(self) -> None:
        import pyperclip

        if skill := self.results.current:
            self.copy_to_clipboard(skill.path)  # through the terminal, which also works over SSH
            try:
                pyperclip.copy(skill.path)
            except (pyperclip.PyperclipException, OSError):
                self._say("Sent the path to the terminal's clipboard.")
            else:
                self._say("Copied the path.")

    @work(group="change")
    async def action_run_script(self) -> None:
        from sks.run import prepare
        from sks.tui.dialogs import ask_for

        await self._catch_up()
        skill = self.results.current
        if not skill:
            return
        try:
            given = await ask_for(self, skill, prepare.arguments_of(self.library, skill))
            if given is not None:
                self.to_run = prepare.with_values(self.library, skill, given)
                self.exit()
        except SksError as error:
            is_shadow = error.code == "ambiguous_name"
            shadow = f"The project's {skill.name} shadows yours. Give `sks run` its path."
            self._say(shadow if is_shadow else str(error))

    @work(group="change")
    async def action_edit(self) -> None:
        from sks.author import edit as editing

        async def edit(skill: Skill) -> str:
            try:
                with self.suspend():
                    try:
                        problems = editing.edit(self.library, skill.path).problems
                    except SksError as error:  # raising it here would leave the picker suspended
                        return str(error)
            except SuspendNotSupported:
                return "This terminal can't be lent to an editor."
            return f"Line {problems[0].line}: {problems[0].cause}" if problems else ""

        await self._change(edit)

    @work(group="change")
    async def action_switch(self) -> None:
        from sks.author.disabling import set_disabled
        from sks.storage.plan import Consent, carry_out

        async def switch(skill: Skill) -> str:
            [result] = carry_out(
                Consent(), set_disabled, self.library, [skill.path], not skill.disabled
            )
            done = f"{'Enabled' if skill.disabled else 'Disabled'} {skill.name}."
            return " ".join(result.warnings) or done

        await self._change(switch)

    @work(group="change")
    async def action_tag(self) -> None:
        from sks.author.tags import parse_tags, replace_tags
        from sks.storage.plan import Consent, carry_out

        async def retag(skill: Skill) -> str | None:
            prompt = f"Tags of {skill.name}, with commas between"
            answer = await self.push_screen_wait(dialogs.Prompt(prompt, ", ".join(skill.tags)))
            if answer is None:
                return None
            carry_out(Consent(), replace_tags, self.library, skill, parse_tags(answer, skill.tags))
            return f"Tagged {skill.name}."

        await self._change(retag)

    @work(group="change")
    async def action_remove(self) -> None:
        from sks.author.remove import remove
        from sks.storage.plan import Consent, approving, carry_out, question_of

        async def trash(skill: Skill) -> str | None:
            question = question_of(remove, self.library, skill)
            if not await self.push_screen_wait(dialogs.Confirm(question.text)):
                return None
            carry_out(Consent(approving([question.key])), remove, self.library, skill)
            return f"Removed. `sks restore {skill.name}` brings it back."

        await self._change(trash)

    async def _change(self, change: Callable[[Skill], Awaitable[str | None]]) -> None:
        """Change the current skill, show the message, and search again. None means cancelled."""
        await self._catch_up()
        if skill := self.results.current:
            try:
                if (message := await change(skill)) is None:
                    return
                self._say(message)
            except (SksError, OSError) as error:
                self._say(str(error))
            await self._catch_up(again=True)

    @work(group="search")
    async def _update(self) -> None:
        await self._catch_up()
        if not self.results.skills:
            self._confirm_no_match()

    @work(group="confirm", exclusive=True)
    async def _confirm_no_match(self) -> None:
        """Look at every file before trusting an empty list. That is slow, so wait for a pause."""
        await asyncio.sleep(_PAUSE * 5)
        if not self.results.skills and not self.failure:
            with suppress(SksError):
                matches = await self._search(self.input.value, thorough=True)
                if matches.skills:
                    await self._catch_up(again=True)

    async def _search(self, typed: str, thorough: bool) -> Matches:
        return await asyncio.to_thread(search_as_typed, self.library, typed, thorough=thorough)

    async def _catch_up(self, again: bool = False) -> None:
        """Search until the list answers the query as it is now. Keys typed meanwhile are merged."""
        async with self._searching:
            while again or self._shown != self.input.value:
                typed = self.input.value
                try:
                    matches = await self._search(typed, thorough=False)
                except SksError as error:
                    error.exit_code = FAILED
                    self.failure = error
                    self.exit()
                    return
                cursor = self.results.cursor if again else 0
                self.results.show(matches.skills, matches.words, cursor)
                self._shown = typed
                again = False
                more = "+" if matches.may_be_more else ""
                self.count.update(f"{len(matches.skills):,}{more}", layout=False)

    @work(group="preview", exclusive=True)
    async def _preview(self) -> None:
        await asyncio.sleep(_PAUSE)
        skill = self.results.current
        if not (skill and self.pane.display):
            self.pane.show([])
            return
        from sks.tui.preview import render

        width = self.pane.scrollable_content_region.width
        self.pane.show(await asyncio.to_thread(render, self.library, skill, width))

    def _say(self, message: str = "") -> None:
        """Show a message in the last line or, without one, the keys."""
        self.hints.update(plain(message, "yellow") if message else _key_hints(), layout=False)


def _key_hints() -> Text:
    hints = [Text.assemble((key, "bold"), (f" {effect}", "dim")) for key, effect in _HINTS.items()]
    return Text("  ").join(hints)
