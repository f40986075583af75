"""The types of file that skills are named after, such as `pdf`. No type is the empty string."""

from __future__ import annotations

from sks.search import text

_KNOWN = frozenset(
    """
    pdf docx xlsx pptx odt ods odp rtf epub csv tsv parquet ipynb svg png jpg gif webp heic psd
    mp3 mp4 wav srt dxf dwg stl pcap
    """.split()
)
_OTHER_EXTENSIONS = {"doc": "docx", "xls": "xlsx", "xlsm": "xlsx", "ppt": "pptx", "jpeg": "jpg"}
_OTHER_WORDS = {"excel": "xlsx", "powerpoint": "pptx", "ppt": "pptx", "jpeg": "jpg"}
_GENERIC_WORDS = frozenset(
    """
    skill skills tool tools toolkit util utils helper official file files document documents
    processing processor handling expert anthropic
    """.split()
)


def of_word(word: str) -> str:
    """Return the type that a word in lower case stands for, as `excel` and `pdfs` do."""
    spellings = (_OTHER_WORDS.get(word, word), word.removesuffix("s"))
    return next((spelling for spelling in spellings if spelling in _KNOWN), "")


def of_file(path: str) -> str:
    """Return the type that a path, a link or a bare `.pdf` ends in."""
    name = path.partition("?")[0].partition("#")[0]
    _, dot, extension = name.lower().rpartition(".")
    is_just_a_host = "://" in name and "/" not in name.partition("://")[2]
    if not dot or not extension.isalnum() or is_just_a_host:
        return ""
    return _OTHER_EXTENSIONS.get(extension, extension)


def of_skill(name_words: list[str], description: str) -> str:
    """Return the type that a skill is named after. Its description can vouch for a rare one."""
    words = [word for word in name_words if word not in _GENERIC_WORDS]
    if len(words) != 1:
        return ""
    is_extension = f".{words[0]}" in text.chunks(description.lower())
    return of_word(words[0]) or (_OTHER_EXTENSIONS.get(words[0], words[0]) if is_extension else "")
