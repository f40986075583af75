"""Reads what a person asks for out of a prompt, for `suggest` and the hook alike.

What an editor or another hook put around it, what was pasted into it, and what it forbids say
nothing of the skill that it needs. This is on the lean path, so it has no regular expressions.
"""

from __future__ import annotations

from sks.search import file_types, text

_END_CHARACTERS = 1000
_MOST_WRAPPERS = 100
_LONGEST_TAG = 200
_LONGEST_COMMAND = 200
_TAGS_AROUND_THE_REQUEST = ("user_query", "user_request", "user_message")
_HEADING_OF_THE_REQUEST = "\n## My request for Codex:"
_HEADING_OF_ATTACHMENTS = "\n--- Content from referenced files ---"

_STARTS_OF_TRACEBACKS = ("Traceback (most recent", "During handling of", "goroutine ", "Caused by:")
_STARTS_OF_FRAMES = ("at ", 'File "', "from ", "#")
_PUNCTUATION = "\"'`()[]{}<>,.;:!?*“”‘’"
_MARKUP = ("</", "<", ">", "](")
_ENDS_OF_PRODUCTS = ("js", "io", "ai", "net")  # as in Next.js, which is no file
_LENGTHS_OF_TELLING_TYPES = range(3, 8)

WIDE_MARKS = "，。；！？、：（）"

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
        self.typed = _ends_of(_without_wrappers(whole))
        """What the person typed or pasted. Of a long text, the start and the end."""
        lines = _without_pasted_code(self.typed).split("\n")
        self.wanted = "\n".join(map(_without_negated_words, lines))
        """That, less code, tracebacks and the words after a negation."""
        self.request = "\n".join(map(_without_paths, self.wanted.split("\n"))).strip()
        """That, less paths and links."""

    def passages(self) -> list[str]:
        """Return the whole request, and its first and last lines by themselves.

        A person's own words stand before or after what they paste, and would drown in it.
        """
        first, last = self.request.partition("\n")[0], self.request.rpartition("\n")[2]
        return list(dict.fromkeys([self.request, first, last]))

    def file_types(self) -> set[str]:
        """Return the types of the files that it names, and those that it speaks of."""
        extensions = {file_types.of_file(piece) for piece in pieces(self.wanted)}
        prose = [piece for piece in pieces(self.request) if "." not in piece]  # unlike pdf.js
        spoken = " ".join(prose).lower().replace("excel at ", "")  # there it is a verb
        words = {file_types.of_word(word) for word in text.words(spoken)}
        return (extensions | words) - {""}


def is_slash_command(prompt: str) -> bool:
    """Tell `/review 12` from a prompt that starts with a path, such as `/tmp/report.pdf`."""
    typed = _without_wrappers(prompt)
    return typed.startswith("/") and typed[:_LONGEST_COMMAND].split()[0].count("/") == 1


def _without_wrappers(prompt: str) -> str:
    """Return the prompt less what programs add, which is mostly elements such as `<ide_selection>`.

    Their names have a hyphen or an underscore, and they start a line or follow one another.
    """
    prompt = prompt.rpartition(_HEADING_OF_THE_REQUEST)[2].partition(_HEADING_OF_ATTACHMENTS)[0]
    kept: list[str] = []
    position = 0
    for _ in range(_MOST_WRAPPERS):
        while prompt[position : position + 1].isspace() and not kept:
            position += 1
        start = position if prompt.startswith("<", position) else prompt.find("\n<", position) + 1
        if not prompt.startswith("<", start) or start < position:
            break
        kept.append(prompt[position:start])
        inner, position = _element_at(prompt, start)
        kept.append(inner)
    return "".join([*kept, prompt[position:]]).strip()


def pieces(line: str) -> list[str]:
    """Cut text at white space and around unspaced scripts, and take the punctuation off."""
    return [piece.strip(_PUNCTUATION) for piece in _spaced(line).split()]


def _element_at(prompt: str, start: int) -> tuple[str, int]:
    """Return what stays of the element that may start here, and where the rest goes on."""
    tag = prompt[start + 1 : start + _LONGEST_TAG].partition(">")[0]
    name = tag.split()[0] if tag[:1].isalpha() else ""
    end = prompt.find(f"</{name}>", start) if "_" in name or "-" in name else -1
    if end < 0:
        return "<", start + 1
    inner = prompt[start + len(f"<{tag}>") : end] if name in _TAGS_AROUND_THE_REQUEST else ""
    return inner, end + len(f"</{name}>")


def _ends_of(prompt: str) -> str:
    if len(prompt) <= 2 * _END_CHARACTERS:
        return prompt
    start, end = prompt[:_END_CHARACTERS], prompt[-_END_CHARACTERS:]
    is_start_fenced = start.count("```") % 2 == 1
    is_end_fenced = prompt.count("```", 0, -_END_CHARACTERS) % 2 == 1
    cut = "\n```\n" if is_start_fenced != is_end_fenced else "\n"
    return start + cut + end


def _without_pasted_code(prompt: str) -> str:
    """Return the lines that are neither in a fence nor part of a traceback."""
    outside_fences = "\n".join(prompt.split("```")[::2])
    kept: list[str] = []
    previous_frame = ""
    for line in outside_fences.splitlines():
        stripped = line.strip()
        if stripped.startswith(_STARTS_OF_TRACEBACKS):
            continue
        if _is_frame(line):
            if kept and not previous_frame and _is_exception(kept[-1]):
                kept.pop()
            previous_frame = line
        elif not (previous_frame and (line[:1].isspace() or _is_exception(line))):
            kept.append(line)
            previous_frame = ""
    return "\n".join(kept)


def _is_frame(line: str) -> bool:
    """Tell whether the line names a place in code, as those of a traceback do."""
    if not line.lstrip().startswith(_STARTS_OF_FRAMES):
        return False
    has_line_number = any(part[:1].isdigit() for part in line.split(":")[1:]) or ", line " in line
    return has_line_number and "." in line


def _is_exception(line: str) -> bool:
    name = line.partition(":")[0].strip()
    return " " not in name and ("." in name or name.endswith(("Error", "Exception")))


def _without_paths(line: str) -> str:
    """Return the line with only the file type of each path, file name or link."""
    kept = []
    for piece in _spaced(line).split():
        bare = piece.strip(_PUNCTUATION)
        if not _is_path(bare):
            kept.append(piece)
        elif len(file_type := file_types.of_file(bare)) in _LENGTHS_OF_TELLING_TYPES:
            kept.append(file_type)
    return " ".join(kept)


def _is_path(piece: str) -> bool:
    """Tell whether it is a path, a link, a file's name or a dotted name from code."""
    parts = piece.replace("\\", "/").split("/")
    if len(parts) > 1:
        is_abbreviation = len(parts) == 2 and piece.isupper()  # such as CI/CD
        return not is_abbreviation
    name, _, last = piece.partition(":")[0].rpartition(".")
    is_product = name.isalnum() and last.lower() in _ENDS_OF_PRODUCTS
    return bool(name) and not last.isdigit() and not is_product


def _spaced(line: str) -> str:
    """Return the line with spaces for its markup, and around unspaced scripts such as Chinese."""
    for sign in _MARKUP:
        line = line.replace(sign, " ")
    if line.isascii():
        return line
    letters = []
    was_unspaced = False
    for letter in line:
        is_unspaced = text.unspaced(letter) or letter in WIDE_MARKS
        letters.append(f" {letter}" if is_unspaced != was_unspaced else letter)
        was_unspaced = is_unspaced
    return "".join(letters)


def _without_negated_words(line: str) -> str:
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
            kept.append(word if word.isascii() else _without_negated_characters(word))
        previous = plain
    return " ".join(kept)


def _without_negated_characters(word: str) -> str:
    """Drop the characters after a Chinese negation: of 改错字不要部署, 改错字 is left."""
    word = word.replace("要不要", "要")  # that asks a question
    for negation in _CHINESE_NEGATIONS:
        word = word.replace(negation, "\0")
    kept, *after_negations = word.split("\0")
    for part in after_negations:
        marks = [place for place, letter in enumerate(part) if letter in WIDE_MARKS]
        negation_end = min([_NEGATED_CHARACTERS, *marks])
        kept += part[negation_end:]
    return kept
