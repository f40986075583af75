"""Tokenizes text into index terms, the same way for skills and queries.

Text is split into *chunks* at spaces and punctuation, a chunk into *words*, and each word is
stemmed into a *term*. There are no regular expressions, because importing `re` would slow a search
by a third.
"""

from __future__ import annotations

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

MAX_WORD = 64

STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and any anyone anything are aren as at be
    because been before being below between both but by can cannot could couldn d did didn do does
    doesn doing don during each either else etc even ever every few for from further get gets
    getting give given got had has have having he her here hers him his how however i if in into is
    isn it its itself just let like ll m many may me might more most much must my myself need needs
    no nor not now of off on once only or other our ours out over own per please re really s same
    shall she should so some someone something such t than that the their theirs them then there
    these they this those through to too under until up upon us use used uses using ve very via want
    wants was wasn we were what when where whether which while who whom whose why will with within
    without won would yet you your yours yourself
    """.split()
)

STOP_MARK = "~"
"""Stop words are indexed with this prefix, and used only for a query that has no other words."""

_COMMON_MARKS = "，。：、（）—’“”→"  # split early, so that there are fewer distinct chunks
_PUNCTUATION_TO_SPACE = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"+#." else 32 for byte in range(256)
)
# Removes accents, and the strokes and ligatures that Unicode does not decompose.
_STRIP_ACCENTS = dict.fromkeys(range(0x300, 0x370), "") | {
    ord(letter): plain
    for letter, plain in zip("øØłŁđĐıæÆœŒ", [*"oOlLdDi", "ae", "AE", "oe", "OE"], strict=True)
}
_FIRST_UNSPACED_LETTER = "\u0e00"
_UNSPACED_SCRIPTS = (
    range(0x3005, 0xD7B0),  # kana, Han, Hangul
    range(0x0E00, 0x0F00),  # Thai, Lao
    range(0x1000, 0x10A0),  # Myanmar
    range(0x1780, 0x1800),  # Khmer
    range(0x20000, 0x323B0),  # rare Han
)
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)
_STEMMERS_BY_SCRIPT = (
    ("\u024f", "english"),
    ("\u036f", None),
    ("\u03ff", "greek"),
    ("\u04ff", "russian"),
    ("\u05ff", None),
    ("\u06ff", "arabic"),
)
"""The last letter of each range of Unicode, and the stemmer for words that start in it."""
_stemmers: dict[str, TextAnalyzer] = {}


def split_byte_chunks(text: str) -> list[bytes]:
    """Split at whitespace and ASCII punctuation, except that in `c++`, `c#` and `node.js`."""
    if not text.isascii():
        for mark in _COMMON_MARKS:
            text = text.replace(mark, " ")
    return (
        text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE).replace(b". ", b" ").split()
    )


def split_chunks(text: str) -> list[str]:
    return [chunk.decode() for chunk in split_byte_chunks(text)]


def is_unspaced_script(text: str) -> bool:
    """Return whether text starts in a script without spaces between words, such as Chinese."""
    first = text[:1]
    if first < _FIRST_UNSPACED_LETTER:
        return False
    return any(ord(first) in letters for letters in _UNSPACED_SCRIPTS)


def split_word_groups(chunk: str) -> list[list[str]]:
    """Split a chunk into groups of lower-case words: `GitHub` is `[["git", "hub"]]`."""
    if chunk.isascii() and chunk.isalnum():
        return [_split_camel_case(chunk)] if len(chunk) <= MAX_WORD else []
    found: list[list[str]] = []
    runs = [chunk] if chunk.isascii() else _split_by_script(chunk)
    for run in runs:
        if is_unspaced_script(run):
            found += [[pair] for pair in _sliding_windows(run, 2)]
        elif len(run) <= MAX_WORD:
            for piece in _spell_out_symbols(run).split():
                found.append(
                    [word for part in piece.split(".") if part for word in _split_camel_case(part)]
                )
    return [group for group in found if group]


def tokenize(text: str) -> list[str]:
    """Return every word of the text, in lower case and in order."""
    return [
        word for chunk in split_chunks(text) for group in split_word_groups(chunk) for word in group
    ]


def stem(word: str) -> str:
    """Stem a word. Its script determines the stemmer."""
    language = _detect_stemmer_language(word[0])
    if language is None:
        return word
    if language not in _stemmers:
        builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language))
        _stemmers[language] = builder.build()
    return _stemmers[language].analyze(word)[0] or word


def _detect_stemmer_language(letter: str) -> str | None:
    for last_letter, language in _STEMMERS_BY_SCRIPT:
        if letter <= last_letter:
            return language
    return None


def extract_searchable_words(chunk: str) -> list[str]:
    """Return the words that find a chunk: for `GitHub`, `git`, `hub` and `github`."""
    if chunk.isascii() and chunk.isalnum() and chunk[1:].islower():  # the common case
        word = chunk.lower()
        return [] if word in STOP_WORDS or len(word) > MAX_WORD else [word]
    groups = split_word_groups(chunk)
    found = [word for group in groups for word in group]
    if len(found) > len(groups):
        found += ["".join(group) for group in groups if len(group) > 1]
    return [word for word in found if word not in STOP_WORDS]


def ngrams(term: str) -> list[str]:
    """Return a term's character n-grams, by which `crypto` matches `cryptocurrency`."""
    if is_unspaced_script(term):
        return list(term)
    return _sliding_windows(f"^{term}$", 4)


def _sliding_windows(word: str, size: int) -> list[str]:
    """Return each substring of this size, or the whole word if it is shorter."""
    return [word[start : start + size] for start in range(max(1, len(word) - size + 1))]


def make_joined_key(name_words: list[str]) -> str:
    """Return a name key that ignores separators."""
    return "joined:" + "".join(name_words)


def make_stems_key(name_words: list[str]) -> str:
    """Return a name key that ignores word order and inflection."""
    return "stems:" + " ".join(sorted(map(stem, name_words)))


def make_prefixes_key(name_words: list[str]) -> str:
    """Return a name key made of each word's first two letters, for truncated names."""
    return "starts:" + " ".join(sorted(word[:2] for word in name_words))


def make_trigger_key(request: str) -> str:
    """Return a key that ignores case and punctuation."""
    return "trigger:" + (" ".join(tokenize(request)) or request)


def _split_camel_case(part: str) -> list[str]:
    """`PDFReader` has two words, but `PDFs` and `iOS` have one."""
    if part[1:].islower() or part.isupper() or part.isdigit():
        return [part.casefold()]
    parts = []
    start = 0
    for position in range(2, len(part)):
        following = part[position + 1 : position + 3]
        follows_lower_case = part[position - 1].islower()
        starts_a_word = len(following) == 2 and following.isalpha() and following.islower()
        if part[position].isupper() and (follows_lower_case or starts_a_word):
            parts.append(part[start:position].casefold())
            start = position
    return [*parts, part[start:].casefold()]


def _spell_out_symbols(run: str) -> str:
    """Rewrite `c++`, `c#` and `.net` as `cpp`, `csharp` and `dotnet`. Drop other `+` and `#`."""
    if run.isalnum():
        return run
    lower = run.lower()
    if lower[0].isalpha() and lower[1:3] == "++":
        run = f"{lower[0]}pp {run[3:]}"
    elif lower[0].isalpha() and lower[1:2] == "#":
        run = f"{lower[0]}sharp {run[2:]}"
    start = run.lower().find(".net")
    rest = run[start + len(".net") :]
    if start >= 0 and not rest[:1].isalpha():
        run = f"{run[:start]} dotnet {rest}"
    return run.replace("+", " ").replace("#", " ")


class _PunctuationTable(dict[int, str]):
    """A `str.translate` table that maps punctuation to spaces and wraps CJK letters in NULs."""

    def __missing__(self, code: int) -> str:
        from unicodedata import category

        letter = chr(code)
        is_mark = category(letter) in ("Mn", "Mc") and code not in _VARIATION_SELECTORS
        if not (letter.isalnum() or letter in "+#." or is_mark):
            letter = " "
        self[code] = f"\0{letter}\0" if is_unspaced_script(letter) else letter
        return self[code]


_MARKS = _PunctuationTable()


def _split_by_script(chunk: str) -> list[str]:
    """Strip accents, then split at punctuation and where CJK text starts or ends."""
    from unicodedata import normalize

    if min(chunk) >= "\u4e00" and max(chunk) <= "\u9fff":  # Han alone needs none of this
        return [chunk]
    plain = normalize("NFC", normalize("NFKD", chunk).translate(_STRIP_ACCENTS))
    return plain.translate(_MARKS).replace("\0\0", "").replace("\0", " ").split()
