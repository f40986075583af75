"""Turns text into index terms, the same way for skills and for queries.

Text is cut into *chunks* at spaces and punctuation, a chunk into *words*, and a word is stemmed
into a *term*. No regular expressions: importing `re` would add a third to the time of a search.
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
"""Stop words score nothing, but headers keep them under this mark for queries of nothing else."""

_COMMON_MARKS = "，。：、（）—’“”→"  # cut early, so that fewer chunks are distinct
_SPACE_OUT = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte in b"+#." else 32 for byte in range(256)
)
# Accents go, and so do the strokes and ligatures that Unicode does not decompose.
_PLAIN = dict.fromkeys(range(0x300, 0x370), "") | {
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


def raw_chunks(text: str) -> list[bytes]:
    """Cut at white space and at ASCII punctuation, but for that of `c++`, `c#` and `node.js`."""
    if not text.isascii():
        for mark in _COMMON_MARKS:
            text = text.replace(mark, " ")
    return text.encode(errors="replace").translate(_SPACE_OUT).replace(b". ", b" ").split()


def chunks(text: str) -> list[str]:
    return [chunk.decode() for chunk in raw_chunks(text)]


def unspaced(text: str) -> bool:
    """Tell whether text starts in a script that does not part its words with spaces."""
    first = text[:1]
    if first < _FIRST_UNSPACED_LETTER:
        return False
    return any(ord(first) in letters for letters in _UNSPACED_SCRIPTS)


def compounds(chunk: str) -> list[list[str]]:
    """Return the chunk's lower-case words, grouped as written: `GitHub` is `[["git", "hub"]]`."""
    if chunk.isascii() and chunk.isalnum():
        return [_humps(chunk)] if len(chunk) <= MAX_WORD else []
    found: list[list[str]] = []
    runs = [chunk] if chunk.isascii() else _runs(chunk)
    for run in runs:
        if unspaced(run):
            found += [[pair] for pair in _windows(run, 2)]
        elif len(run) <= MAX_WORD:
            for piece in _spell_symbols(run).split():
                found.append([word for part in piece.split(".") if part for word in _humps(part)])
    return [group for group in found if group]


def words(text: str) -> list[str]:
    """Return every word of the text, in order."""
    return [word for chunk in chunks(text) for group in compounds(chunk) for word in group]


def stem(word: str) -> str:
    """Return the term for a word. Its script chooses the stemmer."""
    language = _stemmer_language(word[0])
    if language is None:
        return word
    if language not in _stemmers:
        builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language))
        _stemmers[language] = builder.build()
    return _stemmers[language].analyze(word)[0] or word


def _stemmer_language(letter: str) -> str | None:
    for last_letter, language in _STEMMERS_BY_SCRIPT:
        if letter <= last_letter:
            return language
    return None


def chunk_words(chunk: str) -> list[str]:
    """Return the words that a chunk is found by: `GitHub` by `git`, `hub` and `github`."""
    if chunk.isascii() and chunk.isalnum() and chunk[1:].islower():  # most are this plain
        word = chunk.lower()
        return [] if word in STOP_WORDS or len(word) > MAX_WORD else [word]
    groups = compounds(chunk)
    found = [word for group in groups for word in group]
    if len(found) > len(groups):
        found += ["".join(group) for group in groups if len(group) > 1]
    return [word for word in found if word not in STOP_WORDS]


def grams(term: str) -> list[str]:
    """Return overlapping pieces of a term, by which `crypto` resembles `cryptocurrency`."""
    if unspaced(term):
        return list(term)
    return _windows(f"^{term}$", 4)


def _windows(word: str, size: int) -> list[str]:
    """Return each run of so many letters, or the whole word if it is shorter."""
    return [word[start : start + size] for start in range(max(1, len(word) - size + 1))]


def joined_key(name_words: list[str]) -> str:
    """Return a key that a name has whatever its separators."""
    return "joined:" + "".join(name_words)


def stems_key(name_words: list[str]) -> str:
    """Return a key that a name has in any order and inflection."""
    return "stems:" + " ".join(sorted(map(stem, name_words)))


def starts_key(name_words: list[str]) -> str:
    """Return a key that a name has however short its words are cut."""
    return "starts:" + " ".join(sorted(word[:2] for word in name_words))


def trigger_key(request: str) -> str:
    """Return a key that a request has whatever its letter case and punctuation."""
    return "trigger:" + (" ".join(words(request)) or request)


def _humps(part: str) -> list[str]:
    """Split camelCase. `PDFReader` has two words; `PDFs` and `iOS` have one."""
    if part[1:].islower() or part.isupper() or part.isdigit():
        return [part.casefold()]
    humps = []
    start = 0
    for position in range(2, len(part)):
        following = part[position + 1 : position + 3]
        follows_lower_case = part[position - 1].islower()
        starts_a_word = len(following) == 2 and following.isalpha() and following.islower()
        if part[position].isupper() and (follows_lower_case or starts_a_word):
            humps.append(part[start:position].casefold())
            start = position
    return [*humps, part[start:].casefold()]


def _spell_symbols(run: str) -> str:
    """Write `c++`, `c#` and `.net` as names spell them, and drop every other `+` and `#`."""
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


class _Marks(dict[int, str]):
    """A table for `translate`: a space for punctuation, and unspaced letters set off by NULs."""

    def __missing__(self, code: int) -> str:
        from unicodedata import category

        letter = chr(code)
        is_mark = category(letter) in ("Mn", "Mc") and code not in _VARIATION_SELECTORS
        if not (letter.isalnum() or letter in "+#." or is_mark):
            letter = " "
        self[code] = f"\0{letter}\0" if unspaced(letter) else letter
        return self[code]


_MARKS = _Marks()


def _runs(chunk: str) -> list[str]:
    """Fold accents, then cut at other punctuation and where an unspaced script starts or ends."""
    from unicodedata import normalize

    if min(chunk) >= "\u4e00" and max(chunk) <= "\u9fff":  # Han alone needs none of this
        return [chunk]
    plain = normalize("NFC", normalize("NFKD", chunk).translate(_PLAIN))
    return plain.translate(_MARKS).replace("\0\0", "").replace("\0", " ").split()
