"""What a step may have used, when it could not be wholly observed. It errs on the safe side."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping

from ...plan.growth import expanders, prerequisites
from ...plan.model import PlanStep
from ..binding import Bindings
from . import states
from .dependencies import WriterIndex
from .entry import Usage
from .footprints import Footprints, StepAreas, module_paths
from .index import LastRun
from .keys import digest_of
from .ownership import not_ignored
from .scanner import Listing, Scanner
from .states import MISSING, STEP_MARK, Files

_WORD = r"[\w./+@-]+"


class Fallback:
    """Lists the possible inputs of one run's steps. `last_run` returns what is known of a step."""

    def __init__(
        self,
        scanner: Scanner,
        footprints: Footprints,
        bindings: Bindings,
        last_run: Callable[[PlanStep], LastRun],
    ) -> None:
        self._scanner, self._footprints, self._bindings = scanner, footprints, bindings
        self._last_run = last_run
        self._ancestors: dict[str, str] = {}  # by step, a digest of it and of all before it
        self._writers = WriterIndex()  # It is filled only if some step needs it.
        self._noted = 0  # how many of the plan's steps it covers

    def listing(self, step: PlanStep, outputs: Collection[str]) -> dict[str, str]:
        """Returns all that the step may have read in the workspace, other than its `outputs`."""
        scanner, areas = self._scanner, self._footprints.of(step)
        files = {} if areas.reads.places else dict(scanner.read_unignored())
        files |= scanner.read_paths(self._named_files(step)).files
        files |= listing_of(scanner, areas).files
        inputs = without_outputs(files, outputs)
        return inputs | {STEP_MARK + name: self._digest(name) for name in self._parents(step)}

    def programs(self, step: PlanStep, environment: Mapping[str, str], python: str) -> Files:
        """Returns the programs on PATH that the command names, and the places searched for them."""
        scanner, found = self._scanner, {}
        words = [python] if "call" in step.command else self.words(step)
        for word in words:
            directories = [""] if "/" in word else os.get_exec_path(environment)
            searched = []
            for directory in directories:
                path = os.path.join(scanner.workspace, directory, word)
                searched.append(path)
                if os.path.isfile(path) and os.access(path, os.X_OK):
                    for each in (*searched, os.path.realpath(path)):
                        name = os.path.normpath(each).removeprefix(f"{scanner.workspace}/")
                        found[name] = scanner.input_state(name)
                    break
        return found

    def words(self, step: PlanStep) -> set[str]:
        command = self._bindings.command(step)
        return {*command[:1], *re.findall(_WORD, " ".join(command))}

    def _named_files(self, step: PlanStep) -> Iterator[str]:
        """Yields the files that a word of the command names, from any directory that it names."""
        root = self._scanner.workspace
        if "call" in step.command:
            yield from module_paths(step.command["call"], step.folder)
            return
        words = {word.removeprefix(f"{root}/") for word in self.words(step)}
        start = self._bindings.text(step.dir) if step.dir else ""
        named = (os.path.join(start, word) for word in words)
        directories = [start, *(each for each in named if os.path.isdir(os.path.join(root, each)))]
        words |= {f"{word.replace('.', '/')}.py" for word in words}  # as in `python -m`
        for path in {
            os.path.normpath(os.path.join(d, word)) for d in directories for word in words
        }:
            if states.is_inside(path) and self._scanner.is_file(path):
                yield path

    def _parents(self, step: PlanStep) -> list[str]:
        """Returns the steps that it waits for, with the steps that those have added."""
        plan = self._footprints.plan
        added = (
            name
            for need in step.needs
            if need not in expanders(plan, step.id)
            for name in self._footprints.added_by(need)
        )
        return [*prerequisites(plan, step), *step.after, *added]

    def _digest(self, name: str) -> str:
        """Returns a digest of the keys and outputs of a finished step and of its ancestors."""
        pending = [name]
        while name not in self._ancestors:
            step = self._footprints.plan.step(pending[-1])
            parents = self._parents(step)
            if missing := [each for each in parents if each not in self._ancestors]:
                pending += missing
            elif pending.pop() not in self._ancestors:
                above = [self._ancestors[each] for each in parents]
                self._ancestors[step.id] = digest_of([above, *self._result(step)])
        return self._ancestors[name]

    def note_outputs(self, step: PlanStep) -> None:
        """Comes after a step's record of its own files has changed."""
        if self._noted:
            self._writers.add_files(step.id, self._last_run(step).own)

    def _is_others(self, path: str, step: PlanStep) -> bool:
        """Whether a file is the output of another cached step than this one."""
        plan = self._footprints.plan
        unnoted, self._noted = plan.steps[self._noted :], len(plan.steps)
        for each in unnoted:
            if each.cache:
                self.note_outputs(each)
        others = set(self._writers.known(path)) - {step.id}
        return any(path in self._last_run(plan.step(name)).own for name in others)

    def _result(self, step: PlanStep) -> list[object]:
        bindings, scanner, last = self._bindings, self._scanner, self._last_run(step)
        files = {path: scanner.output_state(path) for path in last.own}
        if areas := self._footprints.if_known(step):
            files |= listing_of(scanner, areas).files
            files |= {} if step.cache or not areas.reads.places else scanner.read(areas.reads).files
        # Another step's outputs may lie in the same directories, and are not this one's result.
        files = {path: state for path, state in files.items() if not self._is_others(path, step)}
        return [
            step.key,
            [bindings.parameters.get(name) for name in step.parameters],
            bindings.outputs.get(step.id),
            last.fingerprint if step.cache else None,
            without_outputs(files, ()),
        ]


def without_outputs(files: Files, outputs: Collection[str]) -> dict[str, str]:
    """Returns the other files as inputs. A directory counts only if nothing at all is in it."""
    parents = states.directories_above([*files, *outputs])
    return {
        path: states.as_input(state)
        for path, state in files.items()
        if path not in outputs and not (path in parents and states.is_folder(state))
    }


def listing_of(scanner: Scanner, areas: StepAreas) -> Listing:
    """Returns what is now in a step's declared `writes` and `removes`."""
    listing = Listing({}, {}, {})
    for area in (areas.removes, areas.writes):
        if area.places:
            files, stamps, _ = scanner.written(area)
            listing.files.update(files)
            listing.stamps.update(stamps)
    return listing


def written_between(before: Listing, after: Listing, areas: StepAreas) -> dict[str, str]:
    """Returns what was written in the declared `writes`, with the directories that hold it."""
    touched = {
        path
        for path, state in after.files.items()
        if (state, after.stamps.get(path)) != (before.files.get(path), before.stamps.get(path))
    }
    touched |= states.directories_above(touched)
    return {
        path: state
        for path, state in after.files.items()
        if path in touched and areas.writes.covers(path, states.is_folder(state))
    }


def with_declared_outputs(
    usage: Usage, before: Listing, scanner: Scanner, areas: StepAreas, own: Files
) -> Usage:
    """Adds the changes in the declared `writes` and `removes` that nobody saw the step make."""
    after = listing_of(scanner, areas)
    changes = written_between(before, after, areas)
    changes |= dict.fromkeys(before.files.keys() - after.files.keys(), MISSING)
    unseen = {path: state for path, state in changes.items() if path not in usage.outputs}
    named = {place.text for place in areas.writes.places}
    doubtful = [
        path
        for path, state in unseen.items()
        if state != MISSING and not states.is_folder(state)
        if not (path in named and (path in own or path not in before.files))
    ]
    edited = [*usage.edited, *not_ignored(scanner.workspace, doubtful)]
    return usage._replace(outputs={**usage.outputs, **unseen}, edited=edited)
