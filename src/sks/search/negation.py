"""Cuts out what a prompt forbids.

Only an instruction counts: "do not deploy" is cut, and "it does not deploy" stays.
"""

from __future__ import annotations

from itertools import pairwise

from sks.search import file_types

WIDE_MARKS = "，。；！？、：（）"

_SENTENCE_ENDS = (". ", "! ", "? ", "; ", "。", "；", "！", "？")
_CLAUSE_STARTS = (", ", "，", "(", "（", ": ", " - ", "—", " but ", " and ")
_CUT = "\0"


def _phrases(text: str) -> tuple[str, ...]:
    """Return the phrases that commas part, as `_spelled` spells a clause's start."""
    return tuple(f"{phrase.strip()} " for phrase in text.split(","))


_FILLERS = frozenset(
    "and but so just please pls also ok okay then yet bitte aber pero mais mas y et e".split()
)
_PROHIBITIONS = _phrases(
    """do not, dont, never, ignore, nothing about, i dont want, i do not want,
    i dont need, i do not need, we dont want, we dont need, we do not need, you dont need,
    you dont have to, you must not, you should not, you shouldnt, lets not, nicht, kein, keine,
    keinen, nunca, ne, pas de, não, nao, non, не, нельзя"""
)
_WEAK_PROHIBITIONS = _phrases("no, not, avoid, skip")
"""These may also start what is to be done to a file, as in "skip the first page of a.pdf"."""
_VERDICTS = _phrases(
    """not needed, isnt needed, arent needed, not necessary, not allowed, not wanted, not be used"""
)
_NO_PROHIBITIONS = _phrases(
    """dont forget, do not forget, dont know, dont understand, not sure, no idea, no clue,
    no olvides, no se, no sé, no puedo, no funciona, ne sais, não sei, не забудь, не знаю,
    не работает"""
)
_EXCLUDING_WORDS = _phrases(
    """without, instead of, rather than, no need, except, do not use, don't use, dont use,
    can't use, cannot use, never use, not to use, stop using, ohne, sin, sans, sem, senza, без"""
)
_EXCLUDING_CHARACTERS = ("不要", "不用", "不需要", "无需", "请勿", "禁止", "先别", "不必")
_FORBIDDING_STARTS = ("别", "请别", "但别")
_FORBIDDING_ENDS = ("ないで", "ないでください", "不要です")


def without_prohibitions(prompt: str) -> str:
    """Return the prompt less the clauses that say what not to do."""
    plain = prompt.replace(_CUT, " ").replace("’", "'").replace("要不要", "要")  # that one asks
    sentences = _cut_after(plain, (*_SENTENCE_ENDS, "\n"))
    return "".join(map(_allowed_part, sentences))


def _allowed_part(sentence: str) -> str:
    clauses = _cut_before(sentence, _CLAUSE_STARTS)
    kept = []
    forbidden_up_to = -1
    for number, clause in enumerate(clauses):
        if _forbids(clause):
            forbidden_up_to = _end_of_list(clauses, number)
        if number > forbidden_up_to:
            kept.append(_before_exclusion(clause))
    allowed = "".join(kept)
    if allowed == sentence:
        return sentence
    return allowed + ("\n" if sentence.endswith("\n") else " ")


def _forbids(clause: str) -> bool:
    start = _spelled(clause)
    if start.startswith(_FORBIDDING_STARTS) or start.rstrip().endswith(_FORBIDDING_ENDS):
        return True
    if start.startswith(_NO_PROHIBITIONS):
        return False
    words = start.split()
    return (
        start.startswith(_PROHIBITIONS)
        or (start.startswith(_WEAK_PROHIBITIONS) and not _is_about_part_of_a_file(words))
        or _says_to_stop(words)
        or any(verdict in start for verdict in _VERDICTS)
    )


def _says_to_stop(words: list[str]) -> bool:
    """Tell "stop making slides" from "stop the server"."""
    return len(words) > 1 and words[0] in ("stop", "quit") and words[1].endswith("ing")


def _is_about_part_of_a_file(words: list[str]) -> bool:
    pairs = pairwise(words)
    return any(first in ("of", "in", "from") and file_types.of_file(then) for first, then in pairs)


def _end_of_list(clauses: list[str], first: int) -> int:
    """Return the last clause that a prohibition covers, as in "don't commit, push or deploy"."""
    is_just_a_no = len(_spelled(clauses[first]).split()) == 1
    for number in range(first + 1, len(clauses)):
        if is_just_a_no or not clauses[number].startswith(", "):
            break
        words = clauses[number].split()
        if "or" in words or "nor" in words:
            return number
    return first


def _before_exclusion(clause: str) -> str:
    spaced = f" {clause.lower()} "
    starts = [spaced.find(f" {word}") for word in _EXCLUDING_WORDS]
    starts += [clause.find(characters) for characters in _EXCLUDING_CHARACTERS]
    return clause[: min((start for start in starts if start >= 0), default=len(clause))]


def _spelled(clause: str) -> str:
    """Return the clause's words in lower case, each before a space, less any that only lead in."""
    bare = clause.lower().replace("'", "")
    words = [word.strip(f',.;:!?()*-—"{WIDE_MARKS}') for word in bare.split()]
    while words and (not words[0] or words[0] in _FILLERS):
        del words[0]
    return " ".join(words) + " "


def _cut_after(text: str, marks: tuple[str, ...]) -> list[str]:
    for mark in marks:
        text = text.replace(mark, mark + _CUT)
    return text.split(_CUT)


def _cut_before(text: str, marks: tuple[str, ...]) -> list[str]:
    for mark in marks:
        text = text.replace(mark, _CUT + mark)
    return text.split(_CUT)
