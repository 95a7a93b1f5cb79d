"""Substitutes the `${{ }}` of a script, with a marker for each value that varies between runs."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..expressions.evaluator import value_or_unknown
from ..expressions.templates import parse_template, placeholders
from ..expressions.tree import references
from ..expressions.values import Unknown, to_text, unknown
from ..model import RESULTS

# A marker is one character of Unicode's private use area.
_FIRST_MARKER, _MAX_INPUTS = 0xE000, 0x1000
MARKER = re.compile("[\ue000-\uefff]")
_STORED_CONTEXTS = {"needs", "github", "inputs", "vars"}
_JOINED = r"(?i)join\(\s*needs\.\*\.result\s*(?:,\s*'([^']*)'\s*)?\)"
_AS_JSON = r"(?i)tojson\(\s*needs\.\*\.result\s*\)"


class UnsupportedError(Exception):
    """The script is outside the subset of bash that is evaluated, or exceeds a limit."""


class ScriptInput(NamedTuple):
    expression: str | None  # with its `${{ }}`, or None if a simulation cannot know the value
    choices: tuple[str, ...]  # every possible value, each a plain word. Empty for any text.


class ScriptInputs:
    """The values that a script gets from expressions, by their markers."""

    def __init__(self, needs: Sequence[str]) -> None:
        self._needs = needs
        self._scope = {
            "needs": {
                name: {"result": unknown(name, choices=RESULTS), "outputs": unknown(name)}
                for name in needs
            }
        }
        self._markers: dict[ScriptInput, str] = {}
        self.work = 0  # of evaluating the script so far, in states
        self.by_marker: dict[str, ScriptInput] = {}
        self.opaque = self._marker(ScriptInput(None, ()))  # stands for text that is never known

    def substitute(self, text: str, env: Mapping[str, str]) -> str:
        """Replaces each `${{ }}`. The values of `env` must be substituted already."""
        if MARKER.search(text):
            raise UnsupportedError
        parts, offset = [], 0
        for start, end in placeholders(text):
            parts += [text[offset:start], self._text(text[start + 3 : end - 2].strip(), env)]
            offset = end
        return "".join([*parts, text[offset:]])

    def _text(self, expression: str, env: Mapping[str, str]) -> str:
        if match := re.fullmatch(r"env\.(\w+)", expression):
            return env.get(match[1], self.opaque)
        if match := re.fullmatch(_JOINED, expression):
            return ("," if match[1] is None else match[1]).join(self._results())
        if re.fullmatch(_AS_JSON, expression):
            return json.dumps(self._results(), indent=2, ensure_ascii=False)
        template = f"${{{{ {expression} }}}}"
        tree = parse_template(template)
        if any(names[0].text not in _STORED_CONTEXTS for names in references(tree)):
            return self.opaque
        value = value_or_unknown(tree, self._scope)
        if not isinstance(value, Unknown):
            return to_text(value)
        choices = tuple(dict.fromkeys(map(to_text, value.choices)))
        are_words = all(re.fullmatch(r"\w+", choice, re.ASCII) for choice in choices)
        return self._marker(ScriptInput(template, choices if are_words else ()))

    def _results(self) -> list[str]:
        return [self._text(f"needs.{name}.result", {}) for name in self._needs]

    def _marker(self, value: ScriptInput) -> str:
        if value not in self._markers:
            if len(self._markers) == _MAX_INPUTS:
                raise UnsupportedError
            self._markers[value] = marker = chr(_FIRST_MARKER + len(self._markers))
            self.by_marker[marker] = value
        return self._markers[value]
