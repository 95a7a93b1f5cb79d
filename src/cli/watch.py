"""`waveplan run --watch`"""

import os
from collections.abc import Callable
from contextlib import closing
from functools import partial

from ..diagnostics import ManifestError
from ..diagnostics.wording import quote_all
from ..project.failures import FAILURES
from ..project.recording import RecordingTree, changed_paths
from ..project.tree import Tree
from ..runner.local.backend import LocalBackend
from ..runner.observer import Observer
from ..runner.process.signals import noting_signals
from ..runner.stored import RunOutcome
from ..runner.watch import Watch
from .console import INTERRUPTED, report_failure, say
from .progress.lines import LineView
from .progress.view import JsonView
from .running import PreparedRun, RunFlags, run_options, show_run


def run_on_changes(prepare: Callable[[Tree], PreparedRun], folder: str, flags: RunFlags) -> int:
    """Runs, waits for a change, and runs again, until a signal comes."""
    tool_caches = run_options(folder, flags).cache.tool_caches
    is_first = True
    with (
        noting_signals() as signals,
        closing(Watch(os.path.realpath(folder), tool_caches)) as watch,
    ):
        while not signals:
            tree = RecordingTree()
            try:
                prepared = prepare(tree)
                if signals or _run(prepared, folder, flags, watch) == INTERRUPTED:
                    break
            except FAILURES as error:
                # No edit can mend a wrong command line.
                if is_first and not isinstance(error, ManifestError):
                    raise
                report_failure(error)
                watch.forget_inputs()
            is_first = False
            say("watching for changes; Ctrl-C stops")
            view = JsonView() if flags["format"] == "jsonl" else LineView(flags["quiet"])
            if changes := watch.wait(partial(_changed_sources, tree), view, signals):
                say(f"running again, because {quote_all(changes)} changed")
    return INTERRUPTED


def _run(prepared: PreparedRun, folder: str, flags: RunFlags, watch: Watch) -> int:
    plan, inputs, origin = prepared
    backend = LocalBackend(folder, run_options(folder, flags)._replace(watch=watch))

    def start(observer: Observer) -> RunOutcome:
        watch.begin_run([step.id for step in plan.steps if step.service], observer)
        return backend.start(plan, inputs._replace(detaches_services=True), origin, observer)

    return show_run(start, folder, flags)


def _changed_sources(tree: RecordingTree) -> list[str]:
    return sorted(set(map(tree.name, changed_paths(tree.answers.items()))))
