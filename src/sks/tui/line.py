"""A line of input that handles its keys strictly in the order in which they were typed."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input


class Line(Input):
    """Textual inserts letters at once but runs bindings later, which garbles keys typed ahead.

    `actions` maps more keys to actions, and wins over the line's own editing keys.
    """

    def __init__(self, placeholder: str = "", actions: dict[str, str] | None = None) -> None:
        super().__init__(placeholder=placeholder, select_on_focus=False, compact=True)
        self.cursor_blink = False
        own_bindings = Binding.make_bindings(Input.BINDINGS)
        self.actions = {binding.key: binding.action for binding in own_bindings}
        for keys, action in (actions or {}).items():
            self.actions |= dict.fromkeys(keys.split(","), action)

    def fill(self, text: str) -> None:
        self.value = text
        self.action_end()

    async def on_key(self, event: events.Key) -> None:
        if action := self.actions.get(event.key):
            event.stop()
            event.prevent_default()
            await self.run_action(action)
