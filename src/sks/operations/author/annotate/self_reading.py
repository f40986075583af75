"""Recognises scripts that would notice new comment lines, going by the usual ways to do so."""

import re

_LONGEST_LINE = 500
_OWN_PATH = r"\$0\b|\$\{0\}|\$\{?BASH_SOURCE\b"
_PART_OF_PATH = re.compile(r"(?:dirname|basename)[^)`]*|\$\{\w+(?:\[0\])?[#%][^}]*")
_ASSIGNMENT = re.compile(rf"\b(\w+)=\S*(?:(?:readlink|realpath) [^)]*)?(?:{_OWN_PATH})")
_SHELL_READER = r"(?:\b(?:sed|head|tail|[ef]?grep|g?awk|cat|cut|wc|perl|dd|\w+sum)\b[^|;]*|<\s*\"?)"
_READS_ITSELF = re.compile(
    r"\b(?:open|read\w*|file(?:_get_contents)?|fopen|lines|foreach|getline|Get-Content)\b"
    r"[ (](?:[^()]{0,30}, *)?[\"'<]*(?:new URL\()?"
    r"(?:__file__|__FILE__|__filename|sys\.argv\[0\]|process\.argv\[1\]|arg\[0\]|\$0\b"
    r"|import\.meta\.(?:url|filename)|\$PSCommandPath|\$MyInvocation)"
    r"|__file__\)(?:\.resolve\(\))?\.(?:read_|open)|inspect\.getcomments"
    r"|\b(?:findstr|more|type|for /f)\b.*%~(?:f|dpnx)0"
)
_OWN_FILE = re.compile(
    rf"{_OWN_PATH}|\$\{{0|__file(?:name)?|argv?\[[01]\]|import\.meta|__DATA__|__END__|%~\w*0|%0"
    r"|\$PSCommandPath|\$MyInvocation|PROGRAM_NAME|FindBin|\binspect\b",
    re.IGNORECASE,
)
_LINE_NUMBERS = re.compile(r"\$\{?(?:BASH_)?LINENO\b|\b__LINE__\b|\.f_lineno\b|\.currentline\b")


def mentions_itself(text: str) -> bool:
    """Tell whether the script knows its own file, without which it can't read its comments."""
    return bool(_OWN_FILE.search(text))


def objection(text: str) -> str | None:
    """Say why a header could change what the script does, if it could."""
    if "# SIG # Begin signature block" in text:
        return "It is signed, and a header would break the signature."
    joined = text.replace("\\\n", " ").split("\n")
    lines = [line[:_LONGEST_LINE] for line in joined if not line.lstrip().startswith("#")]
    if any(map(_READS_ITSELF.search, lines)) or _shell_reads_itself(lines):
        return "It reads its own text, perhaps to print it as help."
    if any(map(_LINE_NUMBERS.search, lines)):
        return "It uses its own line numbers, which a header would shift."
    return None


def _shell_reads_itself(lines: list[str]) -> bool:
    lines = [_PART_OF_PATH.sub("", re.sub(r"'[^']*'", "", line)) for line in lines if "$" in line]
    variables = [match[1] for line in lines if (match := _ASSIGNMENT.search(line))]
    own_path = "|".join([_OWN_PATH, *(rf"\$\{{?{name}\b" for name in variables[:20])])
    # A line that starts with a quote ends a program of several lines, as for awk.
    reads = re.compile(rf"(?:{_SHELL_READER}|' +\")(?:{own_path})")
    return any(map(reads.search, lines))
