"""Detects multi-line strings in a script, where a header is only data.

A string that stands alone, such as a docstring, counts as a comment and may hold a header.
"""

import re

_MAX_LINE = 200
_MAY_OPEN = re.compile(r"""["'`]|<<|\[\[""")
_CODE = re.compile(r"\s*(?!__doc__|(?i:rem|dnl)\s)[$@]?\w")
_HERE_DOCUMENT = re.compile(r"""<<<?[-~]?(?:\s?["']?([A-Z_]+)\b|["']?([a-z_]+)["']?\s*(?:$|>))""")
_BEFORE_VALUE = r"(?:[=(,\[+]|=>|: |\breturn\b|\becho\b|\bprintf\b)\s*"
_LONG_QUOTE = re.compile(_BEFORE_VALUE + r"""[\w.$]{0,20}("{3}|'{3}|`)""")
_SHORT_QUOTE = re.compile(_BEFORE_VALUE + r"""(?:r#*|[@$R])?(["']|\[\[)\(?(?:---)?\\?\s*$""")
_STARTS_WITH_QUOTE = re.compile(r"""\s*[\w.]{0,20}["'`]""")


def find_unclosed_string_delimiter(line: str, previous: str) -> str:
    """Return the closing delimiter of a string that this line leaves open, or ""."""
    line = line[:_MAX_LINE]
    if not _MAY_OPEN.search(line):
        return ""
    if previous.rstrip().endswith(("=", "(", "[", ",")) and _STARTS_WITH_QUOTE.match(line):
        is_comment = not _CODE.match(previous) and not _STARTS_WITH_QUOTE.match(previous)
        line = line if is_comment else f"value = {line}"
    if not _CODE.match(line):
        return ""
    code = re.split(r"\s(?:#|//)\s", line, maxsplit=1)[0]
    if here_document := _HERE_DOCUMENT.search(code):
        return here_document[1] or here_document[2]
    opening = _LONG_QUOTE.search(code) or _SHORT_QUOTE.search(code)
    if opening is None or _strip_escapes(line).count(opening[1]) % 2 == 0:
        return ""
    return "]]" if opening[1] == "[[" else opening[1]


def closes_string(line: str, string_end: str) -> bool:
    """Return whether the line closes the open string, without opening another like it."""
    if string_end[0] in "\"'`":
        return _strip_escapes(line).count(string_end) % 2 == 1
    return string_end in line


def _strip_escapes(line: str) -> str:
    return re.sub(r"\\.", "", line)
