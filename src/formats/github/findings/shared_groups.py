"""`shared-concurrency`: finds the groups in which one pull request cancels the run of another."""

from collections.abc import Iterator

from .... import dag
from ....diagnostics import Diagnostic
from ....syntax.yaml.nodes import Mapping, text_of
from ..expressions.evaluator import Scope, value_or_unknown
from ..expressions.parser import ExpressionError
from ..expressions.templates import parse_condition, parse_template
from ..expressions.values import truth, unknown_paths
from ..model import Filters, Job, ParsedWorkflow, concurrency_group
from ..stages.graph import JobGraph
from ..triggers.events import activity_types, scopes_of
from .codes import SharedConcurrencyWarning

_SAME_IN_EVERY_RUN = frozenset(
    f"github.{name}" for name in ("workflow", "repository", "repository_owner", "job")
)
_REFS = frozenset(("github.ref", "github.ref_name"))
# For each event, a value that tells its runs apart.
_DISTINCT = {
    "pull_request": "github.event.pull_request.number",
    "pull_request_target": "github.event.pull_request.number",
    "issue_comment": "github.event.issue.number",
    "workflow_run": "github.event.workflow_run.head_branch",
}


def shared_groups(workflow: ParsedWorkflow, graph: JobGraph) -> Iterator[Diagnostic]:
    """Yields a warning for each group of the workflow or a job that all pull requests share."""
    triggers = workflow.triggers or {}
    # Beside these triggers, a ref in the group may be meant for them alone.
    has_own_refs = "push" in triggers or "schedule" in triggers
    events = ("pull_request", "pull_request_target") if has_own_refs else _DISTINCT
    on = {name: filters for name, filters in triggers.items() if name in events}
    for job in (None, *workflow.jobs):
        owner = job.node if job else workflow.root
        concurrency, group = owner.get("concurrency"), concurrency_group(owner)
        if not group or not isinstance(concurrency, Mapping):
            continue
        cancels = text_of(concurrency.get("cancel-in-progress")) or "false"
        for event, scope in scopes_of(on):
            try:
                is_shared = (
                    _cancels(cancels, scope)
                    and _is_shared(group.text, event, on[event], scope)
                    and _is_used(graph, job, scope)
                )
            except ExpressionError:
                break
            if is_shared:
                yield SharedConcurrencyWarning(job and job.id, event, _DISTINCT[event], at=group)
                break


def _cancels(text: str, scope: Scope) -> bool:
    if "${{" not in text:
        return text.lower() == "true"
    return value_or_unknown(parse_template(text), scope) is True


def _is_shared(text: str, event: str, filters: Filters, scope: Scope) -> bool:
    """Whether the group is the same for all pull requests, and that does not look intended."""
    paths = set(unknown_paths(value_or_unknown(parse_template(text), scope)))
    # On every event here but `pull_request`, the ref is the default branch.
    if not paths <= _SAME_IN_EVERY_RUN | (_REFS if event != "pull_request" else set()):
        return False
    if event.startswith("pull_request"):
        # Without new commits the workflow tests nothing, and its latest run may do for all.
        return "synchronize" in activity_types(event, filters)
    # Here only a ref in the group shows that its author wanted to keep the branches apart.
    return "branches" not in filters and not paths.isdisjoint(_REFS)


def _is_used(graph: JobGraph, job: Job | None, scope: Scope) -> bool:
    """Whether a job certainly joins its group on this event. A workflow always does."""
    if job is None:
        return True
    known = {**scope, "success()": True, "failure()": False, "cancelled()": False}
    indexes = dag.ancestors(graph.needs, [graph.indexes[job.id.lower()]])
    conditions = filter(None, (graph.jobs[index].condition for index in indexes))
    return all(truth(value_or_unknown(parse_condition(c.text).tree, known)) for c in conditions)
