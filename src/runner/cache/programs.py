"""The files that a command plainly runs, by the paths that it gives. A script is never parsed."""

import re
from collections.abc import Sequence

_INTERPRETER = r"(?:ba|da|z)?sh|python[\d.]*|node|ruby|perl"
# At the start of a command, after any assignments: an interpreter's file, or a path.
_STARTED = (
    r"(?m)(?:^|[;&|(])[ \t]*+(?:(?:\w++=[^\s;&|(]*+|exec|then|else|do)[ \t]++)*+"
    rf"(?:(?:\.|source|{_INTERPRETER})[ \t]++(\w[\w./-]*+|\.[\w./-]++)|([\w.-]*+/[\w./-]++))"
    r"(?![^\s;&|)])"
)


def run_by_script(script: str) -> list[str]:
    """Returns paths such as those in `./build.sh && sh test.sh`."""
    matches = re.finditer(_STARTED, script.replace("\\\n", " "))
    return [match[1] or match[2] for match in matches]


def run_by_interpreter(arguments: Sequence[str]) -> list[str]:
    """Returns the file in a list such as `[python3, build.py]`, if there is one."""
    is_interpreter = re.fullmatch(_INTERPRETER, arguments[0].rpartition("/")[2])
    return [each for each in arguments[1:2] if is_interpreter and each[:1] not in ("", "-")]
