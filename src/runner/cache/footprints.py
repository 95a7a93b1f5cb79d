"""The areas that the steps of a run read and write."""

import os
from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

from ...diagnostics import InputError
from ...plan.effects.path_patterns import PathPattern
from ...plan.growth import expanders
from ...plan.json_types import Bound
from ...plan.model import Plan, PlanStep
from .area import Area, places_in


class StepAreas(NamedTuple):
    reads: Area
    writes: Area
    removes: Area

    def changes(self, path: str, is_folder: bool = False) -> bool:
        return self.writes.covers(path, is_folder) or self.removes.covers(path, is_folder)


class Footprints:
    """Finds each step's areas.

    Equal lists of places give one `Area`, so steps share its listing.
    """

    def __init__(self, plan: Plan, resolve: Callable[[Bound], object]) -> None:
        self._resolve = resolve
        self._area = cache(Area)
        self._known: dict[str, StepAreas] = {}
        self._added: dict[str, list[str]] = {}  # by the step that added them, at any depth
        self._size = 0
        self.grow(plan)

    def grow(self, plan: Plan) -> None:
        for step in plan.steps[self._size :] if plan.generations else ():
            for name in expanders(plan, step.id):
                self._added.setdefault(name, []).append(step.id)
        self.plan, self._size = plan, len(plan.steps)

    def of(self, step: PlanStep) -> StepAreas:
        """Returns a step's areas. Raises InputError for a place outside the workspace."""
        if step.id not in self._known:
            lists = step.effects["reads"], step.effects["writes"], step.effects["removes"]
            areas = [self._area(places_in(each, self._resolve) if each else ()) for each in lists]
            self._known[step.id] = StepAreas._make(areas)
        return self._known[step.id]

    def if_known(self, step: PlanStep) -> StepAreas | None:
        """Returns a step's areas, or None if they are refused or wait for an output."""
        try:
            return self.of(step)
        except (KeyError, InputError):
            return None

    def added_by(self, name: str) -> list[str]:
        """Returns the steps that a step has added, directly or not."""
        return self._added.get(name, [])

    def of_code(self, step: PlanStep, workspace: str) -> list[Area]:
        """Returns where the workspace may have the step's module, or the program that it starts."""
        program = [str(self._resolve(each)) for each in step.command.get("run", ())[:1]]
        if "call" in step.command:
            paths = module_paths(step.command["call"], step.folder)
        elif program and "/" in program[0]:
            directory = str(self._resolve(step.dir)) if step.dir else ""
            paths = _program_paths(os.path.join(directory, program[0]), workspace)
        else:
            return []
        inside = filter(_is_inside, paths)
        return [self._area(tuple(PathPattern("path", normalize("NFC", f"./{p}")) for p in inside))]


def _is_inside(path: str) -> bool:
    return path.split("/")[0] not in ("", ".", "..")


def _program_paths(path: str, workspace: str) -> list[str]:
    """Returns the path as seen from the workspace, or nothing if no file can have it."""
    try:
        if b"\0" in os.fsencode(path):
            return []
    except UnicodeEncodeError:
        return []
    if not os.path.isabs(path) and ".." not in path.split("/"):
        return [os.path.normpath(path)]
    folder, name = os.path.split(os.path.join(workspace, path))
    return [os.path.relpath(os.path.join(os.path.realpath(folder), name), workspace)]


def module_paths(call: str, folder: str) -> list[str]:
    """Returns the files that an import may load, the last two of which are the module's own."""
    names = call.partition(":")[0].split(".")
    packages = ["/".join(names[: index + 1]) for index in range(len(names))]
    paths = [*(f"{package}/__init__.py" for package in packages), f"{packages[-1]}.py"]
    return [os.path.normpath(f"{folder}/{path}") for path in paths]
