"""The cases in which a workflow can run, and the changes to what runs in them."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

# What a step does in one run. A step is `absent` from a plan that does not have it.
StepBehaviour: TypeAlias = Literal["runs", "skipped", "fails", "cancelled", "unknown", "absent"]


class Choice(NamedTuple):
    """One value of something that a workflow tests, such as an input."""

    subject: str
    name: str  # such as `from a fork` or `stage=production`
    parameters: tuple[tuple[str, str], ...] = ()
    outputs: tuple[tuple[str, str], ...] = ()
    changed: tuple[str, ...] | None = None
    among: int = 1  # how many choices the subject has
    is_suffix: bool = False  # whether its name continues the trigger's, as `from a fork` does


_Choices: TypeAlias = tuple[Choice, ...]
_MAX_WIDENED = 40  # entries; the time is quadratic


class RunCase(NamedTuple):
    """The inputs of one simulated run. They have the names of `simulate_plan`'s arguments."""

    trigger: str  # such as `push main`
    event: str | None = None
    branch: str | None = None
    tag: str | None = None
    choices: tuple[Choice, ...] = ()
    fail: tuple[str, ...] = ()
    cancel: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The trigger and the choices in words, without the step that fails."""
        named = [each for each in self.choices if each.name]
        lead = " ".join([self.trigger, *(each.name for each in named if each.is_suffix)])
        return ", ".join([lead, *(each.name for each in named if not each.is_suffix)])

    @property
    def parameters(self) -> Mapping[str, str]:
        return dict(pair for each in self.choices for pair in each.parameters)

    @property
    def outputs(self) -> Mapping[str, str]:
        """The outputs of steps, which only a scenario can give to `simulate`."""
        return dict(pair for each in self.choices for pair in each.outputs)

    @property
    def changed(self) -> tuple[str, ...] | None:
        return next((each.changed for each in self.choices if each.changed), None)


class BehaviourChange(NamedTuple):
    """What a step did in a case, and what it does now. `step` is None for the run as a whole."""

    case: RunCase
    step: str | None
    old: StepBehaviour
    new: StepBehaviour


class BehaviourDiff(NamedTuple):
    """The changes to what runs. It is certainly the same only if there is no change and no gap."""

    changes: tuple[BehaviourChange, ...] = ()
    gaps: tuple[str, ...] = ()  # what was left out, or could not be decided
    # The steps that are skipped as before, although a step that they need now runs.
    still_skipped: tuple[BehaviourChange, ...] = ()
    cases: tuple[RunCase, ...] = ()  # all that were compared, without their failures


def without_failure(case: RunCase) -> RunCase:
    return case._replace(fail=(), cancel=())


def merged_cases(cases: Iterable[RunCase]) -> list[RunCase]:
    """Returns the same runs in fewer cases, by dropping each choice that makes no difference."""
    groups: dict[RunCase, list[_Choices]] = {}
    for case in dict.fromkeys(cases):
        groups.setdefault(case._replace(choices=()), []).append(case.choices)
    return [
        trigger._replace(choices=choices)
        for trigger, group in groups.items()
        for choices in _widened(_joined(group))
    ]


def _joined(group: list[_Choices]) -> list[_Choices]:
    """Joins the entries that differ in one subject alone, and that have all its choices."""
    for subject in dict.fromkeys(each.subject for entry in group for each in reversed(entry)):
        by_rest: dict[_Choices, list[_Choices]] = {}
        for entry in group:
            by_rest.setdefault(tuple(c for c in entry if c.subject != subject), []).append(entry)
        group = []
        for rest, entries in by_rest.items():
            sizes = (each.among for each in entries[0] if each.subject == subject)
            group += [rest] if rest in entries or len(entries) >= next(sizes) else entries
    return group


def _widened(group: list[_Choices]) -> list[_Choices]:
    """Drops a choice whose alternatives are covered: `a, or b and not a` becomes `a, or b`."""
    if len(group) > _MAX_WIDENED:
        return group
    entries = [set(entry) for entry in group]
    for entry, choices in zip(entries, group, strict=True):
        for choice in choices:
            extras = [other - (entry - {choice}) for other in entries]
            covered = {c for e in extras if len(e) == 1 for c in e if c.subject == choice.subject}
            if len(covered) >= choice.among or not all(extras):
                entry.remove(choice)
    kept = {
        frozenset(entry): tuple(filter(entry.__contains__, choices))
        for entry, choices in zip(entries, group, strict=True)
        if not any(other < entry for other in entries)
    }
    return list(kept.values())
