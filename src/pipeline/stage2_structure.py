"""Stage 2: nodes become the typed manifest."""

from collections.abc import Iterator
from types import MappingProxyType
from typing import Any

from ..diagnostics import Diagnostic
from ..manifest.codes.structure import (
    IgnoredFieldWarning,
    InvalidSourceError,
    UnsupportedApiVersionError,
    UnsupportedKindError,
)
from ..manifest.conditions import branches_of
from ..manifest.model import Execution, Manifest, Step, Uses
from ..manifest.shipwright import API_VERSION, KIND, WORKFLOW
from ..shapes.validated import Fields
from ..shapes.validator import ShapeValidator
from ..text.urls import password_spans
from ..yaml.nodes import Mapping, Node, Scalar, Sequence, descend, excerpt, is_null, text_of

_NOTHING: MappingProxyType[str, Any] = MappingProxyType({})


def structure(root: Node) -> tuple[Manifest | None, list[Diagnostic]]:
    """There is no manifest if the file is of another format."""
    if foreign := _foreign(root):
        return None, [foreign]
    validator = ShapeValidator(WORKFLOW)
    top = validator.read(root)
    found, spec = validator.found, top.within("spec")
    source, execution = spec.within("source"), spec.within("execution")
    found += _check_source(source)
    steps = tuple(_step(each, found) for each in spec.get("steps") or ())
    manifest = Manifest(
        name=top.within("metadata").text("name"),
        metadata=top.within("metadata"),
        source=MappingProxyType(_source(source)),
        variables=spec.within("variables"),
        secrets=spec.within("secrets"),
        steps=steps,
        doubtful_ids=_doubtful_ids(spec, steps),
        execution=Execution(
            max_parallel=execution.within("concurrency").get("maxParallel") or 1,
            fail_fast=None if execution.is_unknown("failFast") else bool(execution.get("failFast")),
            timeout_ns=max(execution.get("timeout") or 0, 0),
        ),
        spec=spec,
        heading=_heading(root),
        placeholders=tuple(validator.placeholders),
    )
    return manifest, found


def is_shipwright(root: Node) -> bool:
    return isinstance(root, Mapping) and text_of(root.get("apiVersion")) == API_VERSION


def _foreign(root: Node) -> Diagnostic | None:
    if isinstance(root, Mapping):
        version, kind = root.get("apiVersion"), root.get("kind")
        if isinstance(version, Scalar) and text_of(version) not in (None, API_VERSION):
            return UnsupportedApiVersionError(excerpt(version), at=version)
        if isinstance(kind, Scalar) and text_of(kind) not in (None, KIND):
            return UnsupportedKindError(excerpt(kind), at=kind)
    return None


def _heading(root: Node) -> Scalar | None:
    found = None
    for parent, name in ((root, "kind"), (root, "spec"), (descend(root, ["spec"]), "steps")):
        if isinstance(parent, Mapping) and name in parent.entries:
            found = parent.entries[name][0]
    return found


def _source(source: Fields) -> dict[str, str]:
    if source.text("repo"):
        return {"repo": source.text("repo"), "ref": source.text("ref")}
    return {"path": source.text("path") or "."}


def _check_source(source: Fields) -> Iterator[Diagnostic]:
    ignored = [] if source.is_unknown("repo") else ["ref", "authSecretRef"]
    if source.text("repo"):
        ignored = ["path"]
        if not source.text("ref") and not source.is_unknown("ref"):
            yield InvalidSourceError("ref", at=source.key("repo"))
        if source.text("authSecretRef"):
            yield InvalidSourceError("authSecretRef", at=source.key("authSecretRef"))
        if any(password_spans(source.text("repo"), bare=True)):
            yield InvalidSourceError("repo", at=source.get("repo"))
    for name in filter(source.text, ignored):
        yield IgnoredFieldWarning(name, None, at=source.key(name))


def _step(fields: Fields, found: list[Diagnostic]) -> Step:
    assert fields.node is not None
    values, unknown = fields.values, fields.unknown
    name: Scalar | None = values.get("id")
    step_id = name.text if name else text_of(unknown.get("id")) or None
    attempts: int = values.get("attempts", 1)
    if attempts < 1:
        found.append(IgnoredFieldWarning("attempts", step_id, at=fields.written("attempts")))
    when, arguments, given = values.get("when"), values.get("with"), values.get("input")
    for field, part in (("when", when), ("with", arguments)):
        if part and part.unknown:
            unknown[field] = part.node
    conditions = MappingProxyType(when.values) if when else _NOTHING
    return Step(
        fields.node,
        name,
        step_id,
        values.get("capability"),
        _uses(values["uses"]) if "uses" in values else None,
        values.get("needs", ()),
        given if given and given.text else None,
        MappingProxyType(arguments.node.entries) if arguments else _NOTHING,
        conditions,
        branches_of({k: [n.text for n in v] for k, v in when.values.items()}) if when else None,
        max(attempts, 1),
        MappingProxyType(unknown) if unknown else _NOTHING,
    )


def _uses(fields: Fields) -> Uses | None:
    by = "provider" if fields.text("provider") else "module"
    return Uses(by, fields.values[by], fields.get("version")) if fields.text(by) else None


def _doubtful_ids(spec: Fields, steps: tuple[Step, ...]) -> frozenset[str] | None:
    """A malformed step still counts as declared, under any name that it may have."""
    names = [step.unknown["id"] for step in steps if "id" in step.unknown]
    if spec.is_unknown("steps"):
        listed = spec.unknown.get("steps")
        if not spec.whole or not isinstance(listed, Sequence) or listed is not _steps_node(spec):
            return None
        names += [item for item in listed.items if not isinstance(item, Mapping)]
    if not all(isinstance(name, Scalar) for name in names):
        return None
    return frozenset(n.text for n in names if isinstance(n, Scalar) and not is_null(n))


def _steps_node(spec: Fields) -> Node | None:
    return spec.node.get("steps") if spec.node else None
