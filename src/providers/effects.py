"""The `effects` of a catalogue's entry."""

from collections.abc import Iterator
from typing import Any

from ..manifest.checked import Fields
from ..manifest.diagnostics import Diagnostic
from ..manifest.diagnostics.structure import InvalidValueError
from ..manifest.spelling import Speller
from ..manifest.wording import did_you_mean, quote
from .field import Field
from .fields import ACCESSES


def read_effects(effects: Fields) -> dict[str, Any]:
    data: dict[str, Any] = {"onOverlap": effects.text("onOverlap", "serialize")}
    for access in ACCESSES:
        data[access] = [
            {form: node.text for form, node in each.values.items() if node.text}
            for each in effects.get(access) or ()
        ]
    return data


def check_effects(effects: Fields, arguments: Field) -> Iterator[Diagnostic]:
    declared = (each for access in ACCESSES for each in effects.get(access) or ())
    for node in (each.get("field") for each in declared if each.text("field")):
        field = arguments.child(node.text)
        if field is None:
            problem = f'names {quote(node.text)}, which "with" does not declare'
            advice = did_you_mean(Speller(arguments.names).closest(node.text), "declare it there")
        elif not {"string", "array"} & set(field.kinds):
            problem = f"names {quote(node.text)}, which cannot hold a path"
            advice = "name a field of text, or of a list of text"
        else:
            continue
        yield InvalidValueError("field", None, problem, None, advice, at=node)
