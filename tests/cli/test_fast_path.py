"""The fast path parses and prints as Typer does, and imports nothing slow."""

import inspect
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
import tantivy
import webencodings
from hypothesis import given, settings
from hypothesis import strategies as st
from support import global_config, skill, sks, sks_json, write

import sks as package
from sks.cli import app, fast_parser

TYPER_COMMANDS = app.build_root_command().commands
ODD_WORDS = [
    "a",
    "b c",
    "3",
    "0",
    "",
    "-",
    "--",
    "- fix a bug",
    "-l 3",
    "--x y",
    "-jl",
    "--no",
    "-l=3",
]


def command_lines(name):
    options = [flag for option in TYPER_COMMANDS[name].params for flag in option.opts]
    options = [
        flag
        for flag in ["-h", *options, *fast_parser.COMMANDS[name].options]
        if flag.startswith("-")
    ]
    word = st.sampled_from(ODD_WORDS)
    with_value = st.builds("{}={}".format, st.sampled_from(options), word)
    return st.lists(st.one_of(word, word, st.sampled_from(options), with_value), max_size=5)


@pytest.mark.parametrize("name", fast_parser.COMMANDS)
@settings(max_examples=400)
@given(data=st.data())
def test_typer_and_the_fast_parser_agree_on_every_command_line(name, data):
    arguments = data.draw(command_lines(name))
    call = fast_parser.try_parse([name, *arguments])
    if call is None:
        return
    parameters = inspect.signature(call.function).parameters
    by_lean = {key: parameter.default for key, parameter in parameters.items()} | call.arguments
    by_typer = TYPER_COMMANDS[name].make_context(name, arguments).params
    for key, value in by_lean.items():
        assert by_typer[key] == value or (by_typer[key] in ([], ()) and value is None), key


@pytest.mark.parametrize("route", [[], ["--path", "skills"]], ids=["lean", "typer"])
def test_a_request_that_starts_with_a_dash_is_a_query(route):
    skill("a", "Fixes bugs")
    assert len(sks_json(*route, "search", "- fix a bug", "--no-semantic")) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ["search", "-l", "1", "imgae", "--json"],
        ["search", "--limit=2", "--tag", "t", "--all", "--explain", "image"],
        ["search", "--body", "--", "--hidden"],
        ["show", "b", "-s", "summary", "--json"],
        ["list", "--tag", "t"],
        ["sync", "--json"],
    ],
)
def test_fast_path_and_typer_print_the_same_bytes(arguments):
    skill("a", "Image", "tags: [t]\ndisable-model-invocation: true\n")
    skill("b", "Image of an image", body="hidden")
    assert fast_parser.try_parse(arguments)
    assert sks(*arguments).stdout == sks("--path", "skills", *arguments).stdout != "[]\n"


def modules_loaded_by(*arguments, stdin=""):
    """Run without `site`, and without `runpy`, so that only what sks imports is seen."""
    folders = {str(Path(module.__file__).parents[1]) for module in (package, tantivy, webencodings)}
    code = "from sks.__main__ import main; main()"
    done = subprocess.run(
        [sys.executable, "-S", "-X", "importtime", "-c", code, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


SLOW_STANDARD_MODULES = {"re", "json", "typing", "dataclasses", "pathlib", "contextlib", "enum"}


@pytest.mark.parametrize(
    ("arguments", "event"),
    [
        (["search", "image"], ""),
        (["search", "kuberntes deploys"], ""),
        (["suggest", "deploy kubernetes images"], ""),
        (["show", "kubernetes"], ""),
        (["show", "kubernetes", "--agent", "codex"], ""),
        (["list"], ""),
        (["hook", "claude-code"], '{"prompt": "kubernetes"}'),
        (["hook", "claude-code"], '{"hook_event_name": "SessionStart"}'),
    ],
)
def test_the_fast_path_imports_nothing_slow(arguments, event):
    global_config("search_limit: 3")
    write("skillscripts.yaml", "scan_paths: skills\nignore_patterns: ['*.tmp']")
    skill("kubernetes", "Deploys images")
    time.sleep(0.05)
    sks("sync")
    sks(*arguments, stdin=event)
    loaded = modules_loaded_by(*arguments, stdin=event)
    needed = {"json", "re", "enum"} if event else set()  # to read the hook's event
    assert not loaded & SLOW_STANDARD_MODULES - needed
    others = {name for name in loaded if name.isidentifier()} - set(sys.stdlib_module_names)
    assert others - {"webencodings"} == {"sks", "tantivy"}


def test_the_help_loads_no_other_front_end():
    assert not modules_loaded_by("--help") & {"textual", "mcp", "openai", "numpy"}
