"""Traces diagnostics back to a typo, by trying small repairs of the text.

A repair is accepted if it removes some diagnostics and adds no error. Those diagnostics are then
replaced by a single one at the typo.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from ...diagnostics import Diagnostic
from ...diagnostics.source import Source
from ...syntax.shapes.codes import InvalidValueError, UnknownFieldError, WrongTypeError
from ...syntax.shapes.declarations import ListOf, MapOf, Record, Shape
from ...syntax.yaml import repairs
from ...syntax.yaml.codes import DuplicateKeyError, YamlSyntaxError
from ...syntax.yaml.events import error_offset
from ...syntax.yaml.repairs import Line, Repair
from ...syntax.yaml.slips import LOST_COLON
from ...syntax.yaml.syntax import is_vague
from .codes import MisreadLineError

# How many characters one search may parse and compile. This keeps it under a second.
_PARSED, _COMPILED = 8_000_000, 300_000
_MAX_STARTING_POINTS = 4
_MAX_REPAIRS, _MAX_TRIALS = 500, 30
_SECONDARY_CODES = ("suspicious-", "literal-", "undefined-", "unknown-", "missing-", "with-missing")
# Warnings which show that the engine ignores some text.
_UNREAD_CODES = {"unused-variable", "unused-secret", "with-unknown", "never-runs", "no-steps"}


class _Trial(NamedTuple):
    repair: Repair
    resolved: list[Diagnostic]
    new: int  # how many diagnostics it uncovers
    is_final: bool  # whether no remaining diagnostic suggests another typo


def trace_typos(
    diagnostics: list[Diagnostic],
    shapes: list[Record],
    diagnose: Callable[[str], list[Diagnostic]],
    has_open_keys: bool,
) -> list[Diagnostic]:
    """Returns the diagnostics, with all those that one typo caused merged into one.

    `diagnose` returns the diagnostics of another text. `shapes` are the formats that it may have.
    `has_open_keys` means that the format accepts keys which its shape does not list.
    """
    first, source = diagnostics[0], diagnostics[0].at.source
    is_explained = (
        isinstance(first, YamlSyntaxError)
        and not is_vague(first)
        and first.problem != LOST_COLON[0]
    )
    if is_explained or len(source.text) * 3 > _COMPILED:
        return diagnostics
    # Diagnose again without the caller's options, or a repair would seem to fix their errors.
    # A syntax error never comes from the options.
    before = diagnostics if isinstance(first, YamlSyntaxError) else diagnose(source.text)
    most = min(_MAX_TRIALS, _COMPILED // len(source.text))
    trials: list[_Trial] = []
    for repair in islice(_readable_repairs(source, before, shapes), most):
        trial = _try(repair, before, diagnose)
        if trial and not (has_open_keys and _only_moves_a_duplicate(trial)):
            trials.append(trial)
            if trial.is_final:
                break
    explained: set[Diagnostic] = set()
    slips = []
    for trial in sorted(trials, key=lambda trial: (trial.new - len(trial.resolved), trial.new)):
        if explained.isdisjoint(trial.resolved):
            explained.update(trial.resolved)
            slips.append(_diagnostic(trial))
    places = {(each.code, each.at) for each in explained}
    return [*slips, *(each for each in diagnostics if (each.code, each.at) not in places)]


def _readable_repairs(
    source: Source, diagnostics: list[Diagnostic], shapes: list[Record]
) -> Iterator[Repair]:
    """Yields the repairs that give valid YAML, those with consistent indentation first."""
    uneven, most = [], min(_MAX_REPAIRS, _PARSED // len(source.text))
    for repair in islice(_repairs(source, diagnostics, shapes), most):
        if error_offset(text := repair.apply()) is None:
            if repair.kind != "character" and (rank := repairs.unevenness(text)):
                uneven.append((rank, repair))
            else:
                yield repair
    yield from (repair for _, repair in sorted(uneven, key=lambda pair: pair[0]))


def _repairs(
    source: Source, diagnostics: list[Diagnostic], shapes: list[Record]
) -> Iterator[Repair]:
    lines = repairs.lines_of(source.text)
    starts = [line.start for line in lines]
    leads = sorted(diagnostics, key=_precedence)[:_MAX_STARTING_POINTS] if lines else []
    marks = [offset for each in leads for offset in (each.at.start, each.at.end)]
    shown = list(dict.fromkeys(max(bisect_right(starts, offset) - 1, 0) for offset in marks))
    near = (each for index in shown for each in repairs.suspects(lines, index))
    indexes = list(dict.fromkeys([*shown, *near]))
    # A free-form mapping could be the parent of any line, so require other evidence for it.
    may_be_free = any(
        each.stage == "parse" or each.code.startswith(("undefined-", "with-"))
        for each in diagnostics
    )
    for index in indexes:
        yield from repairs.character_repairs(source, lines[index])
    if not any(map(_may_be_layout, leads)):
        return
    fields = [field for shape in shapes for field in _fields(shape)]
    lost_names = _undeclared(source.text)
    for group in (indexes[:2], indexes[2:4], indexes[4:]):
        for index in group:
            yield from repairs.layout_repairs(source, lines, index)
        for index in group:
            headings = _headings(lines[index], fields, lost_names, may_be_free)
            yield from repairs.heading_repairs(source, lines, index, headings)


def _may_be_layout(diagnostic: Diagnostic) -> bool:
    """Whether a misplaced line could cause it. A safe fix or a suggestion rules that out."""
    if diagnostic.range.start.line < diagnostic.range.end.line:
        return True
    if (fix := diagnostic.fix) and (fix.safe or diagnostic.data.get("suggestion")):
        return False
    if diagnostic.code in ("wrong-type", "with-kind-mismatch"):
        return any(kind in diagnostic.data.values() for kind in ("object", "array"))
    return diagnostic.stage == "parse" or diagnostic.code in ("unknown-field", "with-unknown")


def _precedence(diagnostic: Diagnostic) -> tuple[bool, bool, int]:
    is_late = diagnostic.stage not in ("parse", "structure")
    return diagnostic.code == "missing-field", is_late, diagnostic.at.start


def _headings(
    line: Line, fields: list[tuple[str, Shape]], lost_names: list[str], may_be_free: bool
) -> list[str]:
    """Returns the parent lines that may be missing above a line. `NAME` is an unknown name."""
    key = re.match(r"[ -]*([\w-]*)(:?)", line.text)
    assert key is not None
    fitting, free = [], []
    for name, shape in fields:
        record = shape.item if isinstance(shape, ListOf) else shape
        if line.is_item != isinstance(shape, ListOf):
            if isinstance(record, Record) and record.named_by and key[1] in record.fields:
                ids = [f"{record.named_by}: {each}" for each in lost_names]
                fitting += [f"- {each}" for each in ids]
        elif isinstance(record, Record):
            names = lost_names if name == "NAME" else [name]
            fitting += [f"{each}:" for each in names if key[1] in record.fields]
        elif may_be_free and isinstance(shape, MapOf | ListOf):
            free.append(f"{'branch' if name == 'NAME' else name}:")
    return list(dict.fromkeys([*fitting, *free]))


def _undeclared(text: str) -> list[str]:
    """Returns up to three names that are used but never declared, followed by `NAME`."""
    uses = re.findall(r"\b(?:steps|secrets)\.([\w-]+)|needs:\s*(\[[^\]\n]*|(?:- \S+\s*)+)", text)
    used = dict.fromkeys(re.findall(r"\w[\w-]*", " ".join(map("".join, uses))))
    declared = set(map("".join, re.findall(r"""\bid: ["']?([\w-]+)|(?<![\w-])([\w-]+):""", text)))
    return [*[name for name in used if name not in declared][:3], "NAME"]


def _fields(shape: Shape) -> Iterator[tuple[str, Shape]]:
    """Yields the name and shape of every field in and below a shape."""
    if isinstance(shape, ListOf):
        yield from _fields(shape.item)
    elif isinstance(shape, MapOf | Record):
        fields = shape.fields if isinstance(shape, Record) else {"NAME": shape.value}
        for name, field in fields.items():
            yield name, field
            yield from _fields(field)


def _try(
    repair: Repair, before: list[Diagnostic], diagnose: Callable[[str], list[Diagnostic]]
) -> _Trial | None:
    """Returns the diagnostics that a repair resolves, or None if the repair is implausible."""
    after = {(each.code, each.at.start): each for each in diagnose(repair.apply())}
    places = [(each.code, repair.moved(each.at.start)) for each in before]
    resolved = [each for each, place in zip(before, places, strict=True) if place not in after]
    new = [after[place] for place in after.keys() - places]
    errors = [each for each in new if each.severity == "error"]
    if isinstance(before[0], YamlSyntaxError):  # It hid the mistakes of later stages.
        errors = [each for each in errors if each.stage in ("parse", "structure")]
    if errors or not resolved:
        return None
    if repair.kind != "character" and not isinstance(before[0], YamlSyntaxError):
        # Moving a line to where nothing reads it makes any mistake seem fixed.
        only_unknown_keys = all(
            isinstance(e, UnknownFieldError) and not e.belongs_in for e in resolved
        )
        is_unread = any(each.code in _UNREAD_CODES for each in new)
        if only_unknown_keys or is_unread or not any(map(_may_be_layout, resolved)):
            return None
    # If the file did not parse, treat a mistake on a distant line as unrelated.
    reach = 3 if isinstance(before[0], YamlSyntaxError) else len(repair.at.source.text)
    line = repair.at.range.start.line
    near = [each for each in after.values() if abs(each.range.start.line - line) <= reach]
    doubts = list(filter(_may_be_layout, near))
    doubts += [each for each in after.values() if each.code.startswith(_SECONDARY_CODES)]
    is_final = not doubts and _UNREAD_CODES.isdisjoint(each.code for each in new)
    return _Trial(repair, resolved, len(new), is_final)


def _only_moves_a_duplicate(trial: _Trial) -> bool:
    """Whether a repair just gives one repeated key another parent, which nearly always hides it."""
    restores_dash = trial.repair.edits[0].text.startswith("- ") if trial.repair.edits else False
    return not restores_dash and [type(each) for each in trial.resolved] == [DuplicateKeyError]


def _diagnostic(trial: _Trial) -> Diagnostic:
    """Returns the diagnostic for a typo, reusing one on the same line if that fits."""
    repair, resolved = trial.repair, trial.resolved
    _, problem, advice, at, _ = repair
    line, fix = at.range.start.line, repair.fix
    errors = [each for each in resolved if each.severity == "error"]
    candidates = errors or sorted(resolved, key=lambda each: each.code != "suspicious-text")
    here = next(
        (e for e in sorted(candidates, key=_precedence) if e.range.start.line == line), None
    )
    if isinstance(resolved[0], YamlSyntaxError):
        if here and not is_vague(resolved[0]) and repair.kind == "character":
            return here
        return YamlSyntaxError(problem, advice, at=at, fix=fix)
    if not errors:
        warning = here or candidates[0]
        return warning.replace(at=warning.at if here else at, fix=warning.fix or fix)
    is_at_typo = here and (repair.kind == "character" or here.at.start == at.start)
    if is_at_typo and isinstance(here, DuplicateKeyError | UnknownFieldError):
        return here.replace(_advice=f"{problem}: {advice}", fix=fix)
    if here:
        at = here.at.part(at.start, at.end)
    if is_at_typo and isinstance(here, WrongTypeError | InvalidValueError):
        return here.replace(advice=f"{problem}: {advice}", at=at, fix=fix)
    return MisreadLineError(problem, advice, at=at, fix=fix)
