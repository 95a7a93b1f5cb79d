"""Finds what has changed since a run used it, so that `resume` and `answer` can refuse."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from ..diagnostics import InputError, has_errors
from ..diagnostics.frozen import FrozenMap
from ..diagnostics.wording import count, printable, quote, quote_all
from ..execution.history import History, history_of
from ..execution.progress import Progress
from ..plan.growth import as_compiled
from ..plan.model import Plan, PlanStep
from ..project.failures import FAILURES
from ..project.files import read_file
from .admission import as_invoked
from .binding import Bindings
from .cache.footprints import Footprints
from .cache.index import Index
from .cache.keys import digest_of
from .cache.pruning import cache_folder
from .cache.scanner import Scanner
from .cache.states import Files, as_input
from .git import current_branch, current_commit
from .masking import Secrets
from .observer import Observer
from .questions import answered_questions
from .snapshots import Snapshots
from .stored import Snapshot, StoredRun

_MOST_SHOWN = 10
# Other steps and the command line set these, and a description changes no work.
_NOT_COMPARED = ("after", "conflicts", "skipped", "manual", "named", "description")


class Change(NamedTuple):
    description: str
    state: object = None  # what it changed to, so that allowing it does not allow the next edit
    is_file: bool = False

    @property
    def fingerprint(self) -> str:
        return digest_of([self.description, self.state])[:16]


def require_allowed(run: StoredRun, changes: Iterable[Change], allow: bool) -> Mapping[str, str]:
    """Raises InputError for the changes that nobody has allowed in this run.

    With `allow`, it returns them instead, as the journal records them in `allowedChanges`.
    """
    records = [*(event.details for event in run.events), *run.answers.values()]
    allowed = {each for record in records for each in record.get("allowedChanges", {}).values()}
    new = [change for change in dict.fromkeys(changes) if change.fingerprint not in allowed]
    if allow or not new:
        return FrozenMap({change.description: change.fingerprint for change in new})
    shown = [change.description for change in new[:_MOST_SHOWN]]
    if len(new) > _MOST_SHOWN:
        shown.append(f"and {count(len(new) - _MOST_SHOWN, 'more change')}")
    lines = [f"run {run.id} cannot continue: {'; '.join(shown)}"]
    lines.append(
        'undo that, start a new run with "waveplan run", or pass --allow-changes to continue with '
        "the stored plan"
    )
    if any(change.is_file for change in new):
        lines.append('if a step of the run wrote the file, list it in that step\'s "writes"')
    raise InputError("\n".join(lines))


def changes_since(run: StoredRun, workspace: str, question: str | None) -> Iterator[Change]:
    """Yields what has changed in git, the manifest and the files of a run on this machine.

    `question` is the step that is being answered, if any.
    """
    snapshots = _snapshots_for(run, workspace, secrets_of(run, workspace))
    questions = [question] if question else answered_questions(run)
    tracked = [each for each in run.snapshots if each.access == "tracked"]
    latest = {each.question: each for each in tracked}
    baselines = [latest[name] for name in questions if name in latest]
    for snapshot in baselines:
        yield from branch_changes(workspace, snapshot.branch)
        yield from commit_changes(workspace, snapshot.commit)
    if not questions:
        # A step of the run may have switched the branch before a question opened.
        branches = [each.branch for each in tracked if each.question] or [run.origin.git_branch]
        yield from branch_changes(workspace, branches[-1])
        baselines = tracked[-1:] if _rests_on_a_question(run) else []
    if any("branch" in step.when for step in _unfinished(run)):
        yield from branch_changes(workspace, run.origin.git_branch)
    yield from manifest_changes(run, workspace)
    # A file that is restored to its approved content is accepted, even if the run saw it edited.
    approved = [each.files for each in tracked if each.question and not questions][-1:]
    yield from _file_changes(run, snapshots, questions, baselines, approved)


def branch_changes(workspace: str, expected: str | None) -> Iterator[Change]:
    """Yields a change if git is not on the expected branch. None stands for no repository."""
    if expected is not None and (now := current_branch(workspace)) != expected:
        yield Change(f"git is on {_branch_name(now)}, and was on {_branch_name(expected)}")


def commit_changes(workspace: str, expected: str | None) -> Iterator[Change]:
    if (now := current_commit(workspace)) != expected:
        yield Change(f"git is on commit {_short(now)}, and was on {_short(expected)}")


def manifest_changes(run: StoredRun, workspace: str) -> Iterator[Change]:
    """Yields the unfinished steps that the run's manifest now defines differently."""
    if run.origin.manifest is None:
        return
    name = quote(run.origin.manifest)
    plan = _compile_again(run, workspace)
    if plan is None:
        yield Change(f"{name} is missing, or no longer compiles")
        return
    compiled = as_compiled(run.plan).steps_by_id  # The other steps were added by the run.
    for step in _unfinished(run):
        if step.id not in compiled:
            continue
        if step.id not in plan.steps_by_id:
            yield Change(f"{name} no longer has the step {quote(step.id)}")
            continue
        old, new = _definition(step, run.plan), _definition(plan.step(step.id), plan)
        if fields := sorted(key for key in {*old, *new} if old.get(key) != new.get(key)):
            what = f"{name} now gives the step {quote(step.id)} another {quote_all(fields)}"
            yield Change(what, digest_of(new))


def file_change(path: str, expected: str | None, now: str | None) -> Change:
    if expected == now:
        what = "changed while the run's steps were using it"
    else:
        what = "is new" if expected is None else "is gone" if now is None else "changed"
    return Change(f"{quote(path)} {what}", now, is_file=True)


def cut_off_steps(run: StoredRun) -> list[PlanStep]:
    """Returns the steps that started, and were stopped or lost before their end."""
    return [
        run.plan.step(str(node.latest.step))
        for node in Progress(run.events).steps()
        if node.attempts
        and node.own.current_status("interrupted") in ("interrupted", "cancelled")
        and not run.plan.step(str(node.latest.step)).ask
    ]


def warn_of_cut_off_steps(run: StoredRun, history: History, observer: Observer) -> None:
    """Warns of the steps that will restart, since they may have done part of their work."""
    for step in cut_off_steps(run):
        if step.id not in (history.ended or ()):
            observer.warn(f"{quote(step.id)} was cut off in mid-run, and starts again")


def warn_of_unchecked_answers(run: StoredRun, workspace: str, observer: Observer) -> None:
    """Warns if a run has no record of git's state, as one from release 0.2 does not."""
    is_unrecorded = run.origin.git_branch is None and answered_questions(run)
    if is_unrecorded and current_branch(workspace) is not None:
        observer.warn(
            f"run {run.id} did not record git's state, so the answer was not checked against "
            "the branch, the commit or any undeclared file"
        )


def secrets_of(run: StoredRun, workspace: str) -> Secrets:
    """Returns the run's secrets, including any recovered from the names of its files."""
    secrets = Secrets.of(run.plan)
    if secrets.values.keys() == run.plan.secrets.keys():
        return secrets
    recorded = {path for each in run.snapshots for path in each.files} | run.files.keys()
    found = _snapshots_for(run, workspace, secrets).secrets_in_names(recorded, run.plan.steps)
    learned = {f"in a file's name ({number})": each for number, each in enumerate(found, 1)}
    return Secrets({**secrets.values, **learned}, secrets.environ)


def _snapshots_for(run: StoredRun, workspace: str, secrets: Secrets) -> Snapshots:
    bindings = Bindings(history_of(run.events, again=False).outputs, run.inputs.parameters, {})
    scanner = Scanner(workspace, Index(cache_folder(workspace)).digests)
    return Snapshots(workspace, scanner, Footprints(run.plan, bindings.value), secrets.path_mask())


def _rests_on_a_question(run: StoredRun) -> bool:
    """Whether an unfinished step waits for an approval of work that has already been done."""
    needed = {step.id for step in _unfinished(run)}
    for step in reversed(run.plan.steps):
        if step.id in needed:
            needed.update(step.needs, step.after, filter(None, [step.parent]))
    after_a_success = set(history_of(run.events, again=False).outputs)
    for step in run.plan.steps:
        if not after_a_success.isdisjoint((*step.needs, *step.after)):
            after_a_success.add(step.id)
    return any(
        step.ask for step in run.plan.steps if step.id in needed and step.id in after_a_success
    )


def _file_changes(
    run: StoredRun,
    snapshots: Snapshots,
    questions: Collection[str],
    baselines: Collection[Snapshot],
    approved: Iterable[Files],
) -> Iterator[Change]:
    succeeded = history_of(run.events, again=False).outputs
    with_own = {each.step for each in run.snapshots}
    older = [run.plan.step(name) for name in succeeded if name not in with_own]
    taken = [*(snapshots.from_flat_record(run.files, older) if run.files else ()), *run.snapshots]
    latest = {(each.step, each.access, each.question): n for n, each in enumerate(taken)}

    def must_hold(snapshot: Snapshot) -> bool:
        if snapshot.access == "tracked":
            return snapshot in baselines
        return snapshot.question in questions if snapshot.question else snapshot.step in succeeded

    relied_on = {index for index in latest.values() if must_hold(taken[index])}
    changed = snapshots.changed_files(taken, relied_on, run.plan.step)
    cut_off = cut_off_steps(run)
    for path, (expected, now) in sorted(changed.items()):
        is_as_approved = any(path in files and as_input(files[path]) == now for files in approved)
        if not is_as_approved and not any(snapshots.may_write(step, path) for step in cut_off):
            yield file_change(path, expected, now)


def _unfinished(run: StoredRun) -> list[PlanStep]:
    succeeded = history_of(run.events, again=False).outputs
    return [step for step in run.plan.steps if step.id not in succeeded]


def _compile_again(run: StoredRun, workspace: str) -> Plan | None:
    from ..pipeline.planning.assembly import assemble  # A new run may not need the compiler.
    from ..project.workspace import Workspace

    path = os.path.join(workspace, str(run.origin.manifest))
    try:
        project = Workspace(run.origin.providers)
        compilation = project.compile(path, read_file(path), run.origin.steps)
        if has_errors(project.check(path, compilation)):
            return None
        return as_invoked(assemble(compilation), run.origin)
    except FAILURES:
        return None


def _definition(step: PlanStep, plan: Plan) -> dict[str, object]:
    """Returns all that the manifest says of a step, under the names of the fields."""
    from ..plan.diff.step_fields import fields_of  # It is not needed by a new run.

    fields = fields_of(step, plan, {})
    if step.timeout_seconds is None and not step.ask:
        fields["timeout"] = plan.execution["timeoutSeconds"]
    fields |= {f"parameters.{name}": plan.parameters[name]["default"] for name in step.parameters}
    return {name: value for name, value in fields.items() if name not in _NOT_COMPARED}


def _branch_name(branch: str | None) -> str:
    return f"branch {quote(branch)}" if branch else "no branch"


def _short(commit: str | None) -> str:
    return printable(commit[:12]) if commit else "none"
