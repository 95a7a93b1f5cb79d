"""Finds what may be a password in text that does not parse. Keys and indentation must do."""

import re
from collections.abc import Iterator

from ..manifest.fields import STEP, URL_PASSWORD
from ..manifest.placeholders import PLACEHOLDER
from ..manifest.source import Source
from ..providers.catalogue import Catalogue

Stretch = tuple[int, int]

# Hidden wherever they stand, as the mistake may have cut them off from "secrets".
_TELLING_NAMES = frozenset(["value", "password", "token"])
_KEY = re.compile(r"""(?<![\w.-])(?P<name>[\w.-]++)["']?[ \t]*+[:=]""")
_OPENS_A_MAPPING = re.compile(r"[ \t]*(?:\{|#|\r|\n|$)")
_SPACE = re.compile(r"[ \t]*")
_ONLY_A_PLACEHOLDER = re.compile(rf"""["']?{PLACEHOLDER.pattern}["']?[ \t}}]*(?:#.*)?\s*""")


def in_unread_text(source: Source, start: int, catalogue: Catalogue) -> Iterator[Stretch]:
    text = source.text
    if start >= len(text):
        return
    for url in re.compile(URL_PASSWORD.replace("(?://|^)", "//")).finditer(text, start):
        yield url.span(1)
    secret = catalogue.secret_names
    public = {name for each in catalogue for name in each.fields} - secret
    public |= {*STEP.fields, "fromEnv", "provider", "module", "version"}
    secret |= _TELLING_NAMES - public
    next_public = _next_key("|".join(map(re.escape, sorted(public))))
    next_key, hidden_to, searched_to = _next_key(r"[\w.-]+"), 0, 0
    for key, end in _entries(source, start, {*secret, "with", "secrets"}):
        if key["name"] in secret and key.end() > hidden_to:
            yield (value := _value(source, key.end(), end, next_public))
            hidden_to = value[1]
        elif key["name"] not in secret and end > searched_to:
            done, searched_to = key.end(), end
            for inner in _KEY.finditer(text, key.end(), end):
                if inner.start() < done:
                    continue
                line_end = source.line_around(inner.end())[1]
                if _OPENS_A_MAPPING.match(text, inner.end()):
                    continue
                if inner["name"] in public:
                    done = _value(source, inner.end(), line_end, next_key)[1]
                else:
                    yield (value := _value(source, inner.end(), line_end, next_public))
                    done = value[1]


def _next_key(names: str) -> re.Pattern[str]:
    return re.compile(rf""",[ \t]*["']?(?:{names})["']?: """)


def _entries(source: Source, start: int, names: set[str]) -> Iterator[tuple[re.Match[str], int]]:
    """Each key of these names, with the end of the lines that are indented further than it."""
    text = source.text
    done = dict.fromkeys(names, 0)
    for key in _KEY.finditer(text, start):
        if key["name"] in names:
            line_start, end = source.line_around(key.start())
            if key.start() >= done[key["name"]]:
                depth = min(key.start() - line_start, 200)
                deeper = rf"(?:[\r\n]++(?:[ \t]{{{depth + 1}}}| *\t| *(?=[\r\n]))[^\r\n]*+)*+"
                block = re.compile(deeper).match(text, end)
                done[key["name"]] = block.end() if block else end
            yield key, done[key["name"]]


def _value(source: Source, start: int, end: int, stop: re.Pattern[str]) -> Stretch:
    """From a key's colon up to `stop`, if that is on its line; or else to `end`."""
    text = source.text
    if after := stop.search(text, start, min(source.line_around(start)[1], start + 1000)):
        end = after.start()
    space = _SPACE.match(text, start, end)
    start = space.end() if space else start
    return (start, start) if _ONLY_A_PLACEHOLDER.fullmatch(text, start, end) else (start, end)
