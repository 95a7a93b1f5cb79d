"""Checks one entry of a catalogue: its schema, its command, and the fields that it refers to."""

import re
from collections.abc import Iterator

from ..diagnostics import Diagnostic
from ..diagnostics.source import Span
from ..diagnostics.spelling import Speller
from ..diagnostics.wording import did_you_mean, quote
from ..manifest.capabilities import ACCESSES
from ..manifest.fields import CAPABILITY
from ..manifest.placeholders import placeholder_for
from ..syntax.shapes.codes import InvalidValueError, MissingFieldError, WrongTypeError
from ..syntax.shapes.validated import Fields
from ..syntax.yaml.edits import guess
from ..syntax.yaml.nodes import Scalar, Sequence, scalars_in
from ..syntax.yaml.offsets import locate
from .command import argument_mistakes, environment_mistakes, nul_error, own_tag, tag_error
from .filling import WITH_PLACEHOLDER
from .schema.defaults import DefaultChecker
from .schema.field import Field, WithSchema
from .schema.mistakes import schema_mistakes

# Text that is clearly meant as a placeholder. `{{name}}` and `${name}` may be directory names.
_INTENDED_PLACEHOLDER = re.compile(r"\$\{\{[^{}/$]*\}{0,2}|\$?\{\{?\s*with\.[\w-]+\s*\}\}?")


def check_entry(
    entry: Fields,
    schema: WithSchema,
    seen: set[tuple[str, ...]],
    defaults: DefaultChecker,
    speller: Speller,
) -> Iterator[Diagnostic]:
    """Yields the entry's errors, and adds it to the providers in `seen`."""
    identity = tuple(map(entry.text, ("name", "module", "capability", "version")))
    if identity in seen and (name := entry.scalar("name") or entry.scalar("module")):
        problem = "is declared twice with one capability and version"
        yield InvalidValueError(name.text, None, problem, None, "keep one of them", at=name)
    seen.add(identity)
    yield from _check_action(entry)
    node = entry.written("with") if "with" in entry.values else None
    mistakes = schema_mistakes(node, schema.root, speller=speller) if node else []
    if node and (mistakes := mistakes or defaults.check(node, schema)):
        yield from mistakes
    elif not entry.is_unknown("with"):
        arguments = schema.arguments
        yield from _check_effects(entry.within("effects"), arguments)
        yield from _check_command(entry, arguments)
        yield from _check_behaviour(entry.within("behaviour"), arguments)


def _check_behaviour(behaviour: Fields, arguments: Field) -> Iterator[Diagnostic]:
    """Yields an error for each field that `behaviour` names but `with` does not declare."""
    for name in ("binaryFields", "shellFields"):
        for node in behaviour.scalars(name):
            if arguments.child(node.text) is None:
                yield from _check_name(name, node.text, node, arguments)


def _check_effects(effects: Fields, arguments: Field) -> Iterator[Diagnostic]:
    """Yields an error for each field or placeholder that cannot supply a path."""
    for place in (place for access in ACCESSES for place in effects.records(access)):
        if (node := place.scalar("field")) and node.text:
            yield from _check_name("field", node.text, node, arguments)
        for form in ("path", "tree", "glob"):
            if node := place.scalar(form):
                yield from _check_placeholders(form, node, arguments)


def _check_action(entry: Fields) -> Iterator[Diagnostic]:
    """Yields the errors in `run`, `call` and `env`. With no command, a capability is required."""
    assert entry.node is not None
    actions = [name for name in ("run", "call") if name in entry.values or entry.is_unknown(name)]
    if "run" in entry.values and "call" in entry.values:
        problem, at = 'cannot stand beside "run"', entry.key("call")
        yield InvalidValueError("call", None, problem, None, "keep one of them", at=at)
    if "run" in entry.values:
        if isinstance(run := entry.written("run"), Sequence):
            yield from argument_mistakes(run, None)
        else:
            advice = "list the program and its arguments, as in [sh, -c, SCRIPT]"
            yield WrongTypeError("run", None, "array", run.kind, None, advice, at=run)
    yield from environment_mistakes(entry.within("env"), None)
    if actions:
        return
    if stray := next((name for name in ("env", "cache") if name in entry.values), None):
        problem, advice = 'has no meaning without "run" or "call"', "add one, or remove this"
        yield InvalidValueError(stray, None, problem, None, advice, at=entry.key(stray))
    elif "capability" not in entry.values and not entry.is_unknown("capability"):
        first = next(iter(entry.node.entries.values()), [entry.node])[0]
        heading = entry.key("capability") if "capability" in entry.node.entries else first
        yield MissingFieldError("capability", "providers[]", None, CAPABILITY.example, at=heading)


def _check_command(entry: Fields, arguments: Field) -> Iterator[Diagnostic]:
    """Yields an error for each placeholder in `run` and `env` that cannot supply text."""
    run = scalars_in(entry.written("run")) if "run" in entry.values else []
    env = entry.within("env")
    texts = [("run", node) for node in run]
    texts += [("env", node) for name in env.values if (node := env.scalar(name))]
    for form, node in texts:
        yield from _check_placeholders(form, node, arguments)
        if "\0" in node.text:
            yield nul_error(form, None, node)
        if tag := own_tag(node):
            yield tag_error(form, None, tag)
        for match in WITH_PLACEHOLDER.finditer(node.text):
            field, at = arguments.child(match[1]), locate(node, *match.span())
            is_whole = match[0] == node.text
            if field and _may_be_secret(field) and not (form == "env" and is_whole):
                problem = f"makes text of the secret field {quote(match[1])}"
                advice = 'make it the whole value of a variable in "env"'
            elif field and run and node is run[0] and not _is_always_given(match[1], arguments):
                problem = f"takes its program from {quote(match[1])}, which may be absent"
                advice = "make that field required, or give it a default"
            else:
                continue
            yield InvalidValueError(form, None, problem, None, advice, at=at)


def _may_be_secret(field: Field) -> bool:
    item = field.child(0) if "array" in field.kinds else None
    return field.secret or bool(item and item.secret)


def _is_always_given(name: str, arguments: Field) -> bool:
    return name in arguments.required or name in arguments.defaults


def _check_placeholders(form: str, node: Scalar, arguments: Field) -> Iterator[Diagnostic]:
    for attempt in _INTENDED_PLACEHOLDER.finditer(node.text):
        at = locate(node, *attempt.span())
        if match := WITH_PLACEHOLDER.fullmatch(attempt[0]):
            yield from _check_name(form, match[1], at, arguments)
            continue
        words = re.findall(r"[\w-]+", attempt[0])
        names = (w if w in arguments.names else Speller(arguments.names).closest(w) for w in words)
        meant = next(filter(None, reversed(list(names))), None)
        placeholder = meant and placeholder_for("with", meant)
        advice = did_you_mean(placeholder, 'name a field of "with"')
        problem = "takes no placeholder but ${{ with.NAME }}"
        fix = guess(at.part(at.start, at.end), placeholder)
        yield InvalidValueError(form, None, problem, None, advice, at=at, fix=fix)


def _check_name(form: str, name: str, at: Span, arguments: Field) -> Iterator[Diagnostic]:
    kinds = {"string", "array", *(() if form == "field" else ("number", "integer", "boolean"))}
    field, in_command = arguments.child(name), form in ("run", "env")
    kinds |= {"secret"} if in_command else set()
    meant = None if field else Speller(arguments.names).closest(name)
    if field is None:
        problem = f'names {quote(name)}, which "with" does not declare'
        advice = did_you_mean(meant, "declare it there")
    elif kinds.isdisjoint(field.kinds):
        problem = f"names {quote(name)}, which cannot hold {'text' if in_command else 'a path'}"
        advice = "name a field of text, or of a list of text"
    else:
        return
    placeholder = meant and placeholder_for("with", meant)
    is_bare = form in ("field", "binaryFields", "shellFields")
    fix = guess(at, meant) if is_bare else guess(at.part(at.start, at.end), placeholder)
    yield InvalidValueError(form, None, problem, None, advice, at=at, fix=fix)
