"""Translates the schema of a provider's `with` to JSON Schema draft-07, for editors.

The result allows a placeholder wherever `waveplan check` might allow one.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import Final

from ...diagnostics.secrecy.data import holds_password, masked
from ...manifest.placeholders import NAME
from ...syntax.shapes.json_schema import END, Draft7, inside, number
from ..catalogue import Provider
from ..schema.dialect import is_portable
from ..schema.evaluator import Interner
from ..schema.field import Field
from ..schema.graph import SchemaObject, Subschema, every_schema, names_in, types_of

_OPEN, _CLOSE = r"\$\{\{\s*", r"\s*\}\}"
STEP_OUTPUT = rf"{_OPEN}steps\.{NAME}\.output{_CLOSE}"
_SECRET = rf"{_OPEN}secrets\.{NAME}{_CLOSE}"
_TEXT = rf"(?:(?!\$\{{\{{|\}}\}})[\s\S]|{_OPEN}variables\.{NAME}{_CLOSE}|{STEP_OUTPUT})*"


def definition(name: str) -> Draft7:
    return {"$ref": f"#/definitions/{name}"}


def _at_any_depth(name: str, pattern: str) -> Draft7:
    return {"pattern": pattern, "items": definition(name), "additionalProperties": definition(name)}


# Text that has no placeholder, and on which the dialects of regular expressions agree.
_PLAIN = rf"^(?!.*\$\{{\{{)[\t -~]*{END}"
_PLAIN_KEYS = {"propertyNames": {"pattern": _PLAIN}}

DEFINITIONS = {
    "plain": _at_any_depth("plain", _PLAIN) | _PLAIN_KEYS,
    "literal": _at_any_depth("literal", r"^(?![\s\S]*\$\{\{)"),
    "template": _at_any_depth("template", f"^(?:{_SECRET}|{_TEXT}){END}")
    | {
        "patternErrorMessage": "A placeholder is ${{ variables.NAME }}, ${{ steps.ID.output }} or, "
        "as a whole value, ${{ secrets.NAME }}. No other }} is allowed."
    },
    "secret": {
        "type": "string",
        "pattern": f"^{_SECRET}{END}",
        "patternErrorMessage": "A secret field takes ${{ secrets.NAME }} and nothing else.",
    },
    "public": {
        "pattern": f"^(?!{_SECRET})",
        "patternErrorMessage": "Only a secret field takes a secret.",
    },
}

_KEPT = (
    *("title", "description", "markdownDescription", "default", "examples", "minimum", "maximum"),
    *("exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems", "maxProperties"),
)
_READ_TEXT = ("enum", "const", "uniqueItems")
_READ_CHARACTERS = ("pattern", "minLength", "maxLength")  # an editor may count UTF-16 units
_LOOSENED = (
    *("unevaluatedProperties", "unevaluatedItems"),
    *("minContains", "maxContains", "minProperties", "x-secret"),
)
_ANY_KEY = ("patternProperties", "additionalProperties", "propertyNames")
# Loosening a subschema of one of these keywords could make the whole schema stricter.
_CONDITIONS: Final = ("not", "oneOf", "if")
_BRANCHES: Final = ("if", "then", "else")


class _Exact(IntEnum):
    """The values for which the translated schema gives the same result as `check`."""

    NONE = 0
    PLAIN = 1
    LITERAL = 2
    ALL = 3


class Translator:
    """Translates one provider's schema, and adds the targets of its references to `definitions`.

    Constraints that draft-07 cannot express are left out.
    """

    def __init__(self, provider: Provider, definitions: Draft7) -> None:
        self._provider = provider
        self._graph = provider.with_schema
        self._definitions = definitions
        self._targets: dict[int, str] = {}
        self._untranslated: list[SchemaObject] = []
        # `check` fills in defaults before it validates. An editor does not.
        holders = self._graph.holders(lambda each: "default" in each, maybe=False)
        self._defaulted = {
            name
            for each in self._graph.subschemas
            for name, field in each.get("properties", {}).items()
            if id(field) in holders
        }

    def arguments(self) -> Draft7:
        provider = self._provider
        schema = self._schema(provider.schema)
        while self._untranslated:
            target = self._untranslated.pop()
            self._definitions[self._targets[id(target)]] = self._schema(target)
        schema.pop("type", None)
        schema.setdefault("properties", {})
        properties = inside(schema, "properties")
        for name, field in provider.fields.items():
            own = properties.setdefault(name, {})
            if isinstance(own, dict):
                own["description"] = field.description or f"A setting of {provider.name}."
                if rules := _kind_rules(field, own):
                    own["allOf"] = [*own.get("allOf", ()), *rules]
        if not provider.arguments.open:
            schema["additionalProperties"] = False
        return schema

    def _schema(self, original: SchemaObject) -> Draft7:
        schema = {key: masked(original.get(key)) for key in _KEPT if key in original}
        parts = [self._any(each) for each in original.get("allOf", ())]
        if "$ref" in original:
            parts.append(self._reference(self._graph.follow(original["$ref"])))
        if original.get("x-secret") is True:
            return schema | {"allOf": [definition("secret")]}
        if _has_whole_divisor(original):
            schema["multipleOf"] = original["multipleOf"]
        if "propertyNames" in original:
            schema["propertyNames"] = self._any(original["propertyNames"])
        schema |= _type(original) | self._of_mappings(original) | self._of_lists(original)
        for keyword in ("anyOf", "oneOf"):
            if keyword in original:
                parts.append({"anyOf": self._options(keyword, original[keyword])})
        if dependencies := original.get("dependentSchemas"):
            parts.append({"dependencies": self._each(dependencies)})
        parts += [*_text_rules(original), *self._by_pattern(original), *self._conditions(original)]
        return schema | ({"allOf": parts} if parts else {})

    def _any(self, original: Subschema) -> Draft7 | bool:
        return original if isinstance(original, bool) else self._schema(original)

    def _each(self, original: dict[str, Subschema]) -> Draft7:
        return {name: self._any(each) for name, each in original.items()}

    def _options(self, keyword: str, options: list[Subschema]) -> list[Draft7 | bool]:
        """Translates the options. A `oneOf` is written twice, so nested ones become references."""
        nested = keyword == "oneOf" and any(
            "oneOf" in inner for each in options for inner in every_schema(each)
        )
        return list(map(self._reference if nested else self._any, options))

    def _reference(self, target: Subschema) -> Draft7 | bool:
        if isinstance(target, bool):
            return target
        if id(target) not in self._targets:
            self._targets[id(target)] = name = f"ref{len(self._definitions)}"
            self._definitions[name] = {}
            self._untranslated.append(target)
        return definition(self._targets[id(target)])

    def _of_mappings(self, original: SchemaObject) -> Draft7:
        schema: Draft7 = {}
        if "properties" in original:
            schema["properties"] = self._each(original["properties"])
        if "additionalProperties" in original and not original.get("patternProperties"):
            schema["additionalProperties"] = self._any(original["additionalProperties"])
        if "minProperties" in original and not self._defaulted:
            schema["minProperties"] = original["minProperties"]
        if required := self._without_defaulted(original.get("required", [])):
            schema["required"] = required
        if dependencies := original.get("dependentRequired"):
            schema["dependencies"] = {
                k: self._without_defaulted(v) for k, v in dependencies.items()
            }
        return schema

    def _by_pattern(self, original: SchemaObject) -> Iterator[Draft7]:
        if patterns := original.get("patternProperties"):
            portable = {each: patterns[each] for each in filter(_is_kept, patterns)}
            rules: Draft7 = {"patternProperties": self._each(portable)}
            if "additionalProperties" in original and len(portable) == len(patterns):
                rules["properties"] = dict.fromkeys(original.get("properties", ()), True)
                rules["additionalProperties"] = self._any(original["additionalProperties"])
            yield {"if": _PLAIN_KEYS, "then": rules}

    def _without_defaulted(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self._defaulted]

    def _of_lists(self, original: SchemaObject) -> Draft7:
        schema: Draft7 = {}
        if "prefixItems" in original:
            schema["items"] = list(map(self._any, original["prefixItems"]))
        if "items" in original:
            schema["additionalItems" if schema else "items"] = self._any(original["items"])
        if "contains" in original and original.get("minContains") != 0:
            schema["contains"] = self._any(original["contains"])
        return schema

    def _conditions(self, original: SchemaObject) -> Iterator[Draft7]:
        for keyword in _CONDITIONS:
            if keyword not in original:
                continue
            tested = original["oneOf"] if keyword == "oneOf" else [original[keyword]]
            schemas = [inner for each in tested for inner in every_schema(each)]
            exact = min(map(self._exactness, schemas), default=_Exact.ALL)
            if any("$ref" in each for each in schemas):
                exact = self._least_exactness
            if exact is _Exact.NONE:
                continue
            condition: Draft7
            if keyword == "oneOf":
                condition = {keyword: self._options(keyword, tested)}
            elif keyword == "not":
                condition = {keyword: self._any(original["not"])}
            else:
                condition = {key: self._any(original[key]) for key in _BRANCHES if key in original}
            yield condition if exact is _Exact.ALL else _only_for(exact, condition)

    @cached_property
    def _least_exactness(self) -> _Exact:
        return min(map(self._exactness, every_schema(self._provider.schema)))

    def _exactness(self, original: SchemaObject) -> _Exact:
        """Returns the values for which the schema's own keywords are translated exactly."""
        patterns = [*original.get("patternProperties", ()), original.get("pattern", "")]
        counts_keys = any(key in original for key in ("maxProperties", *_ANY_KEY))
        if (
            any(key in original for key in _LOOSENED)
            or not all(map(_is_kept, patterns))
            or ("multipleOf" in original and not _has_whole_divisor(original))
            or original.get("enum") == []
            or any(holds_password(original.get(key)) for key in _READ_TEXT)
            or not self._defaulted.isdisjoint(names_in(original))
            or (self._defaulted and counts_keys)
        ):
            return _Exact.NONE
        if any(
            key in original for key in (*_READ_CHARACTERS, "patternProperties", "propertyNames")
        ):
            return _Exact.PLAIN
        reads_value = any(key in original for key in (*_READ_TEXT, "type"))
        return _Exact.LITERAL if reads_value else _Exact.ALL


def _only_for(exact: _Exact, schema: Draft7) -> Draft7:
    return {"if": definition(exact.name.lower()), "then": schema}


def _is_kept(pattern: str) -> bool:
    return is_portable(pattern) and not holds_password(pattern)


def _has_whole_divisor(original: SchemaObject) -> bool:
    """Returns whether `multipleOf` is an integer. Editors think 0.07 is no multiple of 0.01."""
    return "multipleOf" in original and original["multipleOf"] % 1 == 0


def _text_rules(original: SchemaObject) -> Iterator[Draft7]:
    values = {
        key: original.get(key)
        for key in _READ_TEXT
        if key in original and not holds_password(original.get(key))
    }
    if isinstance(choices := values.pop("enum", None), list) and choices:
        interner = Interner()  # draft-07 forbids an empty enum, and duplicates in one
        values["enum"] = list({interner.number(each): each for each in choices}.values())
    if values:
        yield _only_for(_Exact.LITERAL, values)
    characters = {key: original.get(key) for key in _READ_CHARACTERS if key in original}
    if not _is_kept(original.get("pattern", "")):
        del characters["pattern"]
    if "pattern" in characters and "patternErrorMessage" in original:
        characters["patternErrorMessage"] = masked(original["patternErrorMessage"])
    if characters:
        yield _only_for(_Exact.PLAIN, characters)


def _type(original: SchemaObject) -> Draft7:
    types = types_of(original)
    if {"integer", "number"} & set(types) and "string" not in types:
        return number(types)
    return {"type": original["type"]} if types else {}


def _kind_rules(field: Field, schema: Draft7) -> list[Draft7]:
    """Returns rules that refuse a secret or a null, unless the provider's schema allows it."""
    rules = [] if field.secret else [definition("public")]
    if "type" not in schema and not field.secret:
        rules.append(_type({"type": list(field.possible_kinds)}))
    return rules
