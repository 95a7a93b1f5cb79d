"""The manifest's schema, in which providers follow `capability`, and `with` the provider."""

from collections.abc import Iterator
from itertools import groupby

from ...manifest.shipwright import OUTPUTS, WORKFLOW
from ...providers.catalogue import Catalogue, Provider
from .arguments import DEFINITIONS, STEP_OUTPUT, Translator, definition
from .shapes import EMPTY, END, Json, document, given, spellings

_SNIPPET = {
    "label": "New step",
    "description": "A step with its required fields.",
    "body": {
        "id": "${1:name}",
        "capability": f"${{2|{','.join(OUTPUTS)}|}}",
        "uses": {"provider": "$3", "version": '"1"'},
    },
}


def workflow_schema(catalogue: Catalogue) -> Json:
    """A warning can be silenced, so most are shown as deprecations, which refuse nothing."""
    schema = document(WORKFLOW, "A shipwright.dev/v1 workflow")
    schema["definitions"] = definitions = dict(DEFINITIONS)
    spec = schema["properties"]["spec"]["properties"]
    _refine_source(spec["source"])
    _refine_step(spec["steps"]["items"], catalogue, definitions)
    environment = spec["environments"]["additionalProperties"]["properties"]
    flags = [f for g in spec["policies"]["properties"].values() for f in g["properties"].values()]
    for each in (environment["approvals"], *flags):
        each["deprecationMessage"] = "Current engines refuse this, and older ones ignore it."
    return schema


def _refine_source(source: Json) -> None:
    source["properties"]["repo"] |= {
        # The plain cases. It takes `check` to tell the others from a port.
        "pattern": r"^(?![a-z+]+://[A-Za-z0-9_-]+:(?!true@|false@)[A-Za-z0-9_-]+@(?!sha))",
        "patternErrorMessage": "Take the password out of the URL.",
    }
    refusal = EMPTY | {"errorMessage": "The engine refuses authSecretRef beside repo."}
    source["if"] = given("repo")
    source["then"] = {"allOf": [given("ref"), {"properties": {"authSecretRef": refusal}}]}


def _refine_step(step: Json, catalogue: Catalogue, definitions: Json) -> None:
    fields = step["properties"]
    fields["input"] |= {
        "if": {"not": {"type": "null"}},
        "pattern": f"^(?:{STEP_OUTPUT})?{END}",
        "patternErrorMessage": "Write ${{ steps.ID.output }} with nothing around it.",
    }
    fields["with"]["additionalProperties"] = definition("template")
    condition = fields["when"]["additionalProperties"]
    fields["when"]["properties"] = {"branch": dict(condition)}
    condition["deprecationMessage"] = "The engine knows branch alone, so this step never runs."
    step["defaultSnippets"] = [_SNIPPET]
    step["allOf"] = [{"if": {"required": ["capability"]}, "else": _offer(list(catalogue))}]
    for capability in OUTPUTS:
        providers = [each for each in catalogue if each.capability == capability]
        rules = _offer(providers) | {"allOf": list(_by_provider(providers, definitions))}
        step["allOf"].append({"if": given("capability", {"const": capability}), "then": rules})


def _offer(providers: list[Provider]) -> Json:
    by_module, by_name = (
        {"properties": {by: _choices([each for each in providers if each.by == by], by)}}
        for by in ("module", "provider")
    )
    return _uses({"if": given("module"), "then": by_module, "else": by_name})


def _choices(providers: list[Provider], by: str) -> Json:
    described = {name: each.description for each in providers for name in spellings(each.name)}
    if not described:
        return {"not": {}, "errorMessage": f"No {by} is known for this capability."}
    return {"enum": list(described), "enumDescriptions": list(described.values())}


def _uses(schema: Json) -> Json:
    return {"properties": {"uses": schema}}


def _by_provider(providers: list[Provider], definitions: Json) -> Iterator[Json]:
    def identity(provider: Provider) -> tuple[str, str]:
        return provider.by, provider.name

    for (by, name), group in groupby(sorted(providers, key=identity), identity):
        versions = list(group)
        rules = _uses({"properties": {"version": _texts([each.version for each in versions])}})
        rules["allOf"] = [
            _arguments(each, definitions)
            if len(versions) == 1
            else {"if": _using("version", each.version), "then": _arguments(each, definitions)}
            for each in versions
        ]
        yield {"if": _using(by, name), "then": rules}


def _texts(texts: list[str]) -> Json:
    return {"enum": list(dict.fromkeys(each for text in texts for each in spellings(text)))}


def _using(field: str, text: str) -> Json:
    return given("uses", {"type": "object", **given(field, _texts([text]))})


def _arguments(provider: Provider, definitions: Json) -> Json:
    schema = Translator(provider, definitions).arguments()
    if provider.arguments.defaults.keys() >= set(provider.arguments.required):
        return {"properties": {"with": schema}}
    return given("with", {"type": "object", **schema})
