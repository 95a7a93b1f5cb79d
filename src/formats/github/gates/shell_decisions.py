"""Reduces a bash script to the decisions that say how it ends. The script is never run.

It is evaluated for all values of its inputs at once. Evaluation forks where a command tests an
input, and forks that reach the same command with the same variables merge again. So a script that
checks its needs one by one takes linear work.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeAlias, get_args
from weakref import WeakKeyDictionary

from ....diagnostics.source import Source
from ..expressions.parser import ExpressionError
from ..job_rules import Ending, ScriptDecision
from .script_inputs import ScriptInputs, UnsupportedError
from .shell_commands import ERREXIT, SPECIAL_VARIABLE, CommandEvaluator, UndecidedError
from .shell_flow import FlowCommand, Target, parse_script

_MAX_STATES = 5_000
_MAX_WORK, _WORK_OF_PARSING = 100_000, 100  # in states, for all the scripts of a file

_Env: TypeAlias = tuple[tuple[tuple[str, str], ...], ...]
_Reading: TypeAlias = tuple[ScriptDecision, ...] | Ending
# Each file's scripts, with the work that each took. The plan and the findings must read them alike.
_READINGS: WeakKeyDictionary[Source, dict[object, tuple[_Reading, int]]] = WeakKeyDictionary()


class _ScriptState(NamedTuple):
    command: FlowCommand
    variables: frozenset[tuple[str, tuple[str, ...]]]
    assumed: tuple[tuple[str, str], ...] = ()  # the markers' values, for this command only


_Successor: TypeAlias = _ScriptState | Ending


class _Fork(NamedTuple):
    expression: str | None  # None if nothing that a simulation knows picks the successor
    cases: Mapping[str, _Successor]
    otherwise: _Successor


def decide_script(script: str, env: _Env, needs: tuple[str, ...], file: Source) -> _Reading:
    """Returns a script's decisions under `bash -e`, or its ending if that is always the same.

    `env` holds the variables of the workflow, the job and the step, in that order. Once the
    file's scripts have taken too much work, any further one ends as "unknown".
    """
    readings = _READINGS.setdefault(file, {})
    if (key := (script, env, needs)) not in readings:
        if sum(work for _, work in readings.values()) > _MAX_WORK:
            return "unknown"
        readings[key] = _reading_and_work(*key)
    return readings[key][0]


@lru_cache(maxsize=64)  # The editor and the search for typos read many versions of a file.
def _reading_and_work(script: str, env: _Env, needs: tuple[str, ...]) -> tuple[_Reading, int]:
    inputs = ScriptInputs(needs)
    values: dict[str, str] = {}
    reading = None
    with suppress(UnsupportedError, ExpressionError):
        for level in env:
            values |= {name: inputs.substitute(text, values) for name, text in level}
        if any(SPECIAL_VARIABLE.fullmatch(name) for name in values):
            raise UnsupportedError
        entry = parse_script(inputs.substitute(script, values))
        start = _at(entry, {ERREXIT: (), **{name: (text,) for name, text in values.items()}})
        # A script that collects the names of failed jobs has a state for each set of them.
        reading = _decisions(start, inputs, False) or _decisions(start, inputs, True)
    return reading or "unknown", _WORK_OF_PARSING + inputs.work


def _at(target: Target, variables: Mapping[str, tuple[str, ...]]) -> _Successor:
    if isinstance(target, FlowCommand):
        return _ScriptState(target, frozenset(variables.items()))
    return target


def _step(state: _ScriptState, inputs: ScriptInputs, forgets: bool) -> _Fork:
    """Evaluates one command, and returns what may follow it."""
    command = state.command
    shell = CommandEvaluator(inputs, dict(state.variables), dict(state.assumed), forgets)
    try:
        outcome = shell.evaluate(command)
    except UnsupportedError:
        outcome = "unknown"
    except UndecidedError as fork:
        marker, expression = fork.marker, inputs.by_marker[fork.marker].expression

        def assuming(text: str | None) -> _Successor:
            if text is None:
                return "unknown"
            return state._replace(assumed=(*state.assumed, (marker, text)))

        cases = {value: assuming(text) for value, text in fork.cases.items()}
        return _Fork(expression, cases, assuming(fork.otherwise))
    if isinstance(outcome, str):
        return _Fork(None, {}, outcome)
    if not outcome and not command.is_tested and ERREXIT in shell.variables:
        return _Fork(None, {}, "failed")
    target = command.on_success if outcome else command.on_failure
    return _Fork(None, {}, _at(target, shell.variables))


def _decisions(
    start: _Successor, inputs: ScriptInputs, forgets: bool
) -> tuple[ScriptDecision, ...] | Ending | None:
    """Visits every state after its successors, and builds one decision for each distinct fork.

    Returns None if there are too many states.
    """
    table = _DecisionTable()
    forks: dict[_ScriptState, _Fork] = {}
    done: dict[_Successor, int | Ending] = {ending: ending for ending in get_args(Ending)}
    stack = [start]
    while stack:
        state = stack.pop()
        if isinstance(state, str) or state in done:
            continue
        if fork := forks.get(state):
            cases = {value: done[each] for value, each in fork.cases.items()}
            done[state] = table.add(fork.expression, cases, done[fork.otherwise])
        elif len(forks) < _MAX_STATES:
            inputs.work += 1 + len(state.variables) // 20
            forks[state] = fork = _step(state, inputs, forgets)
            stack += [state, fork.otherwise, *fork.cases.values()]
        else:
            return None
    root = done[start]
    return root if isinstance(root, str) else table.reachable_from(root)


class _DecisionTable:
    """Decisions without duplicates. A decision refers only to earlier ones."""

    def __init__(self) -> None:
        self._decisions: list[ScriptDecision] = []
        self._indexes: dict[ScriptDecision, int] = {}

    def add(
        self, expression: str | None, cases: Mapping[str, int | Ending], otherwise: int | Ending
    ) -> int | Ending:
        if expression is None:
            return otherwise if set(cases.values()) <= {otherwise} else "unknown"
        targets = {value: self._skip(each, expression, value) for value, each in cases.items()}
        if len(cases) > 1:  # The cases are all the values that the input can have.
            otherwise = list(targets.values())[-1]
        kept = tuple((value, each) for value, each in targets.items() if each != otherwise)
        if not kept:
            return otherwise
        decision = ScriptDecision(expression, kept, otherwise)
        if decision not in self._indexes:
            self._indexes[decision] = len(self._decisions)
            self._decisions.append(decision)
        return self._indexes[decision]

    def _skip(self, target: int | Ending, expression: str, value: str) -> int | Ending:
        """Skips the decisions that ask again for a value that is known."""
        while isinstance(target, int) and self._decisions[target].expression == expression:
            target = self._decisions[target].target(value)
        return target

    def reachable_from(self, root: int) -> tuple[ScriptDecision, ...]:
        """Returns the decisions that `root` leads to, renumbered. `root` is the last."""
        used: set[int | Ending] = {root}
        for index in range(root, -1, -1):
            if index in used:
                used.update(self._decisions[index].targets)
        indexes = sorted(each for each in used if isinstance(each, int))
        new: dict[int | Ending, int] = {old: number for number, old in enumerate(indexes)}
        return tuple(
            ScriptDecision(
                expression,
                tuple((value, new.get(each, each)) for value, each in cases),
                new.get(otherwise, otherwise),
            )
            for expression, cases, otherwise in (self._decisions[index] for index in indexes)
        )
