"""A step's cache key: its own definition, its environment and its declared inputs."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from functools import cache
from hashlib import sha256

from ...formats.waveplan.environment import MACHINE, PASSED, is_keyed
from ...plan.json_types import Bound
from ...plan.model import PlanStep
from .area import Area
from .footprints import StepAreas
from .scanner import Scanner
from .states import Files, listing_digest

_VERSION = "5"  # of keys and entries, so that releases can share a store

_canonical = json.JSONEncoder(check_circular=False, sort_keys=True).encode


def digest_of(value: object) -> str:
    return sha256(_canonical(value).encode()).hexdigest()


class Keys:
    """Works out the keys of one run's steps. `resolve` fills in outputs and parameters."""

    def __init__(
        self, scanner: Scanner, resolve: Callable[[Bound], object], environ: Mapping[str, str]
    ) -> None:
        self._scanner, self._resolve, self._environ = scanner, resolve, environ
        self._listings: dict[Area, tuple[Files, str]] = {}  # with its digest; steps share them
        self._keyed = self._variables(*filter(is_keyed, environ))
        # These are compared apart from the key, since `store-match = "workspace"` leaves them out.
        self.machine_fields = self._variables(*MACHINE)
        self.machine = digest_of(self.machine_fields)

    def environment(self, step: PlanStep) -> dict[str, str]:
        """Returns all the variables that a cached step inherits."""
        names = {*MACHINE, *PASSED, *step.pass_env, *step.pass_through_env}
        return {
            name: text for name, text in self._environ.items() if name in names or is_keyed(name)
        }

    def fields(self, step: PlanStep, areas: StepAreas) -> dict[str, str]:
        """Returns a digest of each part of the key but the files, by its name in a miss."""
        command, resolve = step.command, self._resolve
        run = [resolve(each) for each in command["run"]] if "run" in command else command
        fields = {
            '"call"' if "call" in command else '"run"': digest_of([run, step.folder]),
            '"observe"': str(step.observe),
            "the platform": _platform(),
            **self._keyed,
            '"reads"': areas.reads.digest,
            '"writes"': areas.writes.digest,
            '"removes"': areas.removes.digest,
        }
        if step.pass_env:
            fields |= self._variables(*step.pass_env)
        if "script" in command:
            fields['"shell"'] = step.shell
        if step.dir:
            fields['"dir"'] = digest_of(resolve(step.dir))
        for field, values in (("env", step.env), ("with", step.arguments)):
            for name, bound in values.items():
                fields[json.dumps(f"{field}.{name}")] = digest_of(resolve(bound))
        return fields

    def declared_inputs(self, reads: Area, own: Files) -> tuple[Files, str | None]:
        """Returns the files in `reads` that are not the step's own outputs, and their digest."""
        if not reads.places:
            return {}, None
        files = self._scanner.read(reads).files
        if not files.keys().isdisjoint(own):
            files = {path: state for path, state in files.items() if path not in own}
        if reads not in self._listings or self._listings[reads][0] is not files:
            self._listings[reads] = files, listing_digest(files)
        return self._listings[reads]

    def _variables(self, *names: str) -> dict[str, str]:
        """Only digests are kept. The workspace's own path is left out, as in PATH."""
        values = {name: self._environ[name] for name in names if name in self._environ}
        return {
            f"the variable {name}": digest_of([name, text.split(self._scanner.workspace)])
            for name, text in values.items()
        }


def key_of(fields: Mapping[str, str], declared_inputs: str | None) -> str:
    """No field holds a NUL, so they can be hashed as a listing is."""
    return listing_digest({**fields, "version": _VERSION, "inputs": declared_inputs or ""})


@cache
def _platform() -> str:
    return f"{sys.platform} {os.uname().machine}"
