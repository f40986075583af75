"""The picker app: a query line, the results, a preview, and keys that act on the chosen skills."""

import asyncio
import gc
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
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
from sks.tui.dialogs import InputLine
from sks.tui.highlight import plain_text
from sks.tui.preview_pane import PreviewPane
from sks.tui.results import Results

if TYPE_CHECKING:
    from sks.run.prepare import PreparedRun

# The exit codes are those of fzf.
NO_MATCH = 1
FAILED = 2
CANCELLED = 130

_DEBOUNCE_SECONDS = 0.06  # previews wait for a pause, so that they never slow typing
_HINTS = {
    "enter": "pick",
    "tab": "mark",
    "F1": "keys",
    "^r": "run",
    "^o": "edit",
    "^y": "copy",
    "^t": "tag",
    "^s": "on/off",
    "^x": "remove",
    "esc": "quit",
}


_ACTIONS = {
    "enter": "app.accept",
    "escape,ctrl+c,ctrl+g": "app.quit",
    "up,ctrl+p,ctrl+k": "app.move(-1)",
    "down,ctrl+n,ctrl+j": "app.move(1)",
    "tab": "app.mark(1)",
    "shift+tab": "app.mark(-1)",
    "pageup": "app.page(-1)",
    "pagedown": "app.page(1)",
    "shift+up": "app.scroll_preview(-3)",
    "shift+down": "app.scroll_preview(3)",
    "ctrl+underscore,ctrl+slash": "app.toggle_preview",
    "ctrl+r": "app.run_script",
    "ctrl+o": "app.edit",
    "ctrl+y": "app.copy",
    "ctrl+t": "app.tag",
    "ctrl+s": "app.toggle_disabled",
    "ctrl+x": "app.remove",
    "f1": "app.help",
}


class Picker(App[list[Skill]]):
    CSS_PATH = "picker.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (80, "wide")]

    def __init__(self, paths: list[str] | None = None, query: str = "") -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.notices: list[str] = []
        """Warnings for the caller to print after the picker has closed."""
        self.library = Library(paths=paths, notify=self.notices.append)
        self.failure: SksError | None = None
        self.to_run: PreparedRun | None = None
        """A script for the caller to start after the picker has closed."""
        self.results = Results()
        self.input = InputLine("Search, or #tag", _ACTIONS)
        self.input.typed_ahead_until = math.inf if typeahead.had_early_input else 0
        self._first_query = query
        self.pane = PreviewPane()
        self.count = Static(id="count")
        self.hints = Static(id="keys")
        self._searching = asyncio.Lock()
        self._shown_query: str | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(Static("❯", id="prompt"), self.input, self.count, id="top")
        yield Container(self.results, self.pane, id="panes")
        yield self.hints

    def on_load(self) -> None:
        # Textual takes over next, and an editor will get the terminal in this state.
        typeahead.restore_terminal()

    def on_mount(self) -> None:
        gc.freeze()  # otherwise a garbage collection over Textual's objects delays a key
        self.input.set_text(self._first_query)
        self._show_message()
        self._on_query_changed()

    def on_ready(self, event: events.Ready) -> None:
        self.input.typed_ahead_until = min(self.input.typed_ahead_until, event.time)

    def on_input_changed(self) -> None:
        self._on_query_changed()

    async def action_accept(self) -> None:
        await self._refresh_results()
        self.on_results_chosen()

    def on_results_chosen(self) -> None:
        skills = self.results.chosen
        if skills and self.library.config().copy_to_clipboard_on_pick:
            self.action_copy()
        self.exit(skills, 0 if skills else NO_MATCH)

    def on_results_moved(self) -> None:
        self._update_preview()

    def on_resize(self) -> None:
        self._update_preview()

    async def action_quit(self) -> None:
        self.exit(return_code=CANCELLED)

    async def action_move(self, rows: int) -> None:
        await self._refresh_results()
        self._show_message()
        self.results.move_to(self.results.cursor + rows)

    async def action_mark(self, rows: int) -> None:
        await self._refresh_results()
        self.results.toggle_mark()
        await self.action_move(rows)

    async def action_page(self, pages: int) -> None:
        await self.action_move(pages * self.results.size.height)

    def action_scroll_preview(self, rows: int) -> None:
        self.pane.scroll_relative(y=rows, animate=False)

    def action_toggle_preview(self) -> None:
        self.pane.display = not self.pane.display
        self._update_preview()

    def action_help(self) -> None:
        self.push_screen(dialogs.HelpDialog())

    def action_copy(self) -> None:
        import pyperclip

        if paths := "\n".join(skill.path for skill in self.results.chosen):
            self.copy_to_clipboard(paths)  # through the terminal, which also works over SSH
            try:
                pyperclip.copy(paths)
            except (pyperclip.PyperclipException, OSError):
                self._show_message("Sent the path to the terminal's clipboard.")
            else:
                self._show_message("Copied the path.")

    @work(group="change")
    async def action_run_script(self) -> None:
        from sks.run import prepare

        await self._refresh_results()
        skill = self.results.current
        if not skill:
            return
        try:
            given = await dialogs.ask_for_arguments(
                self, skill, prepare.read_declared_arguments(self.library, skill)
            )
            if given is not None:
                self.to_run = prepare.prepare_with_values(self.library, skill, given)
                self.exit()
        except SksError as error:
            is_ambiguous = error.code == "ambiguous_name"
            ambiguous = (
                f"Both you and the project have a skill named {skill.name}. Give `sks run` its "
                "path."
            )
            self._show_message(ambiguous if is_ambiguous else str(error))

    @work(group="change")
    async def action_edit(self) -> None:
        from sks.author import edit as editing

        async def edit(skills: list[Skill]) -> str:
            skill = self.results.current or skills[0]
            try:
                with self.suspend():
                    try:
                        problems = editing.edit_skill(self.library, skill.path).problems
                    except SksError as error:  # raising it here would leave the picker suspended
                        return str(error)
            except SuspendNotSupported:
                return "An editor can't be opened from the picker in this terminal."
            return f"Line {problems[0].line}: {problems[0].cause}" if problems else ""

        await self._edit_selected(edit, clear_marks=False)

    @work(group="change")
    async def action_toggle_disabled(self) -> None:
        from sks.tui import actions

        await self._edit_selected(partial(actions.toggle_disabled, self.library))

    @work(group="change")
    async def action_tag(self) -> None:
        from sks.tui import actions

        await self._edit_selected(partial(actions.edit_tags, self, self.library))

    @work(group="change")
    async def action_remove(self) -> None:
        from sks.tui import actions

        await self._edit_selected(partial(actions.remove, self, self.library))

    async def _edit_selected(
        self, change: Callable[[list[Skill]], Awaitable[str | None]], clear_marks: bool = True
    ) -> None:
        """Apply an edit to the chosen skills, show its message (None if cancelled) and refresh."""
        await self._refresh_results()
        if skills := self.results.chosen:
            try:
                if (message := await change(skills)) is None:
                    return
                if clear_marks:
                    self.results.marked.clear()
                self._show_message(message)
            except (SksError, OSError) as error:
                self._show_message(str(error))
            await self._refresh_results(force=True)

    @work(group="search")
    async def _on_query_changed(self) -> None:
        await self._refresh_results()
        if not self.results.skills:
            self._confirm_no_match()

    @work(group="confirm", exclusive=True)
    async def _confirm_no_match(self) -> None:
        """After a pause in typing, recheck every file before trusting an empty result."""
        await asyncio.sleep(_DEBOUNCE_SECONDS * 5)
        if not self.results.skills and not self.failure:
            with suppress(SksError):
                matches = await self._search_in_thread(self.input.value, thorough=True)
                if matches.skills:
                    await self._refresh_results(force=True)

    async def _search_in_thread(self, typed: str, thorough: bool) -> Matches:
        return await asyncio.to_thread(search_as_typed, self.library, typed, thorough=thorough)

    async def _refresh_results(self, force: bool = False) -> None:
        """Search until the results match the current query, skipping text typed in between."""
        async with self._searching:
            while force or self._shown_query != self.input.value:
                typed = self.input.value
                try:
                    matches = await self._search_in_thread(typed, thorough=False)
                except SksError as error:
                    error.exit_code = FAILED
                    self.failure = error
                    self.exit()
                    return
                cursor = self.results.cursor if force else 0
                self.results.show(matches.skills, matches.words, cursor)
                self._shown_query = typed
                force = False
                more = "+" if matches.may_be_more else ""
                self.count.update(f"{len(matches.skills):,}{more}", layout=False)

    @work(group="preview", exclusive=True)
    async def _update_preview(self) -> None:
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        skill = self.results.current
        if not (skill and self.pane.display):
            self.pane.show([])
            return
        from sks.tui.preview import render_preview

        width = self.pane.scrollable_content_region.width
        self.pane.show(await asyncio.to_thread(render_preview, self.library, skill, width))

    def _show_message(self, message: str = "") -> None:
        """Show a message in the last line, or the key hints if there is none."""
        marked = f"{len(self.results.marked):,} marked  " if self.results.marked else ""
        hints = Text.assemble((marked, "bold magenta"), _format_key_hints())
        self.hints.update(plain_text(message, "yellow") if message else hints, layout=False)


def _format_key_hints() -> Text:
    hints = [Text.assemble((key, "bold"), (f" {effect}", "dim")) for key, effect in _HINTS.items()]
    return Text("  ").join(hints)
