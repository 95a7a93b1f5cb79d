"""Stage 7 of `waveplan/v1`: binds what each step runs, with its environment and its files."""

from collections.abc import Iterator

from ....diagnostics import Diagnostic
from ....diagnostics.base import Excerpt
from ....manifest.capabilities import ACCESSES
from ....manifest.codes.planning import InvalidEffectsError
from ....manifest.model import Manifest, ManifestStep
from ....pipeline.stage7_with.binder import Binder, key_at
from ....plan.effects.path_patterns import parse_pattern
from ....providers.actions import Command
from ....providers.catalogue import Provider
from ....providers.command import nul_error
from ....providers.filling import WITH_PLACEHOLDER, fill, items_of, spaced
from ....providers.values import Broken, Secret, Value, Waiting, pending_in
from ....syntax.shapes.codes import InvalidValueError, WrongTypeError
from ....syntax.yaml.nodes import Scalar, is_null
from ..codes import InvalidCacheError
from ..fields import PASS_FIELDS


def bind_command(
    binder: Binder,
    manifest: Manifest,
    step: ManifestStep,
    provider: Provider | None,
    arguments: dict[str, Value],
) -> Command:
    """Returns the step's command. A function's `with` is added to `arguments`."""
    binder.begin(step)
    fields, diagnostics = step.fields, binder.diagnostics
    command = _of_provider(binder, step, provider, arguments) if provider else Command()
    bound: dict[str, list[tuple[Scalar, Value]]] = {}
    for field, node in step.texts:
        if field.startswith("with."):
            continue
        value = binder.text(node, takes_secret=field.startswith("env."))
        if _has_nul(value):
            diagnostics.append(nul_error(field, step.step_id, node))
        bound.setdefault(field, []).append((node, value))
    if script := _script(binder, step, "run"):
        command = command._replace(script=script)
    elif "call" in fields.values:
        command = command._replace(call=fields.text("call"))
        arguments |= binder.keywords()
    elif "workflow" in fields.values:
        arguments |= {name: _parameter(binder, step, name) for name in step.arguments}
    own_env = {name: bound[f"env.{name}"][0][1] for name in fields.within("env").values}
    # A provider's own `cache` gives way to these flags.
    cache = False if fields.flag("service") or fields.flag("interactive") else fields.flag("cache")
    command = command._replace(
        run=tuple(value for _, value in bound.get("run", ())) or command.run,
        prompt=bound["ask.prompt"][0][1] if "ask.prompt" in bound else None,
        workflow=bound["workflow"][0][1] if "workflow" in bound else None,
        env={**command.env, **own_env},
        dir=_folder(step, *bound["dir"][0], diagnostics) if "dir" in bound else None,
        paths={access: bound[access] for access in ACCESSES if access in bound},
        cache=command.cache if cache is None else cache,
        declares_files=_declares_files(step, provider),
        ready=_script(binder, step, "ready") or tuple(value for _, value in bound.get("ready", ())),
        shell=fields.text("shell") or manifest.execution.text("shell", "sh"),
        manual=bool(fields.flag("manual")),
    )
    diagnostics += _check_passed(step, manifest)
    if command.cache and not fields.is_unknown("cache"):
        diagnostics += _check_cache(step, command, arguments)
    return command


def _script(binder: Binder, step: ManifestStep, field: str) -> str | None:
    """Returns the field's text, or None if it is not a script."""
    if not isinstance(script := step.fields.values.get(field), Scalar):
        return None
    binder.fits(len(script.text.encode()), script)
    if "\0" in script.text:
        binder.diagnostics.append(nul_error(field, step.step_id, script))
    return script.text


def _parameter(binder: Binder, step: ManifestStep, name: str) -> Value:
    """Returns a value for an included workflow, which is text as it is written."""
    (key, node), field = step.arguments[name], f"with.{name}"
    if not isinstance(node, Scalar) or is_null(node):
        kind, at = ("null", key) if is_null(node) else (node.kind, node)
        advice = "a parameter takes text"
        error: Diagnostic = WrongTypeError(field, step.step_id, "string", kind, None, advice, at=at)
    elif isinstance(value := binder.text(node, takes_secret=True), Secret):
        advice = "declare the secret in the workflow that uses it"
        error = InvalidValueError(field, step.step_id, "cannot be a secret", None, advice, at=node)
    elif _has_nul(value):
        error = nul_error(field, step.step_id, node)
    else:
        return value
    binder.diagnostics.append(error)
    return Broken.VALUE


def _of_provider(
    binder: Binder, step: ManifestStep, provider: Provider, arguments: dict[str, Value]
) -> Command:
    """Returns the provider's command, with the step's `with` filled in."""
    declared = provider.command
    assert declared is not None
    templates = list(map(str, [*declared.run, *declared.env.values()]))
    names = [name for template in templates for name in WITH_PLACEHOLDER.findall(template)]
    program = WITH_PLACEHOLDER.findall(templates[0]) if declared.run else []
    used = {name: arguments[name] for name in names if name in arguments}
    mistakes = [
        error for name in used if (error := _unusable(step, name, used[name], name in program))
    ]
    binder.diagnostics += mistakes
    sizes = {name: len(repr(value)) for name, value in used.items()}
    size = sum(map(len, templates)) + sum(sizes.get(name, 0) for name in names)
    if mistakes or not binder.fits(size, key_at(step, ())):
        return Command(cache=declared.cache)
    env = {name: fill(str(template), used) for name, template in declared.env.items()}
    return declared._replace(
        run=tuple(value for template in declared.run for value in fill(str(template), used)),
        env={name: spaced(values) for name, values in env.items() if values},
    )


def _unusable(step: ManifestStep, name: str, value: Value, is_program: bool) -> Diagnostic | None:
    """Returns an error if a field of `with` cannot be a part of a command."""
    items, field, at = items_of(value), f"with.{name}", key_at(step, (name,))
    if any(map(_has_nul, items)):
        return nul_error(field, step.step_id, at)
    if any(isinstance(item, list | dict) for item in items):
        problem, advice = "cannot be given to a program", "write text, or a list of text"
    elif is_program and items[:1] in ([], [""]):
        problem, advice = "may not be empty", "name the program"
    else:
        return None
    return InvalidValueError(field, step.step_id, problem, None, advice, at=at)


def _has_nul(value: Value) -> bool:
    parts = value.parts if isinstance(value, Waiting) else (value,)
    return any(isinstance(part, str) and "\0" in part for part in parts)


def _folder(step: ManifestStep, node: Scalar, value: Value, diagnostics: list[Diagnostic]) -> Value:
    """Returns `dir` normalised. If it has run-time values, only its fixed text is checked."""
    if not isinstance(value, str | Waiting):
        return value
    place = parse_pattern("path", value if isinstance(value, str) else value.sketch)
    if place is None:
        quoted = Excerpt(value if isinstance(value, str) else node.text, node)
        diagnostics.append(InvalidEffectsError(step.step_id, quoted, "outside", at=node))
    return place.text if place and isinstance(value, str) else value


def _declares_files(step: ManifestStep, provider: Provider | None) -> bool:
    return any(
        access in step.fields.values or (provider and provider.effects.get(access))
        for access in ("reads", "writes")
    )


def _check_passed(step: ManifestStep, manifest: Manifest) -> Iterator[Diagnostic]:
    """Checks the variables that `passEnv` and `passThroughEnv` name."""
    keyed = {node.text for node in step.fields.scalars("passEnv")}
    for field in PASS_FIELDS:
        for node in step.fields.scalars(field):
            if secret := manifest.secret_in(node.text):
                yield InvalidCacheError(step.step_id, "pass-env", secret, field, at=node)
            elif field == "passThroughEnv" and node.text in keyed:
                yield InvalidCacheError(step.step_id, "both-lists", None, field, node.text, at=node)


def _check_cache(
    step: ManifestStep, command: Command, arguments: dict[str, Value]
) -> Iterator[Diagnostic]:
    fields = step.fields
    at = step.uses.name if step.uses and "cache" not in fields.values else fields.key("cache")
    given = pending_in([arguments, *command.env.values()])
    if secret := next((each for each in given if isinstance(each, Secret)), None):
        yield InvalidCacheError(step.step_id, "secret", secret.name, at=at)
