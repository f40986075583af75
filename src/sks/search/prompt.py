"""Extracts the actual request from a prompt, for `suggest` and the hook.

Wrappers added by editors, pasted code and negated words are dropped. The fast path imports this, so
it uses no regular expressions.
"""

from __future__ import annotations

from sks.search import file_types, text

_END_CHARACTERS = 1000
_MAX_WRAPPERS = 100
_MAX_TAG_LENGTH = 200
_MAX_COMMAND_LENGTH = 200
_REQUEST_TAGS = ("user_query", "user_request", "user_message")
_REQUEST_HEADING = "\n## My request for Codex:"
_ATTACHMENTS_HEADING = "\n--- Content from referenced files ---"

_TRACEBACK_PREFIXES = ("Traceback (most recent", "During handling of", "goroutine ", "Caused by:")
_FRAME_PREFIXES = ("at ", 'File "', "from ", "#")
_PUNCTUATION = "\"'`()[]{}<>,.;:!?*“”‘’"
_MARKUP = ("</", "<", ">", "](")
_PRODUCT_SUFFIXES = ("js", "io", "ai", "net")  # as in Next.js, which is not a file
_USEFUL_EXTENSION_LENGTHS = range(3, 8)

FULL_WIDTH_PUNCTUATION = "，。；！？、：（）"

_NEGATIONS = {
    *("do not", "dont", "never", "no", "without", "ignore", "instead of", "rather than"),
    *("nicht", "kein", "keine", "ohne", "sin", "sans", "sem", "senza", "não", "не", "без"),
}
_CHINESE_NEGATIONS = ("不要", "不用", "不需要", "无需", "请勿")
_NEGATED_WORDS = 3
_NEGATED_CHARACTERS = 6
_CLAUSE_ENDS = (".", "!", "?", ";", ",")


class Prompt:
    def __init__(self, whole: str) -> None:
        self.typed = _keep_start_and_end(_strip_wrappers(whole))
        """What the user typed or pasted. A long text is cut to its start and end."""
        lines = _strip_code_and_tracebacks(self.typed).split("\n")
        self.prose = "\n".join(map(_drop_negated_words, lines))
        """`typed` without code, tracebacks and negated words."""
        self.request = "\n".join(map(_replace_paths, self.prose.split("\n"))).strip()
        """`prose` without paths and URLs."""

    def passages(self) -> list[str]:
        """Return the whole request, and also its first and last lines.

        The user's own words come before or after what they paste, which would drown them out.
        """
        first, last = self.request.partition("\n")[0], self.request.rpartition("\n")[2]
        return list(dict.fromkeys([self.request, first, last]))

    def file_types(self) -> set[str]:
        """Return the file types that it mentions, by file name or by word."""
        extensions = {file_types.from_path(piece) for piece in split_words(self.prose)}
        prose = [piece for piece in split_words(self.request) if "." not in piece]  # unlike pdf.js
        spoken = " ".join(prose).lower().replace("excel at ", "")  # there it is a verb
        words = {file_types.from_word(word) for word in text.tokenize(spoken)}
        return (extensions | words) - {""}


def is_slash_command(prompt: str) -> bool:
    """Distinguish `/review 12` from a prompt that starts with a path, such as `/tmp/a.pdf`."""
    typed = _strip_wrappers(prompt)
    return typed.startswith("/") and typed[:_MAX_COMMAND_LENGTH].split()[0].count("/") == 1


def _strip_wrappers(prompt: str) -> str:
    """Remove what programs add to a prompt, mostly elements such as `<ide_selection>`.

    Their names contain `-` or `_`, and they start a line or follow each other.
    """
    prompt = prompt.rpartition(_REQUEST_HEADING)[2].partition(_ATTACHMENTS_HEADING)[0]
    kept: list[str] = []
    position = 0
    for _ in range(_MAX_WRAPPERS):
        while prompt[position : position + 1].isspace() and not kept:
            position += 1
        start = position if prompt.startswith("<", position) else prompt.find("\n<", position) + 1
        if not prompt.startswith("<", start) or start < position:
            break
        kept.append(prompt[position:start])
        inner, position = _skip_element(prompt, start)
        kept.append(inner)
    return "".join([*kept, prompt[position:]]).strip()


def split_words(line: str) -> list[str]:
    """Split at whitespace and around CJK text, and strip punctuation."""
    return [piece.strip(_PUNCTUATION) for piece in _add_word_breaks(line).split()]


def _skip_element(prompt: str, start: int) -> tuple[str, int]:
    """Return the text to keep from the element at `start`, and the offset after it."""
    tag = prompt[start + 1 : start + _MAX_TAG_LENGTH].partition(">")[0]
    name = tag.split()[0] if tag[:1].isalpha() else ""
    end = prompt.find(f"</{name}>", start) if "_" in name or "-" in name else -1
    if end < 0:
        return "<", start + 1
    inner = prompt[start + len(f"<{tag}>") : end] if name in _REQUEST_TAGS else ""
    return inner, end + len(f"</{name}>")


def _keep_start_and_end(prompt: str) -> str:
    if len(prompt) <= 2 * _END_CHARACTERS:
        return prompt
    start, end = prompt[:_END_CHARACTERS], prompt[-_END_CHARACTERS:]
    is_start_fenced = start.count("```") % 2 == 1
    is_end_fenced = prompt.count("```", 0, -_END_CHARACTERS) % 2 == 1
    cut = "\n```\n" if is_start_fenced != is_end_fenced else "\n"
    return start + cut + end


def _strip_code_and_tracebacks(prompt: str) -> str:
    outside_fences = "\n".join(prompt.split("```")[::2])
    kept: list[str] = []
    previous_frame = ""
    for line in outside_fences.splitlines():
        stripped = line.strip()
        if stripped.startswith(_TRACEBACK_PREFIXES):
            continue
        if _is_stack_frame(line):
            if kept and not previous_frame and _is_exception(kept[-1]):
                kept.pop()
            previous_frame = line
        elif not (previous_frame and (line[:1].isspace() or _is_exception(line))):
            kept.append(line)
            previous_frame = ""
    return "\n".join(kept)


def _is_stack_frame(line: str) -> bool:
    if not line.lstrip().startswith(_FRAME_PREFIXES):
        return False
    has_line_number = any(part[:1].isdigit() for part in line.split(":")[1:]) or ", line " in line
    return has_line_number and "." in line


def _is_exception(line: str) -> bool:
    name = line.partition(":")[0].strip()
    return " " not in name and ("." in name or name.endswith(("Error", "Exception")))


def _replace_paths(line: str) -> str:
    """Replace each path, file name or URL with its extension."""
    kept = []
    for piece in _add_word_breaks(line).split():
        bare = piece.strip(_PUNCTUATION)
        if not _is_path(bare):
            kept.append(piece)
        elif len(file_type := file_types.from_path(bare)) in _USEFUL_EXTENSION_LENGTHS:
            kept.append(file_type)
    return " ".join(kept)


def _is_path(piece: str) -> bool:
    """Return whether it is a path, a URL, a file name or a dotted name from code."""
    parts = piece.replace("\\", "/").split("/")
    if len(parts) > 1:
        is_abbreviation = len(parts) == 2 and piece.isupper()  # such as CI/CD
        return not is_abbreviation
    name, _, last = piece.partition(":")[0].rpartition(".")
    is_product = name.isalnum() and last.lower() in _PRODUCT_SUFFIXES
    return bool(name) and not last.isdigit() and not is_product


def _add_word_breaks(line: str) -> str:
    """Replace markup with spaces, and put spaces around CJK text."""
    for sign in _MARKUP:
        line = line.replace(sign, " ")
    if line.isascii():
        return line
    letters = []
    was_unspaced = False
    for letter in line:
        is_unspaced = text.is_unspaced_script(letter) or letter in FULL_WIDTH_PUNCTUATION
        letters.append(f" {letter}" if is_unspaced != was_unspaced else letter)
        was_unspaced = is_unspaced
    return "".join(letters)


def _drop_negated_words(line: str) -> str:
    """Drop the three words after each negation, up to a comma or the end of the sentence.

    "Do not deploy it. Use xlsx" loses "deploy it", and "rows without a date, using xlsx" keeps
    "xlsx". In Chinese, a negation cancels the next six characters.
    """
    kept: list[str] = []
    previous, words_to_drop = "", 0
    for word in line.split():
        plain = word.lower().replace("’", "").replace("'", "").lstrip(_PUNCTUATION)
        if plain in _NEGATIONS or f"{previous} {plain}" in _NEGATIONS:
            words_to_drop = _NEGATED_WORDS
        elif words_to_drop:
            words_to_drop = 0 if word.endswith(_CLAUSE_ENDS) else words_to_drop - 1
        else:
            kept.append(word if word.isascii() else _drop_negated_characters(word))
        previous = plain
    return " ".join(kept)


def _drop_negated_characters(word: str) -> str:
    """Drop the characters after a Chinese negation: 改错字不要部署 becomes 改错字."""
    word = word.replace("要不要", "要")  # that asks a question
    for negation in _CHINESE_NEGATIONS:
        word = word.replace(negation, "\0")
    kept, *after_negations = word.split("\0")
    for part in after_negations:
        marks = [
            position for position, letter in enumerate(part) if letter in FULL_WIDTH_PUNCTUATION
        ]
        negation_end = min([_NEGATED_CHARACTERS, *marks])
        kept += part[negation_end:]
    return kept
