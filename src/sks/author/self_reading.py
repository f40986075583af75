"""Recognises scripts that could notice new comment lines in their own file."""

import re

_LONGEST_LINE = 500
_OWN_PATH = re.compile(
    r"\$0\b|\$\{0\b|BASH_SOURCE|__file__|__FILE__|__filename|sys\.argv\[0\]|process\.argv\[1\]"
    r"|\barg\[0\]|import\.meta\.(?:url|filename)|\$PSCommandPath|\$MyInvocation|PROGRAM_NAME"
    r"|%~\w*0|inspect\.get\w*file"
)
_OTHER_WAYS_TO_ITSELF = re.compile(
    r"argv?\[[01]\]|import\.meta|__DATA__|__END__|%0|FindBin|\binspect\b"
)
_ASSIGNMENT = re.compile(r"(?:^|[;(]\s*|\s)\$?(\w+) *(?::[ \w.]*)?=(?!=)|\bfor \$?(\w+) in ")
_QUOTED = re.compile(r"'[^']*'")
"""In there, `$0` is awk's and not the shell's."""
_NO_PATH = re.compile(r"\bprog ?=[^,]*")

# In these patterns, NUL stands for the script's path, or for anything derived from that.
_READS = re.compile(
    r"\b(?:\w*open|read(?!link|only)\w*|file(?:_get_contents)?|lines|foreach|getlines?|FileInput"
    r"|createReadStream)\(.*\0"
    r"|\b(?:open|Get-Content|Select-String|File\.\w+) [^\"']*[\"'<]*\0"
    r"|\0.*\.(?:read_\w+|open)\(|inspect\.getcomments"
)
_COMMAND_READS = re.compile(
    r"\b(?:sed|head|tail|[ef]?grep|rg|g?awk|cat|cut|wc|perl|dd|\w+sum|findstr|more|type|for /f)"
    r" [^|;]*\0"
    r"|(?<!<)<\s*\"?\0|' +\"\0"  # a line that starts with a quote ends a long program, as for awk
)
_LINE_NUMBERS = re.compile(r"\$\{?(?:BASH_)?LINENO\b|\b__LINE__\b|\.f_lineno\b|\.currentline\b")


def mentions_itself(text: str) -> bool:
    """Tell whether the script knows its own file, without which it can't read its comments."""
    return bool(_OWN_PATH.search(text) or _OTHER_WAYS_TO_ITSELF.search(text))


def why_a_header_could_harm(text: str) -> str | None:
    """Say why a header could change what the script does, if it could."""
    if "# SIG # Begin signature block" in text:
        return "It is signed, and a header would break the signature."
    joined = text.replace("\\\n", " ").split("\n")
    lines = [line[:_LONGEST_LINE] for line in joined if not line.lstrip().startswith("#")]
    if _reads_by_its_own_path(lines):
        return "It reads its own text, or a file that it finds by its own path."
    if any(map(_LINE_NUMBERS.search, lines)):
        return "It uses its own line numbers, which a header would shift."
    return None


def _reads_by_its_own_path(lines: list[str]) -> bool:
    derived: set[str] = set()

    def marked(line: str) -> str:
        own = _OWN_PATH.sub("\0", _NO_PATH.sub("", line))
        return re.sub(
            r"(?:\$\{?|%)?\b(\w+)", lambda use: "\0" if use[1] in derived else use[0], own
        )

    for line in lines * 2:  # a function may stand above the variables that it uses
        assignment = _ASSIGNMENT.search(line)
        if assignment and "\0" in marked(_QUOTED.sub("", line[assignment.end() :])):
            derived.add(assignment[1] or assignment[2])
    for line in lines:
        if _READS.search(marked(line)) or _COMMAND_READS.search(marked(_QUOTED.sub("", line))):
            return True
    return False
