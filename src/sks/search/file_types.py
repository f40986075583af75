"""Recognizes the file types that skills are named after, such as `pdf`. "" means no type."""

from __future__ import annotations

from sks.search import text

_KNOWN = frozenset(
    """
    pdf docx xlsx pptx odt ods odp rtf epub csv tsv parquet ipynb svg png jpg gif webp heic psd
    mp3 mp4 wav srt dxf dwg stl pcap
    """.split()
)
_EXTENSION_ALIASES = {"doc": "docx", "xls": "xlsx", "xlsm": "xlsx", "ppt": "pptx", "jpeg": "jpg"}
_WORD_ALIASES = {"excel": "xlsx", "powerpoint": "pptx", "ppt": "pptx", "jpeg": "jpg"}
_GENERIC_WORDS = frozenset(
    """
    skill skills tool tools toolkit util utils helper official file files document documents
    processing processor handling expert anthropic
    """.split()
)


def from_word(word: str) -> str:
    """Map a lower-case word to a type: `excel` gives `xlsx`, and `pdfs` gives `pdf`."""
    spellings = (_WORD_ALIASES.get(word, word), word.removesuffix("s"))
    return next((spelling for spelling in spellings if spelling in _KNOWN), "")


def from_path(path: str) -> str:
    """Return the extension of a path, a URL or a bare `.pdf`."""
    name = path.partition("?")[0].partition("#")[0]
    _, dot, extension = name.lower().rpartition(".")
    is_just_a_host = "://" in name and "/" not in name.partition("://")[2]
    if not dot or not extension.isalnum() or is_just_a_host:
        return ""
    return _EXTENSION_ALIASES.get(extension, extension)


def from_skill_name(name_words: list[str], description: str) -> str:
    """Return the type that a skill is named after. An unknown one must be in its description."""
    words = [word for word in name_words if word not in _GENERIC_WORDS]
    if len(words) != 1:
        return ""
    is_extension = f".{words[0]}" in text.split_chunks(description.lower())
    return from_word(words[0]) or (
        _EXTENSION_ALIASES.get(words[0], words[0]) if is_extension else ""
    )
