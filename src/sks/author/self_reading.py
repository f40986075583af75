"""Recognises scripts that could notice new comment lines in their own file.

A script may print its path, compare it, run it, or take its folder or its name. Any other use may
be a way to read it, and so is reading anything by a path that is derived from it.
"""

import re
from itertools import islice

_LONGEST_LINE = 500
_MOST_ASSIGNMENTS = 8
_OWN_PATH = re.compile(
    r"\$0\b|\$\{0\b|\$?\{?BASH_SOURCE(?:\[0\])?|__file__|__FILE__|__filename|sys\.argv\[0\]"
    r"|\$argv\[0\]|process\.argv\[1\]|\barg\[0\]|import\.meta\.(?:url|filename)|\$PSCommandPath"
    r"|\$MyInvocation|\$?PROGRAM_NAME|%~(?:f|dpnx)?0|(?:module|main)\.filename|\$(?:Real)?Script\b"
    r"|SCRIPT_FILENAME"
)
_OTHER_WAYS_TO_ITSELF = re.compile(
    r"\$\{0|BASH_SOURCE|__file|argv?\[[01]\]|import\.meta|__DATA__|__END__|%~\w*0|%0"
    r"|\$PSCommandPath|\$MyInvocation|PROGRAM_NAME|FindBin|\binspect\b",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(r"(?:^|[;(\s.])\$?(\w+) *(?::[ \w.]*)?=(?!=)|\bfor \$?(\w+) in ")
_QUOTED = re.compile(r"'[^']*'")
"""In there, `$0` is awk's and not the shell's."""
_STRING = re.compile(r'"[^"]*"')
_NO_PATH = re.compile(r"\bprog ?=[^,]*|(?:\bor|\|\|) die\b.*")
_LINE_NUMBERS = re.compile(r"\$\{?(?:BASH_)?LINENO\b|\b__LINE__\b|\.f_lineno\b|\.currentline\b")

# In these patterns, NUL stands for the script's path, or for anything derived from that.
_READS = re.compile(
    r"\b(?:\w*open|read(?!link|only)\w*|file(?:_get_contents)?|lines|foreach|getlines?)\(.*\0"
    r"|(?:^\s*|[;|=({] *)(?:open|Get-Content|Select-String) .*\0"
    r"|\0.*\.(?:read_\w+|open)\("
    r"|inspect\.get(?:comments|source)|\bseek\W+DATA|\bDATA\.(?:rewind|seek)"
)
_COMMAND_READS = re.compile(
    r"\b(?:sed|head|tail|[ef]?grep|rg|g?awk|cat|cut|wc|perl|dd|\w+sum|findstr|more|type|for /f)"
    r" [^|;]*\0"
    r"|(?<!<)<\s*\"?\0"
)
_FOLDER_OR_NAME = re.compile(
    r"(?:dirname|basename|Split-Path)[^;|&]*|\0[#%][^}]*|\0[\w.()]*\.(?:parent|name|stem)"
    r"|new URL\(.*"
)
_HARMLESS = re.compile(
    r"\b(?:echo|printf?(?! -v)|puts|die|warn|log\w*|usage|exit|exec|sudo|Write-\w+)\b"
    r"|[=!]=| = \"?\0|^\W*\0",
    re.IGNORECASE,
)
_CALL_OR_PIPE = re.compile(
    r"\b(?!(?:print\w*|log|exit|die|warn|format|str|write|error)\()\w+\([^()]*\0|\0\"? *\| *xargs"
)


def mentions_itself(text: str) -> bool:
    """Tell whether the script knows its own file, without which it can't read its comments."""
    return bool(_OWN_PATH.search(text) or _OTHER_WAYS_TO_ITSELF.search(text))


def why_a_header_could_harm(text: str) -> str | None:
    """Say why a header could change what the script does, if it could."""
    if "# SIG # Begin signature block" in text:
        return "It is signed, and a header would break the signature."
    code = "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("#"))
    lines = [line[:_LONGEST_LINE] for line in re.sub(r"\\\n|(?<=\()\n", " ", code).split("\n")]
    if any(map(_reads, _marked(lines, with_parts=True))):
        return "It reads its own text, or a file that it finds by its own path."
    if any(map(_hands_on, _marked(lines, with_parts=False))):
        return "It hands its own path on, perhaps to what reads its own text."
    if any(map(_LINE_NUMBERS.search, lines)):
        return "It uses its own line numbers, which a header would shift."
    return None


def _marked(lines: list[str], with_parts: bool) -> list[str]:
    """Put NUL for the script's path, and for each variable that is derived from it.

    `with_parts` counts its folder and its name too.
    """
    derived: set[str] = set()

    def mark_of(word: re.Match[str]) -> str:
        return "\0" if word[1] in derived else word[0]

    def marked(line: str) -> str:
        line = _OWN_PATH.sub("\0", _NO_PATH.sub("", _QUOTED.sub("''", line)))
        line = re.sub(r"(?:\$\{?|%)?\b(\w+)", mark_of, line)
        return line if with_parts else _FOLDER_OR_NAME.sub("", line)

    for line in lines * 2:  # a function may stand above the variables that it uses
        for assignment in islice(_ASSIGNMENT.finditer(line), _MOST_ASSIGNMENTS):
            if "\0" in marked(line[assignment.end() :]):
                derived.add(assignment[1] or assignment[2])
    return list(map(marked, lines))


def _reads(line: str) -> bool:
    # A `|` in a pattern ends no command.
    command = _STRING.sub(lambda string: string[0] if "\0" in string[0] else "", line)
    return bool(
        _READS.search(line) or _COMMAND_READS.search(line) or _COMMAND_READS.search(command)
    )


def _hands_on(line: str) -> bool:
    statements = re.split(r";|&&|\|\|", line)
    uses = [one for one in statements if "\0" in one and not re.search(r"\0 *(?::[ \w.]*)?=", one)]
    return not all(_HARMLESS.search(use) and not _CALL_OR_PIPE.search(use) for use in uses)
