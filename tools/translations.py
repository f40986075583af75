"""Updates the gettext catalogs of `sks ui` from the source. `--check` only reports differences.

A message needs a translation if it is in a template, or in a module that the web front end imports.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

import grimp
import polib
from jinja2 import Environment, nodes

SOURCE = Path(__file__).parent.parent / "src"
WEB = SOURCE / "sks" / "web"


def find_python_messages() -> Iterator[str]:
    graph = grimp.build_graph("sks", exclude_type_checking_imports=True, cache_dir=None)
    imported = graph.find_upstream_modules("sks.web", as_package=True)
    for module in sorted(imported | graph.find_descendants("sks.web")):
        path = SOURCE.joinpath(*module.split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            match node:
                case ast.Call(ast.Name("Message" | "StatusMessage"), [ast.Constant(text)]):
                    yield text
                case ast.Call(ast.Name("pluralize"), [_, ast.Constant(noun)]):
                    yield from (f"{{count:,}} {noun}", f"{{count:,}} {noun}s")


def find_template_messages() -> Iterator[str]:
    for file in sorted(WEB.glob("templates/*.html")):
        for call in Environment().parse(file.read_text("utf-8")).find_all(nodes.Call):
            if isinstance(call.node, nodes.Name) and call.node.name == "_":
                yield call.args[0].value


def has_words(template: str) -> bool:
    """A template such as "{path}: {cause}" has nothing to translate."""
    return any(map(str.isalpha, "".join(text for text, *_ in Formatter().parse(template))))


def update_catalog(language: str, messages: list[str]) -> polib.POFile:
    """Return the catalog in source order. English lists only the messages that it rewords."""
    catalog = polib.pofile(str(WEB / "locale" / f"{language}.po"), wrapwidth=100)
    known = {entry.msgid: entry for entry in catalog}
    catalog[:] = [
        known.get(text) or polib.POEntry(msgid=text)
        for text in messages
        if text in known or language != "en"
    ]
    return catalog


def main() -> int:
    found = dict.fromkeys([*find_template_messages(), *find_python_messages()])
    messages = list(filter(has_words, found))
    problems = []
    for language in ("en", "zh"):
        catalog = update_catalog(language, messages)
        path = Path(catalog.fpath)
        if "--check" not in sys.argv:
            path.write_text(str(catalog), "utf-8")
        elif path.read_text("utf-8") != str(catalog):
            problems.append(f"{path.name} is out of date. Run `make translations`.")
        problems += [
            f"{path.name} has no translation of: {entry.msgid}"
            for entry in catalog.untranslated_entries()
        ]
    print(*problems, sep="\n", end="\n" if problems else "")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
