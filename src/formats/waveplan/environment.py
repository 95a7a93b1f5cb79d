"""The environment variables that a cached step inherits without naming them."""

# Their values are in the cache key, as are those of the locale's `LC_` variables.
KEYED = frozenset({"CI", "VIRTUAL_ENV", "PYTHONPATH", "LANG", "LANGUAGE"})

# They say where this machine keeps its programs and the user's files.
MACHINE = frozenset({"PATH", "HOME"})

# Each names a temporary directory that belongs to the attempt.
TEMPORARY = ("TMPDIR", "TMP", "TEMP")

_TERMINAL = (
    *("TERM", "COLORTERM", "COLUMNS", "LINES"),
    *("NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE"),
)
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
)

# Their values are not in the cache key.
PASSED = frozenset({*_TERMINAL, *_PROXIES, *map(str.lower, _PROXIES), *_CERTIFICATES})


def is_keyed(name: str) -> bool:
    """Whether a cached step inherits the variable, and has its value in the cache key."""
    return name in KEYED or name.startswith("LC_")
