"""Where in a command_template a value may stand."""

import json

import pytest
from support import script, sks

from sks import Library, SksError
from sks.run import command
from sks.skills.document import SkillDocument

ARGS = "args: {text: string, count: integer, mode: {enum: [-c, fast]}}"


def build(template, root="skills", **given):
    path = script("a", more=f"command_template: {json.dumps(template)}\n{ARGS}", root=root)
    return command.build_command(SkillDocument.read(Library().find_one(str(path))), given, [])


@pytest.mark.parametrize(
    "template",
    [
        "sh -c {text}",
        "sh {mode} {text}",
        "bash --rcfile {filepath} -c {text}",
        "perl -I {filepath} -e {text}",
        "find . -exec sh -c true {} + -exec sh -c {text} {} +",
        "bash -e -o pipefail -c {text}",
        "bash +o history {text}",
        "bash --rcfile x.sh -c {text}",
        "python3 -c'print(\"{text}\")'",
        "python3 {text}",
        "python3 -W ignore {text}",
        "python3 -m {text}",
        "python3 -m timeit {text}",
        "awk '/{text}/' {filepath}",
        "awk {text} f",
        "awk -F '\\t' -v a=b.c {text} f",
        "sed s/{text}/b/ f",
        "sed s/a/b/ f -e {text}",
        "node --eval={text}",
        "node -r ./first.js -e {text}",
        "perl -e 'print 1' -e {text}",
        "env X=1 timeout 5 sh -c {text}",
        "timeout -s KILL 5 {text}",
        "env -S X={text}",
        "sudo -u bob {text}",
        "uv run {text}",
        "find . -exec {text} ';'",
        "docker run image sh -c {text}",
        "{text} arg",
        "bin/{text}",
        "ssh host {text}",
        "ssh host sh -c 'echo' sh {text}",
        "ssh host uptime",
        "pwsh -Command Write-Host {text}",
        "unknown 'say {text}'",
        "unknown -e{text}",
    ],
)
def test_a_value_is_never_the_program_or_its_code(template):
    given = {"mode": "-c"} if "mode" in template else {}
    with pytest.raises(SksError, match=r"sh \{text\}"):
        build(template, text="x", **given)


@pytest.mark.parametrize(
    "template",
    [
        "python3 {filepath} -c {text} 'Hello {text}'",
        "python3 -u {filepath} --text {text}",
        "python3 -u tool.py --text {text}",
        "python3 -m http.server {text}",
        "python3 -c 'print(1)' --text {text}",
        "{filepath} {text}",
        "bash -euo pipefail -c 'echo \"$1\"' sh {text}",
        "sh -c 'sleep {count}' sh {text}",
        "git log -n {text}",
        "grep -r {text} {text}",
        "convert {text} out/{text}.png",
        "curl --output={text} 'https://example.invalid/?a=1&q={text}'",
        "X={text} timeout 5 grep {text}",
        "awk -v text={text} '$0 ~ text' {text}",
        "awk -f {filepath} {text}",
        "sed -n 1,5p {text}",
        "node -e 'go()' -- --name {text}",
        "uv run --with rich {filepath} {text}",
        "pwsh -NoProfile -File {filepath} {text}",
        "find {text} -exec wc {text} ';'",
    ],
)
def test_a_value_may_be_data(template):
    words = build(template, root="skills/with space", text="a; b")
    assert any("a; b" in word for word in words)


@pytest.mark.parametrize("start", ["perl -e 'print 1'", "sed s/a/b/", "node -e 'go()'"])
def test_a_value_never_becomes_an_interpreters_option(start):
    with pytest.raises(SksError, match="Put -- before"):
        build(f"{start} {{text}}", text="-e1")
    assert build(f"{start} -- {{text}}", text="-e1")[-1] == "-e1"


@pytest.mark.parametrize("template", ["sh -c 'cat {filepath}'", "sh -c {filepath}"])
def test_a_files_name_is_never_code(template):
    with pytest.raises(SksError, match="filepath"):
        build(template, root="skills/$(touch ran)")


def test_a_script_with_any_name_runs():
    script("a", "print(1)", "command_template: python3 {filepath}", root="skills/$(x); 'y")
    assert sks("run", "a").stdout == "1\n"
