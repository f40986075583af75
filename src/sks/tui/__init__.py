"""The picker."""

import os

# A key's answer waits for up to two frames, which at Textual's usual 60 a second is 33 ms.
os.environ.setdefault("TEXTUAL_FPS", "240")
