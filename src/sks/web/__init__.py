"""The front end in the browser. It needs the `ui` extra.

`app` serves the routes of the `pages`, and `guard` lets nobody else in.
A page is a template, and each thing that it can do is an `action`, which calls one operation.
"""

from importlib.util import find_spec

from sks.base.errors import SksError

if find_spec("jinja2") is None:
    raise SksError(
        "`sks ui` needs Jinja2, which comes with the `ui` extra. "
        "Install sks again with it: pip install '.[ui]' in its source folder.",
        "missing_extra",
    )
