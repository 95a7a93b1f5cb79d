"""Sets up the runs of a GitHub workflow."""

from collections.abc import Collection, Iterator, Mapping

from ....diagnostics import Diagnostic
from ....diagnostics.frozen import FrozenMap
from ....diagnostics.spelling import Speller
from ....diagnostics.wording import did_you_mean, quote_all
from ....execution.events import details, merged
from ....execution.rules import EngineRules
from ....execution.simulation.scenario import OutcomeTable
from ....execution.simulation.setup import Overrides
from ....execution.state import RunInputs
from ....plan.model import Plan
from ....syntax.shapes.codes import InvalidValueError
from ....syntax.shapes.validated import Fields
from ....syntax.yaml.edits import guess
from ..triggers.kinds import EVENTS
from .layout import Layout
from .referee import JobReferee
from .trigger import EventBuilder


class JobSimulator:
    """The Simulator of a plan whose runs start with an event."""

    capabilities: Collection[str] = ()

    def __init__(self, plan: Plan, rules: EngineRules) -> None:
        self._rules, self._layout = rules, Layout(plan)
        self.plan, self._events = self._layout.plan, EventBuilder(self._layout.stored)

    def mistakes(self, top: Fields) -> Iterator[Diagnostic]:
        on, settings = self._layout.stored.triggers, top.within("set")
        for node in top.scalars("event"):
            if node.text not in (*on, *EVENTS):
                meant = Speller([*on, *EVENTS]).closest(node.text)
                advice = did_you_mean(meant, f"the workflow has {quote_all(on)}")
                problem, fix = "must be one of GitHub's events", guess(node, meant)
                yield InvalidValueError("event", None, problem, None, advice, at=node, fix=fix)
        for path in settings.values:
            if flaw := self._events.setting_problem(path):
                advice = "write the path as an expression reads it; a rule makes a job fail"
                yield InvalidValueError(path, None, flaw, None, advice, at=settings.key(path))

    def applicable(self, parameters: Mapping[str, str], event: str | None) -> Mapping[str, str]:
        name = self._events.name(event)
        return {path: text for path, text in parameters.items() if self._events.can_set(name, path)}

    def prepare(self, given: Overrides, table: OutcomeTable) -> tuple[EngineRules, RunInputs]:
        event, assumed = self._events.build(given)
        doomed = {step.id for step in self.plan.steps if table.outcome(step, 1).fail is not None}
        referee = JobReferee(self._layout, event, doomed, given.fail)
        rules = self._rules._replace(policy=referee)
        trigger = details(event=event.name)
        if event.tag is not None:
            trigger = merged(trigger, details(tag=event.tag))
        if given.default_branch is not None:
            trigger = merged(trigger, details(defaultBranch=given.default_branch))
        if assumed:
            trigger = merged(trigger, details(assumed=FrozenMap(assumed)))
        branch = event.branch if event.tag is None else None
        return rules, RunInputs(branch, given.parameters, trigger=trigger)
