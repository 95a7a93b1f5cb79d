"""Guesses from a variable's or key's name whether its value is a secret."""

import re
from functools import lru_cache

_END = r"(?-i:(?![a-z]))"  # of a word, in snake_case, kebab-case or camelCase
# Words that mean a secret.
_CLEAR = (
    r"pass(?:w(?:or)?d|phrase)?$|pwd$|secret|token|credential"
    rf"|(?:api|access|private|ssh).?key|passw(?:or)?d{_END}"
    rf"|(?:app|client|deploy|encryption|licen[cs]e|master|signing).?key{_END}"
    r"|(?:auth|authori[sz]ation|cookie|creds?|dsn|webhook(?:.?ur[il])?)$|(?<![a-z])(?:pat|pw)$"
)
# Words that often mean something else, as in `cache-key`, `auth-mode` and nox's `session`.
_AMBIGUOUS = (
    r"pass|pwd|cred|auth(?!or(?!i[sz]))|key|cookie|session|private|webhook|dsn"
    r"|(?<![a-z])(?:pat|pw)(?![a-z])"
)
# A run of letters and digits that a person would write: `linux`, `Release`, `py311`, `64bit`.
_WORD = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})?[0-9]{0,8}|[0-9]{1,4}[a-z]{1,4}"
_SHORTEST_GENERATED = 8


@lru_cache(maxsize=256)
def sounds_secret(name: str) -> bool:
    """Whether a name, such as `DB_PASSWORD` or `STRIPE_KEY`, may be that of a secret."""
    return _has_word(_CLEAR, name) or _has_word(_AMBIGUOUS, name)


def is_secret(name: str, value: str) -> bool:
    """Whether to treat a value as a secret. Stricter than `sounds_secret`, to hide less by mistake.

    A name such as `password` is enough. With one such as `key`, the value must look generated.
    """
    return sounds_secret(name) and (_has_word(_CLEAR, name) or _looks_generated(value))


def _has_word(words: str, name: str) -> bool:
    return re.search(words, name, re.IGNORECASE | re.ASCII) is not None


def _looks_generated(value: str) -> bool:
    words = re.findall("[A-Za-z0-9]+", value)
    return len(value) >= _SHORTEST_GENERATED and not all(re.fullmatch(_WORD, w) for w in words)
