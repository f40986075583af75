"""The terminal front end, built on Textual: `sks pick` and the checklist of `sks add`."""

import os

# A key press takes up to two frames to show, which is 33 ms at Textual's default of 60 a second.
os.environ.setdefault("TEXTUAL_FPS", "240")
