"""A run of random questions and expansions ends the same, wherever it is broken off."""

import json
from functools import partial
from itertools import count
from random import Random

import pytest

from support.running import grown
from support.runs import plan, question, task
from waveplan.execution.events import details
from waveplan.execution.history import history_of
from waveplan.execution.runtime import Ending
from waveplan.execution.scheduler import Scheduler
from waveplan.execution.state import RunInputs
from waveplan.formats import format_of_engine
from waveplan.providers.catalogue import builtin_catalogue

RULES = format_of_engine("waveplan").engine_rules


def steps(chance, depth):
    for index in range(chance.randint(2, 4)):
        fields = {"optional": chance.random() < 0.15}
        if index and chance.random() < 0.6:
            fields["needs"] = [need := f"s{chance.randrange(index)}"]
            if chance.random() < 0.25:
                fields["when"] = {f"steps.{need}.status": ["failed"]}
        if chance.random() < 0.2:
            yield question(f"s{index}", **fields)
        else:
            yield task(f"s{index}", expand=depth < 2 and chance.random() < 0.5, **fields)


def ending(attempt, seed):
    step, chance = attempt.step, Random(f"{seed} {attempt.step.id}")
    if chance.random() < 0.1:
        return Ending(attempt, "broken")
    added = json.dumps(list(steps(chance, step.id.count("/") + 1)))
    return Ending(attempt, None, details(output="yes" if step.ask else added))


def played(seed, risk):
    """The last state and all events. After each decision, the runner dies with that risk."""
    chance, clock, events = Random(seed), count(), []
    subject = plan(*steps(chance, 0))
    grow = partial(grown, catalogue=builtin_catalogue())
    while True:
        history = history_of(events, again=False)
        run = Scheduler(subject, RULES, RunInputs("main", {}, 2), history, grow)
        live, endings = [], []
        while not run.finished:
            decision = run.advance(next(clock), endings)
            events += decision.events
            live += decision.start
            if chance.random() < risk:
                break
            chance.shuffle(live)
            endings = [ending(live.pop(), seed)] if live else []
        if run.finished:
            return run.state, events
        subject = run.state.plan


@pytest.mark.parametrize("seed", range(25))
def test_crashes_change_no_result_and_repeat_no_work(seed):
    whole, _ = played(seed, 0)
    broken, events = played(seed, 0.3)
    assert broken.statuses == whole.statuses
    assert {s.id: s.key for s in broken.plan.steps} == {s.id: s.key for s in whole.plan.steps}
    ended = [event.step for event in events if event.type == "attempt-finished"]
    assert len(ended) == len(set(ended))
