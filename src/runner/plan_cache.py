"""Keeps compiled plans, so that running an unchanged manifest needs no compiler."""

import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..plan.model import Plan, decode, encode
from ..project.paths import repository_root
from ..project.recording import RecordingTree, changed_paths
from .cache.entry import seal, unseal
from .cache.keys import digest_of
from .home import HOME_NAME

_KEPT_PLANS = 20
_PACKAGE = __name__.partition(".")[0]


class Compiled(NamedTuple):
    plan: Plan
    messages: Sequence[str]  # the text of its warnings, and of notes on the selected steps


class PlanCache:
    """The stored plan of one request, such as a manifest and the names of some of its steps.

    It is valid while each file that the compiler read or looked for is as it was, and so is the
    compiler. To have a plan stored, compile it through `tree`, and pass it to `keep`.
    """

    def __init__(self, workspace: str, request: object) -> None:
        self.tree = RecordingTree()
        self._unsaved: tuple[dict[str, int], Compiled] | None = None
        place = os.getcwd(), repository_root(os.path.realpath(workspace)), __file__
        self._directory = os.path.join(workspace, HOME_NAME, "plans")
        self._path = os.path.join(self._directory, digest_of([request, place]))

    def load(self) -> Compiled | None:
        try:
            with open(self._path, "rb") as file:
                stored: Any = unseal(file.read())
        except OSError:
            return None
        if stored is None:  # It was cut short, or written by two runs at once.
            return None
        code, answers, messages, plan = stored
        if code != _stamps(code) or changed_paths((tuple(q), answer) for q, answer in answers):
            return None
        return Compiled(decode(plan), messages)

    def keep(self, compiled: Compiled) -> None:
        """Notes the compiler's state now, since a step may replace it before `save`."""
        modules = [each for name, each in sys.modules.items() if name.split(".")[0] == _PACKAGE]
        if code := _stamps([each.__file__ for each in modules if each.__file__]):
            self._unsaved = code, compiled

    def save(self) -> None:
        """Writes what was kept, if the workspace has runs. A failure only costs a miss."""
        if self._unsaved is None:
            return
        code, (plan, messages) = self._unsaved
        with suppress(OSError):
            with suppress(FileExistsError):
                os.mkdir(self._directory)
            with open(self._path, "wb") as file:
                file.write(seal([code, list(self.tree.answers.items()), messages, encode(plan)]))
            paths = [each.path for each in os.scandir(self._directory)]
            for path in sorted(paths, key=os.path.getmtime)[:-_KEPT_PLANS]:
                os.remove(path)


def _stamps(paths: Collection[str]) -> dict[str, int] | None:
    """Returns when each file last changed, or None if one is missing.

    A version number would miss a change to an editable install.
    """
    try:
        return {path: os.stat(path).st_ctime_ns for path in paths}
    except OSError:
        return None
