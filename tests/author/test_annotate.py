"""Annotates real scripts, and runs them before and after."""

import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import global_config, listed, require_program, skill, sks, sks_json, tree_of, write
from support.changing import AGREED

from sks import Library
from sks.author.annotate import AnnotateRequest, annotate_scripts

PYTHON = sys.executable
SAYS = "Say hello."
PLAIN = "#!/bin/sh\n# Say hello.\necho hi\n"
PEP_723 = "# /// script\n# dependencies = []\n# ///\n"
MIT = "# Copyright 2020 A\n#\n# Permission is hereby granted, free\n# of charge.\n#\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")


def annotated(*paths, describe=None, **options):
    request = AnnotateRequest([str(path) for path in paths], ask_description=describe, **options)
    return annotate_scripts(Library(), request, AGREED)


def output(program, path):
    done = subprocess.run([program, path], capture_output=True, check=True)
    return done.stdout, done.stderr


@pytest.mark.parametrize(
    ("program", "name", "code"),
    [
        ("sh", "a", PLAIN),
        ("sh", "a.sh", "# a.sh - Say hello.\necho hi"),
        ("sh", "a.sh", f'#!/bin/dash\n{MIT}# Say hello.\ncd "$(dirname "$0")"; echo hi'),
        ("sh", "a.sh", b"# Say hello.\necho caf\xe9\n"),
        ("bash", "a.sh", "#!/bin/bash\n# shellcheck disable=SC1\nset -e\n\n# Say hello.\necho a"),
        (
            PYTHON,
            "a.py",
            '"""Say hello.\n\nMore."""\nfrom __future__ import annotations\nprint(__doc__)',
        ),
        (PYTHON, "a.py", '\ufeff"""Say\r\nhello."""\r\nprint(__doc__)\r\n'),
        (PYTHON, "a.py", b'#!/bin/python\n# coding: latin-1\n"Say hello."\nprint(ord("\xe9"))'),
        (PYTHON, "a.py", b'\n# coding: latin-1\n# Say hello.\nprint(ord("\xe9"))'),
        (PYTHON, "a", f'#!/usr/bin/env -S uv run\n{PEP_723}"""Say hello."""\nprint(__doc__)'),
        (
            "node",
            "a.js",
            '/**\n * Say hello.\n */\n"use strict";console.log((function(){return this})())',
        ),
        ("node", "a", "#!/usr/bin/env node\n/* eslint-disable */\n// Say hello.\nconsole.log(1)"),
        (
            "perl",
            "a.pl",
            "#!/usr/bin/perl -l\nuse strict;\n# Say hello.\nprint <DATA>;\n__DATA__\nx",
        ),
        ("lua", "a.lua", "#!/usr/bin/env lua\n--[[\nSay hello.\n]]\nprint(1)"),
        ("ruby", "a.rb", '# frozen_string_literal: true\n# Say hello.\np "".frozen?'),
        ("php", "a.php", "#!/usr/bin/php\n<?php\n// Say hello.\necho 1;"),
    ],
)
def test_a_script_behaves_as_before(program, name, code):
    require_program(program)
    path = write(f"bin/{name}", code)
    original, before = path.read_bytes(), output(program, path)
    [change] = annotated("bin").annotated
    assert (change.name, change.new.description) == ("a", SAYS)
    assert output(program, path) == before
    assert listed() == ["a"]
    sks("restore", "a")
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("name", "top", "rest"),
    [
        (
            "a.rb",
            "#!/bin/ruby\n# encoding: utf-8\n# frozen_string_literal: true\n",
            "# Say hello.\n",
        ),
        ("a.ps1", "#Requires -Version 7\n", "<#\n.SYNOPSIS\nSay hello.\n.NOTES\nx\n#>\nparam()\n"),
        ("a.php", "<?php\n", "/** Say hello. */\necho 1;\n"),
        ("a.go", "//go:build ignore\n", "\n// Say hello.\npackage main\nfunc main() {}\n"),
        ("a.bat", "@echo off\r\n", "REM Say hello.\r\necho hi\r\n"),
        ("a.py", f'"""Say hello."""\n{PEP_723}', "print(1)\n"),
    ],
)
def test_what_must_come_first_stays_first(name, top, rest):
    path = write(name, top + rest)
    [change] = annotated(path).annotated
    assert change.new.description == SAYS
    assert path.read_bytes().startswith(top.encode())
    assert path.read_bytes().endswith(rest.encode())
    assert listed() == ["a"]


@pytest.mark.parametrize("count", [1, 60])
def test_a_pep_723_block_stays_valid(count):
    path = write(
        "a.py", "# /// script\n# x = [\n" + "# 1,\n" * count + '# ]\n# ///\n"Say hello."\n'
    )
    assert annotated(path).annotated
    block = re.search(r"(?m)^# /// script$\s((^#(| .*)$\s)+)^# ///$", path.read_text())
    assert tomllib.loads(block[1].replace("# ", "")) == {"x": [1] * count}


def test_a_docstring_stays_text():
    path = write("a.py", '"""Go: --- \x0cprint(2)\u2028print(3) \x1b[2J \\\\"""\nprint(1)')
    typed = write("typed.py", "print(1)")
    assert annotated(path).annotated
    assert annotated(typed, description="Go: ---\rprint(2) \\").annotated
    assert output(PYTHON, path)[0].strip() == output(PYTHON, typed)[0].strip() == b"1"
    batch = write("b.bat", "@echo off\nrem Copy %1 & del x | more\n")
    assert annotated(batch).annotated[0].new.description == "Copy 1 del x more"


def test_a_description_fits_the_declared_encoding():
    path = write("a.py", '# coding: latin-1\n"""Café menu."""\n'.encode("latin-1"))
    annotated(path)
    assert Library().get("a").description == "Café menu."


@pytest.mark.parametrize(
    "comment",
    [
        MIT + "# The above copyright notice and this permission notice shall be\n# included.\n",
        "# SPDX-License-Identifier: MIT\n# vim: set ts=4:\n# pylint: disable=all\n",
        "# Licensed under the Apache License, Version 2.0;\n# you may not use this file.\n",
        "# A is distributed in the hope that it will be useful, but\n# WITHOUT ANY WARRANTY.\n",
        "# This Source Code Form is subject to the terms of the Mozilla Public\n# License.\n",
        "# Author : B\n# Author: A\n# ==========\n# a.py\n",
    ],
)
def test_a_script_without_a_description_is_listed_or_asked_about(comment):
    path = write("a.py", comment + "print(1)\n")
    assert [skipped.kind for skipped in annotated(path).skipped] == ["no_description"]
    assert annotated(path, describe=lambda path: "Mine").annotated[0].new.description == "Mine"


@pytest.mark.parametrize(
    "code",
    ["sed -n '2p' \"$0\"", 'me="$0"\nhead -2 "$me"', "grep '^# S' < $0", "echo ${LINENO:+x}"],
)
def test_a_script_that_reads_itself_needs_force(code):
    require_program("bash")
    path = write("a.sh", f"#!/bin/bash\n# Say hello.\n{code}\n")
    before = output("bash", path)
    assert "--force" in annotated(path).skipped[0].reason
    assert sks_json("annotate", str(path), "--yes", "--json")["annotated"] == []
    assert annotated(path, force=True).annotated
    assert output("bash", path) == before


@pytest.mark.needs_symlinks
@posix
def test_modes_symlinks_and_later_edits_survive(home):
    path, edited = write("bin/a.sh", PLAIN), write("bin/e.sh", PLAIN)
    path.chmod(0o750)
    os.link(path, "bin/hard.sh")
    os.symlink("a.sh", "bin/soft.sh")
    outside = write(home / "outside.sh", PLAIN)
    os.symlink(outside, "bin/out.sh")
    assert [change.name for change in annotated("bin").annotated] == ["a", "e"]
    assert Path("bin/hard.sh").read_text() == Path("bin/soft.sh").read_text() != PLAIN
    assert outside.read_text() == PLAIN
    write(edited, edited.read_text() + "echo more\n")
    assert "e.sh was edited" in sks("restore", "bin").stderr
    assert Path("bin/hard.sh").read_text() == path.read_text() == PLAIN
    assert path.stat().st_mode & 0o777 == 0o750
    assert "more" in edited.read_text()


def test_a_folders_scripts_are_classified_and_a_second_run_changes_nothing(tmp_path):
    skill("deploy")
    skill("kit", root="bin")
    names = "deploy.sh x.sh y/x.sh z/x.sh kit/s.sh vendor/v.sh node_modules/n.sh private.sh"
    for name in names.split():
        write(f"bin/{name}", PLAIN)
    write("bin/.gitignore", "private.sh\n")
    before = tree_of(tmp_path)
    sks("annotate", "bin", "--dry-run")
    assert "--yes" in sks("annotate", "bin", code=1).stderr
    assert tree_of(tmp_path) == before
    result = sks_json("annotate", "bin", "--yes", "--json")
    assert [one["name"] for one in result["annotated"]] == ["deploy-sh", "x", "x-sh", "z-x"]
    kinds = {Path(one["path"]).name: one["kind"] for one in result["skipped"]}
    assert kinds["s.sh"] == "bundled"
    assert kinds["v.sh"] == kinds["node_modules"] == kinds["private.sh"] == "ignored"
    after = tree_of(tmp_path)
    assert not annotated("bin").annotated
    assert tree_of(tmp_path) == after


@pytest.mark.parametrize(
    "config",
    [
        "# mine",
        "# mine\nscan_paths:\nsearch_limit: 3\n",
        "scan_paths: [] # mine\n",
        "\ufeffscan_paths: [skills,] # mine\r\n",
        "scan_paths:\r\n- skills # mine\r\nsearch_limit: 3\r\n",
    ],
)
def test_existing_config_text_is_preserved(config):
    file = global_config(config)
    annotated(write("my bin/a.sh", PLAIN).parent)
    assert listed() == ["a"]
    assert "# mine" in file.read_text("utf-8")


@posix
def test_a_terminal_is_asked_for_a_description_and_consent():
    write("bin/a.sh", "echo hi\n")
    ours, theirs = os.openpty()
    os.write(ours, b"Say hello.\ny\ny\n")
    command = [sys.executable, "-m", "sks", "annotate", "bin"]
    subprocess.run(command, stdin=theirs, stderr=theirs, check=True, timeout=120)
    os.close(ours)
    os.close(theirs)
    assert Library().get("a").description == SAYS


def test_link_and_check_count_the_scripts_without_a_header():
    write("skills/a.sh", PLAIN)
    write("skills/b.sh", PLAIN)
    write(skill("kit").parent / "scripts/c.sh", PLAIN)
    for command in (["link", "skills", "--dry-run"], ["check"], ["check", "skills"]):
        assert (
            f"2 scripts had no header: {Path('skills/a.sh')}, {Path('skills/b.sh')}. `sks annotate"
            in sks(*command).stderr
        )


@pytest.mark.parametrize(
    ("program", "name", "code"),
    [
        ("sh", "a.sh", '# Show help\ncd "$(dirname "$0")" && echo "Usage: $0 <file>"\n'),
        ("sh", "b.sh", "# Show help\r\necho hi\r\n"),
        ("perl", "c.pl", '# Show help\nprint "Usage: $0";\n'),
        ("bash", "d.sh", '# Show help\nhere=${BASH_SOURCE[0]%/*}\ncat "$here/other.txt"\n'),
        ("python3", "e.py", "# Show help\nimport os\nos.chdir(os.path.dirname(__file__) or '.')\n"),
    ],
)
def test_the_first_comment_keeps_its_lines_and_a_shell_gets_no_stray_command(program, name, code):
    require_program(program)
    path = write(name, code)
    before = subprocess.run([program, path], capture_output=True)
    sks("annotate", path, "--yes", "--no-scan")
    assert "description: Show help" in path.read_text()
    after = subprocess.run([program, path], capture_output=True)
    assert (after.stdout, after.stderr) == (before.stdout, before.stderr)


@pytest.mark.parametrize("words", ["Check the license of each one", "Fix the encoding: use UTF-8"])
def test_a_description_may_mention_licences_and_encodings(words):
    path = write("a.sh", f"# {words}\ntrue\n")
    assert sks_json("annotate", path, "--dry-run", "--json")["annotated"][0]["description"] == words


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.sh", 'cd "$(dirname "$0")"; sed -n 1p "$(basename "$0")"'),
        ("p.sh", "awk '\n/^# / { print }\n' \"$0\""),
        ("q.sh", 'echo "Here\'s how:" && grep \'^# \' "$0"'),
        ("v.sh", "grep 'Usage:' \"$0\""),
        ("w.py", "from sys import argv\nprint(open(argv[0]).read())"),
        ("r.sh", 'usage() { sed -n 2p "$0"; }'),
        ("s.sh", 'echo "Usage: $(sed -n 2p "$0")"'),
        ("t.sh", 'echo "Usage: $0"; head "$0"'),
        ("u.sh", 'head "$(dirname "$0")/u.sh"'),
        ("b.sh", 'show() { head -3 "$copy"; }\nme=$(realpath "$0")\ncopy="$me"\nshow'),
        ("c.sh", 'me=${BASH_SOURCE[0]}\nwhile read -r line; do :; done < "${me}"'),
        ("d.py", "here = Path(__file__).resolve()\nprint(here.read_text())"),
        ("e.py", "me: str = os.path.abspath(sys.argv[0])\nprint(open(me).read())"),
        ("f.rb", "me = File.expand_path(__FILE__)\nputs File.readlines(me)"),
        ("h.pl", 'open my $fh, "<", $0 or die;'),
        ("i.sh", 'v=1; me=$0\ngrep -E "^#|^$" "$me"'),
        ("j.py", "self.p = __file__\nprint(open(\n    self.p).read())"),
        ("k.sh", 'help() { grep "^#" "$1"; }; help "$0"'),
        ("l.py", 'subprocess.run(["nl", __file__])'),
        ("m.pl", "seek DATA,0,0; print <DATA>;"),
        ("n.py", "print(text_of(__file__))"),
        ("o.sh", 'echo "$(<"$0")"'),
        ("g.ps1", "$me = $MyInvocation.MyCommand.Path\nGet-Content $me"),
    ],
)
def test_a_script_that_reads_a_path_derived_from_its_own_is_skipped_and_reported(name, code):
    path = write(f"bin/{name}", f"# Tidies things\n{code}\n")
    done = sks("annotate", "bin", "--yes", "--no-scan", "--json")
    [skipped] = json.loads(done.stdout)["skipped"]
    assert "may read its own file, at line" in skipped["reason"]
    assert "---" not in path.read_text()


@pytest.mark.parametrize(
    ("name", "block", "code"),
    [
        ("a.ps1", "<#\n.SYNOPSIS\nCleans up.\n#>\n", "Write-Host $PSCommandPath\n"),
        ("b.lua", "--[[\n-- Cleans up.\n]]\n", "print(arg[0])\n"),
        ("c.py", '# /// script\n# a = """\n# ///\n# """\n# ///\n', '"""Cleans up."""\n'),
    ],
)
def test_no_header_is_inserted_inside_a_block(name, block, code):
    path = write(name, block + code)
    sks("annotate", path, "--yes", "--no-scan", "--force")
    assert block in path.read_text()
    assert "description: Cleans up." in path.read_text()


@pytest.mark.parametrize(
    "comment",
    [
        "import os",
        "DEBUG = True",
        'print("hi")',
        "rm -rf $OUT",
        "pip install requests",
        'ArgumentParser(description="Old")',
    ],
)
def test_a_description_comes_from_argparse_and_not_from_commented_out_code(comment):
    code = 'parser = argparse.ArgumentParser(\n    description="Turn a video " "into a GIF")\n'
    path = write("gif.py", f"# {comment}\nimport argparse\n{code}")
    sks("annotate", path, "--yes", "--no-scan")
    assert "description: Turn a video into a GIF" in path.read_text()


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.sh", 'source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/lib.sh"'),
        ("a.sh", 'cd -- "$(dirname -- "$0")" && echo "usage: $(basename "$0") FILE"'),
        ("a.py", 'print((Path(__file__).resolve().parent / "data.txt").read_text())'),
        ("a.py", "here = os.path.dirname(os.path.abspath(sys.argv[0]))"),
        ("a.py", 'sys.exit(f"Usage: python {sys.argv[0]} FILE")'),
        ("a.py", 'print("Usage:", sys.argv[0], "FILE")'),
        ("a.sh", 'printf "Usage: %s FILE" "$0"'),
        ("a.js", "const here = path.dirname(fileURLToPath(import.meta.url))"),
        ("a.rb", "here = File.dirname(File.expand_path(__FILE__))"),
        ("a.ps1", "$here = Split-Path -Parent $MyInvocation.MyCommand.Path"),
        ("a.bat", "cd %~dp0"),
    ],
)
def test_using_the_scripts_folder_or_printing_usage_needs_no_confirmation(name, code):
    assert annotated(write(name, code + "\n"), description=SAYS).annotated


@posix
@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_shows_the_risky_line_and_asks(answer):
    path = write("a.sh", '# Say hello.\nexec sudo "$0"\n')
    ours, theirs = os.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [sys.executable, "-m", "sks", "annotate", "a.sh", "--yes", "--no-scan"]
    subprocess.run(command, stdin=theirs, stderr=theirs, check=True, timeout=120)
    assert b'line 2: `exec sudo "$0"`' in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert ("---" in path.read_text()) == (answer == "y")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.rb", "puts __LINE__"),
        ("a.py", "print(sys._getframe().f_lineno)"),
        ("a.lua", "print(debug.getinfo(1).currentline)"),
        ("a.sh", "echo $LINENO"),
    ],
)
def test_a_script_that_uses_its_line_numbers_needs_confirmation(name, code):
    [skipped] = annotated(write(name, code + "\n"), description=SAYS).skipped
    assert code in skipped.reason
