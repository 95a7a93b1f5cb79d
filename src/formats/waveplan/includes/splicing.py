"""Merges a file's steps and its included steps into one workflow, prefixing the included ids."""

import posixpath
from collections.abc import Hashable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from .... import dag
from ....diagnostics import Diagnostic, Excerpt, ManifestError
from ....diagnostics.frozen import FrozenMap
from ....diagnostics.limits import TEXT_LIMIT, Limit
from ....diagnostics.secrecy.urls import FILLED_IN_LATER, password_spans
from ....diagnostics.source import Span
from ....manifest.codes.graph import DuplicateStepIdError
from ....manifest.codes.passwords import PasswordInTextError
from ....manifest.codes.planning import InvalidEffectsError
from ....manifest.conditions import parse_condition
from ....manifest.model import Manifest, ManifestStep, Uses
from ....pipeline.format import Request
from ....pipeline.manifests import Include
from ....pipeline.planning.checked import CheckedManifest, secrets_of
from ....pipeline.planning.selection import schedule
from ....pipeline.stage1_parse import STEP_LIMIT
from ....pipeline.stage4_graph import Graph, Read
from ....plan.effects.path_patterns import parse_pattern
from ....providers.actions import Command, Given, Placement
from ....providers.values import (
    Output,
    Parameter,
    Pending,
    Secret,
    Value,
    Waiting,
    joined,
    replace_pending,
)
from ....syntax.yaml.nodes import Scalar
from ....syntax.yaml.offsets import locate
from ..codes import InvalidCacheError
from ..fields import PASS_FIELDS
from ..stages.structure import branches_in

_STEP_LIMIT = STEP_LIMIT._replace(
    unit="steps, with those of included workflows", advice="include fewer or smaller workflows"
)
NEED_LIMIT = Limit(
    "needs",
    1_000_000,
    "needs between the steps of included workflows",
    "put one step between two large workflows, which needs the first",
)


class _Context(NamedTuple):
    """The settings that a file's steps inherit from the steps that include it."""

    origin: Placement | None  # None for the root file
    when: Mapping[str, tuple[str, ...]] = FrozenMap()
    at: Scalar | None = None  # where their errors are reported in the root file
    manual: bool = False
    # What they all wait for: an ordinary step's id, or the number of an included workflow.
    needs: frozenset[str | int] = frozenset()

    @property
    def prefix(self) -> str:
        return self.origin.prefix if self.origin else ""

    def names(self, step: ManifestStep) -> list[str]:
        """Returns the step's id in the plan, after that of its `each` if it has one."""
        return [f"{self.prefix}{name}" for name in dict.fromkeys([step.step_id, step.name])]


class _Members(NamedTuple):
    """The spliced steps that one step, or a whole file, stands for."""

    every: list[int]
    usual: list[int]  # those that its id means in `needs` and in a selection


def splice(
    root: CheckedManifest,
    includes: Mapping[int, Include],
    request: Request,
    origin: Placement | None = None,
) -> tuple[CheckedManifest | None, list[Diagnostic]]:
    """Returns the merged workflow of error-free files, and the errors that merging uncovers.

    All errors point into the root file. `origin` prefixes that file's own steps too.
    """
    splicer = _Splicer(root.manifest)
    try:
        splicer.add(root, includes, _Context(origin))
    except ManifestError as error:
        return None, list(error.diagnostics)
    whole = splicer.whole._replace(waves=dag.waves(splicer.graph.needs))
    whole, diagnostics = schedule(whole, request.format.engine_rules, request.steps, request.branch)
    diagnostics += (PasswordInTextError(at=at) for at in splicer.passwords)
    return whole, [*diagnostics, *passed_secrets(whole, secrets_of(whole))]


def passed_secrets(workflow: CheckedManifest, variables: Mapping[str, str]) -> Iterator[Diagnostic]:
    """Yields an error for each step that asks to inherit the variable of one of these secrets."""
    secrets = {variable: name for name, variable in variables.items()}
    for index, step in enumerate(workflow.graph.steps):
        for field in PASS_FIELDS:
            for node in step.fields.scalars(field):
                if secret := secrets.get(node.text):
                    at = workflow.graph.span(index)
                    yield InvalidCacheError(step.step_id, "pass-env", secret, field, at=at)


class _Splicer:
    """Gathers the steps of all files into one graph. Its methods raise ManifestError."""

    def __init__(self, manifest: Manifest) -> None:
        self.graph = Graph([], {}, {}, {}, {}, [], {}, set(), {})
        self.whole = CheckedManifest(manifest, self.graph, [], [], [], {})
        self.passwords: dict[Span, None] = {}  # passwords that a parameter completes
        self._step = manifest.steps[0]  # the step of the root file that is being spliced
        self._text_left, self._needs_left = TEXT_LIMIT.maximum, NEED_LIMIT.maximum
        self._owners: dict[str, tuple[int, str]] = {}  # the source step of each id
        self._numbers: dict[Hashable, int] = {}  # of the included workflows, by their settings
        self._included: dict[int, _Members] = {}  # by that number

    def add(
        self, workflow: CheckedManifest, includes: Mapping[int, Include], context: _Context
    ) -> _Members:
        """Adds the steps of a file, and of the files that it includes."""
        graph, members = workflow.graph, list[_Members]()
        inner = self._inner_contexts(workflow, includes, context)
        for index, step in enumerate(graph.steps):
            at, names = self._enter(step, context), context.names(step)
            for name in names:
                owner = id(step.fields), context.prefix
                if self._owners.setdefault(name, owner) != owner:
                    raise ManifestError([DuplicateStepIdError(name, at=at)])
            if index in inner:
                number, inside = inner[index]
                if number not in self._included:
                    file = includes[index]
                    self._included[number] = self.add(file.workflow, file.includes, inside)
                members.append(self._included[number])
            else:
                self.graph.indexes[names.pop()] = added = len(self.graph.steps)
                self._add_step(workflow, index, context, at)
                members.append(_Members([added], [added]))
            for name in names:
                self.graph.groups.setdefault(name, []).extend(members[-1].usual)
        for index, needs in graph.needs.items():
            for need, entry in needs.items():
                self._link(members[index].every, members[need].usual, context.at or entry)
        for read in graph.reads:
            producer = members[read.producer].every[0]
            reference = read.reference._replace(name=self.graph.name(producer))
            if context.at:
                reference = reference._replace(start=0, end=len(context.at.text))
            self.graph.reads.extend(
                Read(reader, producer, read.field, context.at or read.node, reference)
                for reader in members[read.reader].every
            )
        commands = workflow.commands
        usual = (each.usual for index, each in enumerate(members) if not commands[index].manual)
        every = (each.every for each in members)
        return _Members(sorted(set(chain(*every))), sorted(set(chain(*usual))))

    def _enter(self, step: ManifestStep, context: _Context) -> Scalar:
        """Notes which step of the root file is being spliced. Returns where to report errors."""
        if context.at is None:
            self._step = step
        at = context.at or step.id
        assert at is not None
        return at

    def _inner_contexts(
        self, workflow: CheckedManifest, includes: Mapping[int, Include], context: _Context
    ) -> dict[int, tuple[int, _Context]]:
        """Returns a number and a context for each step that includes a workflow.

        Includes that would make the same steps get the same number, and share those steps.
        """
        graph, inner = workflow.graph, dict[int, tuple[int, _Context]]()
        tested = {key for step in graph.steps for key in step.when}
        for index in filter(includes.__contains__, chain.from_iterable(workflow.waves)):
            step = graph.steps[index]
            needs = context.needs.union(
                inner[need][0] if need in inner else context.prefix + graph.name(need)
                for need in graph.needs[index]
            )
            # A group's status comes from its own steps, so one that is tested shares none.
            if any(f"steps.{name}.status" in tested for name in (step.step_id, step.name)):
                needs |= {context.prefix + step.name}
            inside = self._inside(step, includes[index], context)._replace(needs=needs)
            number = self._numbers.setdefault(_settings(inside), len(self._numbers))
            inner[index] = number, inside
        return inner

    def _link(self, steps: list[int], needs: list[int], at: Scalar) -> None:
        self._needs_left -= len(steps) * len(needs)
        if self._needs_left < 0:
            raise ManifestError([NEED_LIMIT.exceeded(at)])
        self._spend(len(steps) * sum(len(self.graph.name(need)) for need in needs), at)
        for step in steps:
            self.graph.needs[step].update(dict.fromkeys(needs, at))

    def _inside(self, step: ManifestStep, include: Include, context: _Context) -> _Context:
        """Returns the context of the workflow that a step includes."""
        at, groups = self._enter(step, context), context.names(step)
        outer, prefix, manifest = context.origin, f"{groups[-1]}/", include.workflow.manifest
        when, given = _conditions(step, context)
        parameters = {
            name: each._replace(value=self._moved(each.value, outer, at))
            for name, each in include.parameters.items()
        }
        for name, each in parameters.items():
            if each.options and not isinstance(each.value, str):
                given[prefix + name] = each
        origin = Placement(
            manifest=manifest,
            prefix=prefix,
            folder=posixpath.normpath(f"{outer.folder if outer else '.'}/{include.folder}"),
            groups=(*(outer.groups if outer else ()), *groups),
            parameters=parameters,
            secrets={name: prefix + name for name in manifest.secrets.values},
            given=given,
            priority=(outer.priority if outer else 0) + (step.fields.integer("priority") or 0),
            timeout_ns=manifest.timeout_ns or (outer.timeout_ns if outer else 0),
        )
        return _Context(origin, when, at, context.manual or bool(step.fields.flag("manual")))

    def _add_step(
        self, workflow: CheckedManifest, index: int, context: _Context, at: Scalar
    ) -> None:
        step, command = workflow.graph.steps[index], workflow.commands[index]
        arguments = workflow.arguments[index]
        added = len(self.graph.steps)
        if added == _STEP_LIMIT.maximum:
            raise ManifestError([_STEP_LIMIT.exceeded(self._step.fields.scalar("workflow") or at)])
        if origin := context.origin:
            when, given = _conditions(step, context)
            step_id = f"{origin.prefix}{step.step_id}"
            step = step._replace(step_id=step_id, when=when, branches=branches_in(when))
            if context.at:  # Planning reports its errors at these nodes.
                step = step._replace(id=at, uses=Uses("provider", at, None), arguments={})
            command = self._command(step, command, origin._replace(given=given), context.at)
            command = command._replace(manual=command.manual or context.manual)
            arguments = {name: self._moved(each, origin, at) for name, each in arguments.items()}
        self.graph.needs[added] = {}
        self.whole.commands[added] = command
        self.graph.steps.append(step)
        self.whole.providers.append(workflow.providers[index])
        self.whole.arguments.append(arguments)

    def _command(
        self, step: ManifestStep, command: Command, origin: Placement, stand_in: Scalar | None
    ) -> Command:
        at = step.id
        assert at is not None

        def moved(value: Value) -> Value:
            return self._moved(value, origin, at)

        ready, description = command.ready, step.fields.text("description")
        self._spend(sum(map(len, (step.name, command.script or "", ready, description))), at)
        folder = moved(command.dir or ".")
        assert isinstance(folder, str | Waiting)
        text = folder if isinstance(folder, str) else folder.sketch
        if parse_pattern("path", text) is None:
            error = InvalidEffectsError(step.step_id, Excerpt(text, at), "outside", at=at)
            raise ManifestError([error])
        if origin.folder != ".":
            folder = joined([f"{origin.folder}/", folder])
        return command._replace(
            run=tuple(map(moved, command.run)),
            ready=ready if isinstance(ready, str) else tuple(map(moved, ready)),
            prompt=moved(command.prompt),
            env={name: moved(value) for name, value in command.env.items()},
            dir=posixpath.normpath(folder) if isinstance(folder, str) else folder,
            paths={
                access: [(stand_in or node, moved(value)) for node, value in entries]
                for access, entries in command.paths.items()
            },
            origin=origin,
        )

    def _moved(self, value: Value, origin: Placement | None, at: Scalar) -> Value:
        """Returns the value with its ids prefixed and its parameters substituted."""
        if origin is None:
            return value

        def move(pending: Pending) -> Value:
            if isinstance(pending, Secret):
                return Secret(origin.secrets[pending.name])
            assert isinstance(pending, Waiting)
            pieces = [_piece(part, origin) for part in pending.parts]
            for piece in pieces:
                self._spend(len(repr(piece)), at)
            whole = joined(pieces)
            if passwords := _passwords_in(whole):
                # A password within a single piece was already checked in its own file.
                for password in sorted(
                    passwords.difference(*map(_passwords_in, [pending, *pieces]))
                ):
                    self.passwords[self._written(password, at)] = None
            return whole

        self._spend(len(repr(value)), at)
        return replace_pending(value, move)

    def _written(self, password: str, at: Scalar) -> Span:
        """Returns the span of the password or of part of it in the root file. Defaults to `at`."""
        given = [node for field, node in self._step.texts if field.startswith("with.")]
        variables = self.whole.manifest.variables
        names = [n for n in variables.values if any(f"variables.{n}" in g.text for g in given)]
        read = list(filter(None, map(variables.scalar, names)))
        for node in (*given, *read):
            if (start := node.text.find(password)) >= 0:
                return locate(node, start, start + len(password))
        return next((node for node in (*given, *read) if node.text and node.text in password), at)

    def _spend(self, size: int, at: Scalar) -> None:
        self._text_left -= size
        if self._text_left < 0:
            raise ManifestError([TEXT_LIMIT.exceeded(at)])


def _settings(inside: _Context) -> Hashable:
    """Returns all that decides which steps an include makes, apart from their ids."""
    origin = inside.origin
    assert origin is not None
    when = frozenset((key, frozenset(values)) for key, values in inside.when.items())
    file = id(origin.manifest), origin.folder
    parameters = frozenset(origin.parameters.items())
    return file, parameters, inside.needs, when, inside.manual, origin.timeout_ns


def _passwords_in(value: object) -> set[str]:
    parts = value.parts if isinstance(value, Waiting) else [value]
    text = "".join(part if isinstance(part, str) else FILLED_IN_LATER for part in parts)
    return {text[start:end] for start, end in password_spans(text)}


def _piece(part: str | Output | Parameter, origin: Placement) -> str | Output | Waiting:
    if isinstance(part, Parameter):
        value = origin.parameters[part.name].value
        assert isinstance(value, str | Waiting)
        return value
    return Output(origin.prefix + part.step) if isinstance(part, Output) else part


def _conditions(
    step: ManifestStep, context: _Context
) -> tuple[dict[str, tuple[str, ...]], dict[str, Given]]:
    """Returns the step's `when` merged with the inherited one, and the parameters it tests."""
    origin = context.origin
    if origin is None:
        return dict(step.when), {}
    when, given = dict(context.when), dict(origin.given)
    for key, values in step.when.items():
        condition = parse_condition(key)
        assert condition is not None
        subject, name = condition
        if subject == "parameter":
            match parameter := origin.parameters[name]:
                case Given(Waiting((Parameter(outer),))):
                    key = f"parameters.{outer}"
                case _:
                    key = f"parameters.{origin.prefix}{name}"
                    given[origin.prefix + name] = parameter
        elif subject != "branch":
            key = f"steps.{origin.prefix}{name}.{subject}"
        allowed = set(when.get(key, values))
        when[key] = tuple(value for value in values if value in allowed)
    return when, given
