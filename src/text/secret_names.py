"""Tells from a name that the user chose whether its value may be a password."""

import re
from functools import lru_cache

_SECRET_NAME = (
    "(?i)pass|pwd|secret|token|cred|auth|key|cookie|session|private|webhook|dsn"
    "|(?<![a-z])(?:pat|pw)(?![a-z])"
)


@lru_cache(maxsize=256)
def sounds_secret(name: str) -> bool:
    """Whether a name, such as `DB_PASSWORD`, suggests a secret."""
    return re.search(_SECRET_NAME, name) is not None
