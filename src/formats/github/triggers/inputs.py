"""The inputs of `workflow_dispatch` and `workflow_call`: their types, options and defaults.

They are stored among the trigger's filters, as lists of text, so that a plan holds them too.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from ....diagnostics.frozen import FrozenMap
from ..expressions.tree import Node, paths_read
from ..expressions.values import Value, members, to_number, to_text, unknown
from ..model import BOOLEAN_INPUTS, Filters, Triggers

INPUT_EVENTS = ("workflow_dispatch", "workflow_call")
INPUTS, _NUMBER_INPUTS = "inputs", "number-inputs"  # keys for lists of lower-case names
_DEFAULT, _OPTIONS = "default:", "options:"  # each is followed by an input's name


class TriggerInput(NamedTuple):
    type: Literal["boolean", "number", "text"]
    options: tuple[str, ...]  # of a `choice`
    default: str | None  # None if the user must give a value, or if it is not known

    @property
    def texts(self) -> tuple[str, ...]:
        """Every value that it can have, as text. Empty if it can have any."""
        if self.type == "boolean":
            return ("false", "true")
        return self.options and tuple(dict.fromkeys([*self.options, self.default or ""]))

    def typed(self, text: str) -> Value:
        """Converts a value in `github.event.inputs` to the one in `inputs`."""
        if self.type == "boolean":
            return text == "true"
        return to_number(text) if self.type == "number" and text else text

    def value(self, path: str, uses_default: bool) -> Value:
        """Returns its value in `inputs`, which is unknown unless the default applies."""
        if uses_default and self.default is not None:
            return self.typed(self.default)
        if self.type == "text":
            return self.text(path, uses_default)
        return unknown(path, choices=tuple(text == "true" for text in self.texts))

    def text(self, path: str, uses_default: bool) -> Value:
        """Returns its value in `github.event.inputs`, as `value` does."""
        if uses_default and self.default is not None:
            return self.default
        return unknown(path, choices=self.texts) if self.texts else unknown(path, prefix="")


def input_names(filters: Filters) -> tuple[str, ...]:
    """Returns the lower-case names of a trigger's inputs. A name may be there twice."""
    return filters.get(INPUTS, ()) + filters.get(BOOLEAN_INPUTS, ())


def input_of(filters: Filters, name: str) -> TriggerInput:
    """Returns the input with one of the `input_names`."""
    booleans, numbers = filters.get(BOOLEAN_INPUTS, ()), filters.get(_NUMBER_INPUTS, ())
    return TriggerInput(
        "boolean" if name in booleans else "number" if name in numbers else "text",
        filters.get(_OPTIONS + name, ()),
        next(iter(filters.get(_DEFAULT + name, ())), None),
    )


def inputs_of(filters: Filters) -> dict[str, TriggerInput]:
    """Returns a trigger's inputs, by lower-case name."""
    return {name: input_of(filters, name) for name in input_names(filters)}


def encode_inputs(event: str, declarations: Value) -> Filters:
    """Returns the filters that describe a trigger's `inputs`, which are given as plain data."""
    filters: dict[str, list[str]] = {}
    for name, fields in declarations.items() if isinstance(declarations, Mapping) else ():
        declared = fields if isinstance(fields, Mapping) else {}
        for key, text in _entries(event, name.lower(), declared):
            filters.setdefault(key, []).append(text)
    return FrozenMap({key: tuple(texts) for key, texts in filters.items()})


def _entries(event: str, name: str, fields: Mapping[str, Value]) -> Iterator[tuple[str, str]]:
    kind, default = fields.get("type"), fields.get("default")
    yield INPUTS, name
    if kind in ("boolean", "number"):
        yield BOOLEAN_INPUTS if kind == "boolean" else _NUMBER_INPUTS, name
    for option in members(fields.get("options")) if kind == "choice" else ():
        yield _OPTIONS + name, to_text(option)
    # GitHub's form preselects a choice's first option, but its API does not.
    if default is None and not fields.get("required") and kind != "choice":
        is_zero = kind == "number" and event == "workflow_call"
        default = False if kind == "boolean" else 0 if is_zero else ""
    if default is not None and "${{" not in (text := to_text(default)):
        yield _DEFAULT + name, text.lower() if kind == "boolean" else text


def select_values(filters: Filters, keeps: Callable[[str, str], bool]) -> Filters:
    """Drops each default or list of options with a value for which `keeps(name, text)` fails."""
    return {
        key: texts
        for key, texts in filters.items()
        if not key.startswith((_DEFAULT, _OPTIONS))
        or all(keeps(key.partition(":")[2], text) for text in texts)
    }


def inputs_read(trees: Iterable[Node]) -> set[str]:
    """Returns the names of the inputs that expressions read. It has "" if one reads them all."""
    paths = []
    for tree in trees:
        paths += paths_read("inputs", tree)
        paths += [
            path[2:] for path in paths_read("github", tree) if path[:2] == ("event", "inputs")
        ]
    return {path[0] if path else "" for path in paths}


def with_read_inputs(on: Triggers, trees: Iterable[Node]) -> Triggers:
    """Completes the triggers of a plan from release 0.2, which lists only the boolean inputs.

    Every other input that an expression reads is taken to be text, with no known default.
    """
    if any(INPUTS in filters for filters in on.values()) or on.keys().isdisjoint(INPUT_EVENTS):
        return on
    names = tuple(sorted(inputs_read(trees) - {""}))
    return {
        event: {**filters, INPUTS: names} if event in INPUT_EVENTS else filters
        for event, filters in on.items()
    }
