"""A provider's `with` in draft-07, made to take a placeholder wherever `check` may take one."""

import json

from ...manifest.placeholders import NAME
from ...providers.catalogue import Provider
from ...providers.field import Field, every_schema, follow
from .shapes import END, Json, number

_OPEN, _CLOSE = r"\$\{\{\s*", r"\s*\}\}"
STEP_OUTPUT = rf"{_OPEN}steps\.{NAME}\.output{_CLOSE}"
_SECRET = rf"{_OPEN}secrets\.{NAME}{_CLOSE}"
_TEXT = rf"(?:(?!\$\{{\{{|\}}\}})[\s\S]|{_OPEN}variables\.{NAME}{_CLOSE}|{STEP_OUTPUT})*"


def definition(name: str) -> Json:
    return {"$ref": f"#/definitions/{name}"}


def _at_any_depth(name: str, pattern: str) -> Json:
    return {"pattern": pattern, "items": definition(name), "additionalProperties": definition(name)}


DEFINITIONS = {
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
    *("exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minItems", "maxItems"),
    "maxProperties",
)
_READ_TEXT = ("enum", "const", "pattern", "minLength", "maxLength", "uniqueItems")
_LEFT_OUT = (
    *("unevaluatedProperties", "unevaluatedItems"),
    *("minContains", "maxContains", "minProperties"),
)
# Taking more inside one of these could make the whole take less.
_CONDITIONS = {"not": ("not",), "oneOf": ("oneOf",), "if": ("if", "then", "else")}


class Translator:
    """Adds the targets of references to `definitions`. What draft-07 cannot say is left out."""

    def __init__(self, provider: Provider, definitions: Json) -> None:
        self._provider = provider
        self._definitions = definitions
        self._targets: dict[int, str] = {}
        self._untranslated: list[Json] = []
        # `check` fills these in before it judges, and an editor does not.
        self._defaulted = {
            name
            for _, each in every_schema(provider.schema)
            for name, field in each.get("properties", {}).items()
            if any("default" in s for s in Field(provider.schema, [field], []).schemas)
        }

    def arguments(self) -> Json:
        provider = self._provider
        schema = self._schema(provider.schema)
        while self._untranslated:
            target = self._untranslated.pop()
            self._definitions[self._targets[id(target)]] = self._schema(target)
        schema.pop("type", None)
        properties = schema.setdefault("properties", {})
        for name, field in provider.fields.items():
            own = properties.setdefault(name, {})
            if isinstance(own, dict):
                own["description"] = field.description or f"A setting of {provider.name}."
                own["allOf"] = [*own.get("allOf", ()), *_kind_rules(field, own)]
        if not provider.arguments.open:
            schema["additionalProperties"] = False
        return schema

    def _schema(self, given: Json) -> Json:
        schema = {key: given[key] for key in _KEPT if key in given}
        parts = [self._any(each) for each in given.get("allOf", ())]
        if "$ref" in given:
            parts.append(self._reference(given["$ref"]))
        if given.get("x-secret") is True:
            return schema | {"allOf": [definition("secret")]}
        if "propertyNames" in given:
            schema["propertyNames"] = self._any(given["propertyNames"])
        schema |= _type(given) | self._of_mappings(given) | self._of_lists(given)
        for keyword in ("anyOf", "oneOf"):
            if keyword in given:
                parts.append({"anyOf": list(map(self._any, given[keyword]))})
        if dependencies := given.get("dependentSchemas"):
            parts.append({"dependencies": {k: self._any(v) for k, v in dependencies.items()}})
        if known := {key: given[key] for key in _READ_TEXT if key in given}:
            known |= {key: given[key] for key in ("patternErrorMessage",) if key in given}
            parts.append({"if": definition("literal"), "then": known})
        parts += self._conditions(given)
        return schema | ({"allOf": parts} if parts else {})

    def _any(self, given: Json | bool) -> Json | bool:
        return given if isinstance(given, bool) else self._schema(given)

    def _reference(self, reference: str) -> Json | bool:
        target: Json | bool = follow(self._provider.schema, reference)
        if isinstance(target, bool):
            return target
        if id(target) not in self._targets:
            self._targets[id(target)] = name = f"ref{len(self._definitions)}"
            self._definitions[name] = {}
            self._untranslated.append(target)
        return definition(self._targets[id(target)])

    def _of_mappings(self, given: Json) -> Json:
        schema: Json = {
            keyword: {name: self._any(each) for name, each in given[keyword].items()}
            for keyword in ("properties", "patternProperties")
            if keyword in given
        }
        if "additionalProperties" in given:
            schema["additionalProperties"] = self._any(given["additionalProperties"])
        if "minProperties" in given and not self._defaulted:
            schema["minProperties"] = given["minProperties"]
        if required := self._demanded(given.get("required", ())):
            schema["required"] = required
        if dependencies := given.get("dependentRequired"):
            schema["dependencies"] = {k: self._demanded(v) for k, v in dependencies.items()}
        return schema

    def _demanded(self, names: list[str]) -> list[str]:
        return [name for name in names if name not in self._defaulted]

    def _of_lists(self, given: Json) -> Json:
        schema: Json = {}
        if "prefixItems" in given:
            schema["items"] = list(map(self._any, given["prefixItems"]))
        if "items" in given:
            schema["additionalItems" if schema else "items"] = self._any(given["items"])
        if "contains" in given and given.get("minContains") != 0:
            schema["contains"] = self._any(given["contains"])
        return schema

    def _conditions(self, given: Json) -> list[Json]:
        found = []
        for keyword in filter(given.__contains__, _CONDITIONS):
            words = set(_words(self._provider.schema, given[keyword]))
            if words & {*self._defaulted, *_LEFT_OUT}:
                continue
            condition = {
                key: list(map(self._any, value)) if key == "oneOf" else self._any(value)
                for key, value in given.items()
                if key in _CONDITIONS[keyword]
            }
            exact = not words.intersection(_READ_TEXT)
            found.append(condition if exact else {"if": definition("literal"), "then": condition})
        return found


def _words(root: Json, schemas: Json | list[Json]) -> list[str]:
    """Every keyword and name that a condition turns on. Behind a reference, that may be any."""
    text = json.dumps(schemas)
    return (json.dumps(root) if '"$ref"' in text else text).split('"')


def _type(given: Json) -> Json:
    types = [given["type"]] if isinstance(given.get("type"), str) else given.get("type")
    if types and {"integer", "number"} & set(types) and "string" not in types:
        return number(types)
    return {"type": given["type"]} if types else {}


def _kind_rules(field: Field, schema: Json) -> list[Json]:
    """A null fails the step even where the provider's schema has nothing against it."""
    rules = [] if field.secret else [definition("public")]
    if "type" not in schema and not field.secret:
        rules.append(_type({"type": list(field.kinds)}))
    return rules
