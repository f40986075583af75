"""Detects a script that may read its own file, and so could be broken by a header.

Two kinds of mention of its own path are harmless: taking the folder, as in `dirname "$0"`, and a
usage message, as in `echo "Usage: $0 FILE"`.
"""

import os
import re

_OWN_PATH = r"""
    \$0\b | \$\{0\b | \$?\{?BASH_SOURCE(?:\[0\])? | \$\{\(%\):-%[xN]     # sh, bash and zsh
    | __file__ | inspect\.get\w+ | (?:sys\.|\$|\b)argv\[0\]              # Python, and PHP's argv
    | __filename | (?:module|main)\.filename | process\.argv\[1\]        # Node.js
    | import\.meta\.(?:url|filename|path)
    | \$(?:FindBin::)?(?:Real)?(?-i:Script)\b | \$?PROGRAM_NAME          # Perl and Ruby
    | seek\W+DATA | DATA\.(?:rewind|seek)
    | \barg\[0\] | SCRIPT_FILENAME                                       # Lua and PHP
    | \$PSCommandPath | \$MyInvocation[\w.]*                             # PowerShell
    | %(?:~[a-z]*[fnx][a-z]*|~)?0\b                                      # cmd.exe, but not %~dp0
    | \$\{?(?:BASH_)?LINENO\b | \b__LINE__\b | \.f_lineno\b | \.currentline\b  # these would shift
"""

# In these patterns, NUL stands for a mention.
_TAKES_FOLDER = re.compile(
    r"""
    # dirname "$(readlink -f "$0")", os.path.dirname(__file__), Split-Path -Parent $PSCommandPath
    (?:dirname|Split-Path) (?:[ ("$`-]|[\w.]*(?:path|readlink|resolve)|-f|Parent){,20}
        \0 (?![^;|]*-Leaf)
    | \0 (?:\)|\.resolve\(|\.absolute\(){,6} \.parent   # Path(__file__).resolve().parent
    | \0 %/\*                                           # ${0%/*}
    """,
    re.VERBOSE | re.IGNORECASE,
)
_USAGE_MESSAGE = re.compile(
    r"""usage: (?:
        [^"';|&`(\0]                                    # text in the same string
        | \$\(basename\ "? | (?:basename|format)\(      # "Usage: $(basename "$0")"
        | ["']\ ?[,+%.]                                 # print("Usage:", sys.argv[0])
        | (?<=%s)[^;|&`(\0]++                           # printf "Usage: %s FILE" "$0"
    ){,200} \0""",
    re.VERBOSE | re.IGNORECASE,
)


def find_header_risk(path: str, text: str) -> str | None:
    """Return why adding a header could change what the script does, or None."""
    if "# SIG # Begin signature block" in text:
        return "It is signed, and a header would break the signature."
    name = os.path.basename(path)
    before_name = r"(?<![\w.-])" if "." in name else "(?<=/)"  # a plain `deploy` is just a word
    own_name = rf"{before_name}{re.escape(name)}(?![\w.-])"
    mention = re.compile(f"{_OWN_PATH}|{own_name}", re.VERBOSE | re.IGNORECASE)
    for number, line in enumerate(text.split("\n"), 1):
        marked = "" if line.lstrip().startswith("#") else mention.sub("\0", line)
        if "\0" in marked and "\0" in _USAGE_MESSAGE.sub("", _TAKES_FOLDER.sub("", marked)):
            return f"It may read its own file, at line {number}: `{line.strip()[:200]}`."
    return None
