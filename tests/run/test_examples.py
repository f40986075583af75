import hashlib
import json
import socket
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from support import (
    REPOSITORY,
    commit,
    require_program,
    sks,
    write,
)

from sks import Library

EXAMPLES = {
    "image_resize": ("python3", "--input in.png --output out.png --width 8", "out.png: 8x4"),
    "image_info": ("node", "--file in.png", "png 16x8"),
    "disk_check": ("sh", "", "GB free"),
    "git_log": ("git", "--count 1", " Change"),
    "json_format": ("node", "--sort --indent 0", '{"a":2,"b":1}'),
    "csv_summary": ("python3", "--file in.csv", "n: 1 to 3, mean 2"),
    "port_check": ("python3", "--port PORT", "is open"),
    "file_hash": (
        "python3",
        "--file in.csv --algorithm md5",
        hashlib.md5(b"n\n1\n3\n").hexdigest(),
    ),
    "word_count": ("lua", "--file in.csv", "3 lines, 3 words"),
    "base_convert": ("rustc", "--number 0xff", "255 0xff 0o377 0b11111111"),
}


def test_every_runnable_example_is_in_the_table():
    skills = Library(paths=[REPOSITORY / "examples/skills"]).skills()
    assert {example.name for example in skills if not example.folder} == EXAMPLES.keys()


@pytest.mark.needs_posix
@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_work(name):
    program, arguments, expected = EXAMPLES[name]
    require_program(program)
    picture = Image.frombytes("RGB", (16, 8), bytes(number * number % 251 for number in range(384)))
    picture.save("in.png")
    write("in.csv", "n\n1\n3\n")
    commit(".")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        words = arguments.replace("PORT", str(listener.getsockname()[1])).split()
        done = sks(
            "run",
            "--path",
            REPOSITORY / "examples",
            name,
            *words,
            stdin=json.dumps({"b": 1, "a": 2}),
        )
    assert expected in done.stdout
    if Path("out.png").exists():
        assert Image.open("out.png").getpixel((3, 2)) == picture.getpixel((6, 4))


@pytest.mark.needs_posix
def test_the_release_notes_script_lists_commits():
    commit(".")
    path = REPOSITORY / "examples/skills/release-notes/scripts/commits.sh"
    assert subprocess.check_output(["sh", path], text=True) == "- Change\n"
