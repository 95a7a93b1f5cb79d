"""Puts the changes to what runs into sentences, and merges those that say the same."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ...diagnostics.wording import join, safe
from ...plan.diff.behaviour import BehaviourDiff, RunCase, StepBehaviour, without_failure
from ..behaviour import CaseNames

Mark: TypeAlias = Callable[[str], str]  # sets a user's printable text apart from our words

_MAX_STEPS = 12  # named in one place
_MAX_CASES = 6
_MAX_ALTERNATIVES = 3
# Each has a singular and a plural.
_PAST: Mapping[StepBehaviour, tuple[str, str]] = {
    "runs": ("ran", "ran"),
    "skipped": ("was skipped", "were skipped"),
    "fails": ("failed", "failed"),
    "cancelled": ("was cancelled", "were cancelled"),
    "unknown": ("had an unknown result", "had unknown results"),
    "absent": ("is new", "are new"),
}
_PRESENT: Mapping[StepBehaviour, tuple[str, str]] = {
    "runs": ("now runs", "now run"),
    "skipped": ("is now skipped", "are now skipped"),
    "fails": ("now fails", "now fail"),
    "cancelled": ("is now cancelled", "are now cancelled"),
    "unknown": ("now has an unknown result", "now have unknown results"),
    "absent": ("is now removed", "are now removed"),
}


class _Effect(NamedTuple):
    step: str | None
    old: StepBehaviour
    new: StepBehaviour


class _Mishap(NamedTuple):
    """The steps of which any one fails, and those of which any one is cancelled."""

    failing: tuple[str, ...]
    cancelled: tuple[str, ...]


class Sentence(NamedTuple):
    when: str
    what: str
    ships: bool  # whether a step now runs in spite of a failure


def heading(behaviour: BehaviourDiff) -> str:
    """Returns the section's heading. It is empty if nothing that decides a run was edited."""
    if behaviour.changes:
        return "what runs"
    if behaviour.gaps:
        return "what runs may have changed"
    return "what runs is the same" if behaviour.cases else ""


def sentences(behaviour: BehaviourDiff, mark: Mark, mark_case: Mark) -> Iterator[Sentence]:
    """Yields the changes. Those in which a step now runs in spite of a failure come first."""
    lines = _lines(behaviour)
    still: dict[str | None, set[RunCase]] = {}
    for each in behaviour.still_skipped:
        still.setdefault(each.step, set()).add(each.case)
    names = CaseNames(behaviour.cases)

    def ships(line: tuple[tuple[RunCase, ...], _Mishap]) -> bool:
        return any(line[1]) and any(e.new == "runs" and e.old != "absent" for e in lines[line])

    def rank(line: tuple[tuple[RunCase, ...], _Mishap]) -> tuple[bool, ...]:
        is_vague = all("unknown" in effect[1:] for effect in lines[line])
        return not ships(line), any(line[1]), is_vague

    for line in sorted(lines, key=rank):
        (cases, mishap), effects = line, lines[line]
        if any(each.new == "runs" for each in effects) and not any(mishap):
            skipped = (step for step, own in still.items() if own.issuperset(cases))
            effects += [_Effect(step, "skipped", "skipped") for step in skipped]
        where = _case_words(cases, names, mark_case)
        when = where
        if any(mishap):  # After several parts, it would seem to belong to the last one alone.
            cause = f"if {_mishap_words(mishap, mark)}"
            when = f"{cause}: {where}" if "; " in where or ", or " in where else f"{where}, {cause}"
        yield Sentence(when, "; ".join(_effect_words(effects, mark)), ships(line))


def _case_words(cases: Iterable[RunCase], known: CaseNames, mark: Mark) -> str:
    """Returns words such as `on push or schedule with a, or with b; on pull request`."""
    by_trigger: dict[str, list[str]] = {}
    for case in known.merged(cases):
        lead = case._replace(choices=tuple(each for each in case.choices if each.is_suffix))
        others = (each.name for each in case.choices if each.name and not each.is_suffix)
        words = " and ".join(mark(safe(each)) for each in others)
        by_trigger.setdefault(lead.name, []).append(words and f"with {words}")
    by_choices: dict[str, list[str]] = {}
    for trigger, options in by_trigger.items():
        by_choices.setdefault(_few(options, ", or "), []).append(trigger)
    parts = []
    for choices, names in by_choices.items():
        is_general = len(known.widest) > 1 and known.widest.issubset(names)
        listed = join((mark(safe(name)) for name in names), "or", _MAX_CASES)
        parts.append(f"{'in every case' if is_general else f'on {listed}'} {choices}".rstrip())
    return _few(parts, "; ")


def _few(texts: Sequence[str], separator: str) -> str:
    rest = len(texts) - _MAX_ALTERNATIVES
    more = [f"in {rest:,} more cases"] if rest > 1 else texts[_MAX_ALTERNATIVES:]
    return separator.join([*texts[:_MAX_ALTERNATIVES], *more])


def _lines(behaviour: BehaviourDiff) -> dict[tuple[tuple[RunCase, ...], _Mishap], list[_Effect]]:
    """Groups the changes by their cases, then by the steps that fail, and then by their effects."""
    by_failure: dict[tuple[_Effect, _Mishap], list[RunCase]] = {}
    # If the workflow itself starts or stops, that says it all.
    whole = {
        case for case, step, old, new in behaviour.changes if not step and "skipped" in (old, new)
    }
    for case, *effect in (c for c in behaviour.changes if c.step is None or c.case not in whole):
        key = (_Effect._make(effect), _Mishap(case.fail, case.cancel))
        by_failure.setdefault(key, []).append(without_failure(case))
    ordered: dict[frozenset[RunCase], tuple[RunCase, ...]] = {}
    by_effect: dict[tuple[tuple[RunCase, ...], _Effect, bool], _Mishap] = {}
    for (each, mishap), cases in by_failure.items():
        same = (ordered.setdefault(frozenset(cases), tuple(cases)), each, any(mishap))
        failing, cancelled = by_effect.get(same, ((), ()))
        by_effect[same] = _Mishap(failing + mishap.failing, cancelled + mishap.cancelled)
    lines: dict[tuple[tuple[RunCase, ...], _Mishap], list[_Effect]] = {}
    for (where, each, _), mishap in by_effect.items():
        lines.setdefault((where, mishap), []).append(each)
    return lines


def _names(names: Iterable[str], mark: Mark, last: str = "and") -> str:
    return join((mark(safe(name)) for name in names), last, _MAX_STEPS)


def _mishap_words(mishap: _Mishap, mark: Mark) -> str:
    failing, cancelled = (_names(each, mark, "or") for each in mishap)
    if failing and set(mishap.failing) == set(mishap.cancelled):
        return f"{failing} fails or is cancelled"
    parts = (failing and f"{failing} fails", cancelled and f"{cancelled} is cancelled")
    return ", or if ".join(filter(None, parts))


def _effect_words(effects: Sequence[_Effect], mark: Mark) -> Iterator[str]:
    groups: dict[tuple[StepBehaviour, StepBehaviour], list[str]] = {}
    for step, old, new in effects:
        if step is not None:
            groups.setdefault((old, new), []).append(step)
        elif "skipped" in (old, new):
            started, starts = (
                ("did not start", "starts") if new == "runs" else ("started", "does not")
            )
            yield f"the workflow {started}, and now {starts}"
        else:
            past, present = _PAST[old][0], _PRESENT[new][0]
            yield f"the run {past}, and {present}".replace("ran", "passed").replace(
                "runs", "passes"
            )
    for (old, new), steps in groups.items():
        plural = len(steps) > 1
        past, present = _PAST[old][plural], _PRESENT[new][plural]
        if old == new:
            words = f"{'are' if plural else 'is'} still skipped"
        elif old == "absent":
            words = f"{past}, and {present.replace('now ', '')}"
        elif (old, new) == ("skipped", "unknown"):
            words = f"{past}, and may now run"
        elif (old, new) == ("fails", "runs"):
            words = f"failed, and now {'pass' if plural else 'passes'}"
        else:
            words = f"{'passed' if (old, new) == ('runs', 'fails') else past}, and {present}"
        yield f"{_names(steps, mark)} {words}"
