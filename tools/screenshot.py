"""Draws docs/picker.svg from the example skills."""

import asyncio
import re
from pathlib import Path

from rich.terminal_theme import TerminalTheme

from sks.tui.picker import Picker

REPOSITORY = Path(__file__).resolve().parent.parent
COLOURS = [
    (40, 44, 52), (224, 108, 117), (152, 195, 121), (229, 192, 123),
    (97, 175, 239), (198, 120, 221), (86, 182, 194), (171, 178, 191),
]  # fmt: skip


async def main() -> None:
    picker = Picker([str(REPOSITORY / "examples/skills")], "write git comit")
    picker.title = "sks"
    # The picker uses the terminal's own colours, so the picture needs a terminal's palette.
    palette = TerminalTheme(COLOURS[0], (220, 223, 228), COLOURS, [(92, 99, 112), *COLOURS[1:]])
    picker.ansi_theme_dark = palette
    picker.ansi_color = False
    async with picker.run_test(size=(110, 22)) as pilot:
        await pilot.pause(2)
        picture = picker.export_screenshot()
    picture = re.sub(r"\s*@font-face \{.*?\}", "", picture, flags=re.DOTALL)  # fetch no fonts
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    (REPOSITORY / "docs/picker.svg").write_text(picture, encoding="utf-8")


asyncio.run(main())
