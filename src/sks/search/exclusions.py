"""Removes "do not use for ..." clauses from a description, so that they don't match queries."""

import re

_EXCLUSION = re.compile(
    r"""
    (?: \b(?:not|never) \s+ (?:(?:intended|suitable|meant|designed|(?:to\s+)?be\s+used)\s+)? for\b
      | \b(?:do\s+not|don['’]t|never|should\s+not) \s+ (?:use|trigger|invoke|activate|load)\b
      | \bdoes(?:\s+not|n['’]t) \s+ (?:handle|cover|support|apply)\b
      | \bavoid \s+ (?:for|when)\b | (?<=\() not\b
      | \bskip \s+ (?:only\s+)? (?:when|if|for)\b
      | 不适用 | 不适合 | 不要?用于
    )
    (?: [^.;)。；）] | \.(?!\s) )*    # the rest of its sentence, or of its parentheses
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TRIGGER_WORDS = ("not", "n't", "n’t", "never", "skip", "avoid", "不")


def strip_exclusions(description: str) -> str:
    lower = description.lower()
    may_have_one = any(sign in lower for sign in _TRIGGER_WORDS)  # much faster than the regex
    return _EXCLUSION.sub("", description) if may_have_one else description
