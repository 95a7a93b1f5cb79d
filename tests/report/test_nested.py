"""The tree of a run without waves, drawn from events that are made by hand."""

from waveplan.execution.events import Event, details
from waveplan.report.trace import nested

SECOND = 10**9
FACTS = details(workflow="w", scenario=None, branch=None, maxParallel=2, failFast=False, steps=2)
BEGINNING = [
    (0, "run-started", "run", None, None, None, None, None, FACTS),
    (0, "step-started", "step:api", "run", "api"),
    (0, "step-started", "step:api/t", "step:api", "api/t"),
    (0, "step-started", "step:api/t[x]", "step:api/t", "api/t[x]"),
    (2 * SECOND, "attempt-started", "attempt:1:api/t[x]", "step:api/t[x]", "api/t[x]", 1),
]


def drawn(rows, unended):
    events = [Event(seq, *row) for seq, row in enumerate(rows)]
    return "".join(nested.render(events, unended=unended)).splitlines()


def test_groups_nest_to_any_depth_while_they_run():
    assert drawn(BEGINNING, "running")[3:] == [
        "  api           running    0s +2s  |####################|",
        "    api/t       running    0s +2s  |####################|",
        "      api/t[x]  running    0s +2s  |####################|",
        "",
        "run is running after 2s",
        "2 steps: 1 running, 1 not started",
    ]


def test_attempt_of_a_runner_that_died_stays_interrupted():
    again = [(2 * SECOND, *row[1:]) for row in BEGINNING[:-1]]
    second = (2 * SECOND, "attempt-started", "attempt:2:api/t[x]", "step:api/t[x]", "api/t[x]", 2)
    attempts = drawn([*BEGINNING, *again, second], "running")[6:8]
    assert [line.split()[2] for line in attempts] == ["interrupted", "running"]
