"""Stage 2: validates the YAML nodes and builds the typed manifest from them."""

from collections.abc import Callable
from collections.abc import Mapping as Table

from ..diagnostics import Diagnostic
from ..manifest.codes.interpolation import UndefinedSecretError, UndefinedVariableError
from ..manifest.codes.structure import (
    IgnoredFieldWarning,
    UnsupportedApiVersionError,
    UnsupportedKindError,
)
from ..manifest.conditions import branches_of
from ..manifest.fields import KIND
from ..manifest.model import Manifest, ManifestStep, Uses
from ..providers.catalogue import Provider
from ..syntax.shapes.codes import UnknownFieldError
from ..syntax.shapes.declarations import Record, shape_at
from ..syntax.shapes.validated import Fields
from ..syntax.shapes.validator import ShapeValidator
from ..syntax.yaml.nodes import (
    Mapping,
    Node,
    Scalar,
    Sequence,
    excerpt,
    is_null,
    scalars_in,
    text_of,
)
from .format import ManifestFormat


def read_manifest(
    root: Node,
    format: ManifestFormat,
    read_step: Callable[[Fields, list[Diagnostic]], ManifestStep],
) -> tuple[Manifest | None, list[Diagnostic]]:
    """Returns the manifest, or None for another kind of file. `read_step` is the format's own."""
    if unsupported := _unsupported_format(root, format.api_version):
        return None, [unsupported]
    validator = ShapeValidator(format.shape, format.syntax.advice)
    top, diagnostics = validator.validate(root), validator.diagnostics
    if diagnostics:
        from .habits import allow_for_habits  # Imported here because only errors need it.

        allow_for_habits(top, format.habit_advice, diagnostics)
    spec, step_shape = top.within("spec"), shape_at(format.shape, ("spec", "steps", 0))
    assert isinstance(step_shape, Record)
    steps = tuple(read_step(fields, diagnostics) for fields in spec.records("steps"))
    doubtful_ids, placeholders = _doubtful_ids(spec, steps), validator.placeholders
    manifest = Manifest(
        top, spec, steps, doubtful_ids, placeholders, step_shape.fields, format.syntax
    )
    return manifest, diagnostics


def _unsupported_format(root: Node, api_version: str) -> Diagnostic | None:
    if isinstance(root, Mapping):
        version, kind = root.get("apiVersion"), root.get("kind")
        if isinstance(version, Scalar) and text_of(version) not in (None, api_version):
            return UnsupportedApiVersionError(excerpt(version), at=version)
        if isinstance(kind, Scalar) and text_of(kind) not in (None, KIND):
            return UnsupportedKindError(excerpt(kind), at=kind)
    return None


def step_of(
    fields: Fields, texts: list[tuple[str, Scalar]], diagnostics: list[Diagnostic]
) -> ManifestStep:
    """Returns a step. `texts` has its interpolated scalars, and gets those of `with` added."""
    assert fields.node is not None
    unknown, id_node = fields.unknown, fields.scalar("id")
    step_id = id_node.text if id_node else text_of(unknown.get("id")) or None
    if "attempts" in fields.values and (fields.integer("attempts") or 0) < 1:
        diagnostics.append(IgnoredFieldWarning("attempts", step_id, at=fields.written("attempts")))
    conditions = {}
    if "when" in fields.values:
        when = fields.within("when")
        if when.unknown:
            unknown["when"] = when.node
        conditions = {key: tuple(node.text for node in when.scalars(key)) for key in when.values}
    with_fields = fields.within("with")
    if with_fields.unknown:
        unknown["with"] = with_fields.node
    arguments = with_fields.node.entries if with_fields.node else {}
    for name, (_, value) in arguments.items():
        for node in scalars_in(value):
            texts.append((f"with.{name}", node))
    return ManifestStep(
        node=fields.node,
        id=id_node,
        step_id=step_id,
        capability=fields.scalar("capability"),
        uses=_uses(fields.within("uses")),
        needs=fields.scalars("needs"),
        arguments=arguments,
        when=conditions,
        branches=branches_of(conditions),
        unknown=unknown,
        fields=fields,
        texts=texts,
    )


def _uses(fields: Fields) -> Uses | None:
    for by in ("provider", "module"):
        if (name := fields.scalar(by)) and name.text:
            return Uses(by, name, fields.scalar("version"))
    return None


def _doubtful_ids(spec: Fields, steps: tuple[ManifestStep, ...]) -> frozenset[str] | None:
    """Returns the ids that malformed steps may have, or None if they may have any."""
    names = [step.unknown["id"] for step in steps if "id" in step.unknown]
    if spec.is_unknown("steps"):
        listed, written = spec.unknown.get("steps"), spec.node and spec.node.get("steps")
        if not spec.whole or not isinstance(listed, Sequence) or listed is not written:
            return None
        names += [item for item in listed.items if not isinstance(item, Mapping)]
    if not all(isinstance(name, Scalar) for name in names):
        return None
    return frozenset(n.text for n in names if isinstance(n, Scalar) and not is_null(n))


def explain_misplaced(
    diagnostics: list[Diagnostic], providers: Table[str | None, Provider]
) -> list[Diagnostic]:
    """Returns the diagnostics, with each misplaced field's error saying where it belongs.

    A step's field that its provider declares belongs under `with`; `providers` are by step id.
    A field of `spec` that a placeholder reads belongs under `variables` or `secrets`.
    """
    namespaces = {
        error.assumes: error.namespace
        for error in diagnostics
        if isinstance(error, UndefinedVariableError | UndefinedSecretError)
    }

    def explained(unknown: UnknownFieldError) -> Diagnostic:
        provider = providers.get(unknown.step_id) if unknown.step_id else None
        is_argument = provider and unknown.field in provider.fields
        parent = "with" if is_argument else namespaces.get(unknown.invalidates)
        if parent is None:
            return unknown
        belongs_in = f'under "{parent}"'
        return unknown.replace(belongs_in=belongs_in, suggestion=None, _advice=None, fix=None)

    return [
        explained(error) if isinstance(error, UnknownFieldError) else error for error in diagnostics
    ]
