"""Finds the passwords and tokens in URLs."""

import re
from collections.abc import Iterator

from ..source import Regions, splice
from . import MASK

# Stands for a placeholder in a text that is searched. It is never taken for a password.
FILLED_IN_LATER = "${LATER}"

# The prefixes that GitHub and GitLab give to their access tokens.
TOKEN_PREFIX = "gh[pousr]_|github_pat_|glpat-"

# Patterns are compiled on first use, as most manifests hold no URL.
# What follows a scheme, or a query whose scheme may be in a shell's variable.
_ADDRESS = r"(?a):(?P<scheme>//)(?:(?!://)\S)*+|\?(?<=\S\?)[\w.-]++=\S*+"
_GO_ADDRESS = r"(?<![\w.${-])[\w.-]++:([^\s:@]++)@(?:tcp|unix)\("
_USER = r"""(?:[^/:?#\["']|["']\$[\w{}]++["'])*+"""
_USER_AND_PASSWORD = rf"({_USER}):([^@]*+(?:@[^/@]*+)*@)(?!sha\d+:)"
_LONE_USER = r"([\w.~%-]++):?@"
_QUERY = r"""[?&;#]([\w.-]++)=(?:\\?["'](?=[\w$]))?([^&;#"'\\]++)"""
_SECRET_PARAMETER = (
    r"(?i)(?!.*(?:page|next|continuation))"
    r".*(?:token|pass(?:word|wd)?(?<!bypass)|pwd|secret|signature|(?:api|access|secret).?key)|sig"
)
# A shell or template variable, or a dummy password in an example.
_STAND_IN = (
    r"""(?:\\?["']|\$\{\w+(?::?\?[^}]*|:?-)?\}|\$\{?[Ee]nv:\w+\}?|\$?\{\{[^{}]*\}\}|\$[A-Z_][A-Z0-9_]*+"""
    r"|\$[a-z_]++|\$\(.*|`.*|%[A-Z_]+%|%s|\{\w*\}|<[\w-]+>|\*++|true|false)*+[),\]}]*"
)
# A placeholder that contains a space, where the URL would otherwise seem to end.
_SPACED_STAND_IN = r"\$?\{\{[^{}\n]{0,200}\}\}|<[A-Za-z]+(?: [A-Za-z]+){1,3}>"
_PORT = r"""(?:\d{1,5}|\$\{?\w+\}?)(?:[/?#,;"')]|$)"""
# `bob:12/x@example.com/a` has a password, where `registry:5000/app@v1` has a port.
_NOT_A_PORT_AFTER_ALL = (
    r"(?!localhost:)(?:[^.:]*:\d+[/?#][^/@=]+@(?!v\d)[A-Za-z][\w-]*(?:\.[A-Za-z]|[/:])"
    r"|[^:]*:\d+[/?#][^/@=]+@[\w.-]+\.[A-Za-z]{2,}/)"
)


def password_spans(text: str, *, bare: bool = False) -> list[tuple[int, int]]:
    """Returns the start and end of each password or token in the text's URLs.

    `bare` says that the text is an address even without a scheme, as in `user:secret@host/path`.
    """
    spans = list(_in_address(text, 0, len(text))) if bare and "://" not in text else []
    if "://" in text or "?" in text:
        for match in re.finditer(_ADDRESS, text):
            start, end = match.span()
            if match["scheme"]:
                spans += _in_address(text, start + 3, end)
            else:
                spans += _in_query(text, start, end)
    if "@tcp(" in text or "@unix(" in text:
        matches = re.finditer(_GO_ADDRESS, text)
        spans += (match.span(1) for match in matches if not re.fullmatch(_STAND_IN, match[1]))
    return Regions(spans).spans if spans else spans


def may_hold_credentials(text: str) -> bool:
    """Whether the text has a URL with a password, or with a user, which may be a short token."""
    return bool(password_spans(text) or re.search(r"://[^/\s]*@", text))


def without_passwords(text: str) -> str:
    """Returns the text with a mask in the place of each password in a URL."""
    spans = password_spans(text)
    return splice(text, ((start, end, MASK) for start, end in spans)) if spans else text


def _in_address(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    if span := _in_user_info(text, start, end):
        yield span
        start = span[1]
    yield from _in_query(text, start, end)


def _in_query(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for parameter in re.compile(_QUERY).finditer(text, start, end):
        name, value = parameter.groups()
        secret = re.fullmatch(_SECRET_PARAMETER, name[-64:]) or (name == "key" and _is_token(value))
        if secret and not re.fullmatch(_STAND_IN, value):
            spaced = re.compile(_SPACED_STAND_IN).match(text, parameter.start(2))
            if not spaced or spaced.end() <= end:
                yield parameter.span(2)


def _in_user_info(text: str, start: int, end: int) -> tuple[int, int] | None:
    lone = re.compile(_LONE_USER).match(text, start, end)
    if lone and _is_token(lone[1]):
        return lone.span(1)
    match = re.compile(_USER_AND_PASSWORD).match(text, start, end)
    if match is None:
        return None
    user, password = match[1], match[2][:-1]
    if re.match(TOKEN_PREFIX, user) or (password == "x-oauth-basic" and _is_token(user)):
        return start, match.end() - 1
    is_port = re.match(_PORT, password) and not password.isdecimal()
    if is_port and not re.compile(_NOT_A_PORT_AFTER_ALL).match(text, start, end):
        return None
    # As in `ssh://git@host:team/repo@v1`, and `file://C:/users/a@b`.
    is_path = ("@" in user and "/" in password) or (len(user) == 1 and password[:1] in "/\\")
    if is_path or re.fullmatch(_STAND_IN, password):
        return None
    return match.start(2), match.end() - 1


def _is_token(text: str) -> bool:
    """Whether the text has a token's prefix, or is too long and mixed to be a name."""
    if re.match(TOKEN_PREFIX, text):
        return True
    words = re.findall("[A-Za-z0-9]{20,}", text)
    return any(not word.isalpha() and not word.isdigit() for word in words)
