"""The browser front end, `sks ui`. It needs the `ui` extra.

`app` serves the routes in `pages`, and `guard` keeps out everyone but the user's browser. Each page
is a template, and each of its buttons is a `post_route` that calls one library function.
"""

from importlib.util import find_spec

from sks.base.errors import SksError
from sks.base.message import Message

if not (find_spec("jinja2") and find_spec("polib")):
    raise SksError(
        Message(
            "`sks ui` needs the `ui` extra. Install it by running `pip install '.[ui]'` in the "
            "source folder of sks."
        ),
        "missing_extra",
    )
