"""The record of runs in a store."""

import json

import pytest

from support.runs import plan, task
from waveplan.diagnostics import InputError
from waveplan.runner.temporal.journal import PageContent, QueueRuns, RunHeader, write_page
from waveplan.runner.temporal.messages import Page
from waveplan.runner.temporal.store import RunStore

PLAN = plan(task("a"))
COVER = RunHeader("example", PLAN.digest, 0, "here", "plan", "sources", None, {}, None)


@pytest.fixture
def store(tmp_path):
    return RunStore(str(tmp_path / "store"))


@pytest.fixture
def runs(store):
    return QueueRuns(store, "default", "queue")


def page(journal, warning):
    return Page(f"{journal.name}/0", json.dumps(PageContent([], {}, {}, [warning], "plan")))


def test_runs_are_numbered_from_one(runs):
    assert [runs.add(COVER, PLAN).number for _ in range(9)] == list(range(1, 10))
    assert runs.open(None).number == 9


def test_a_page_may_be_written_again_but_not_changed(store, runs):
    journal = runs.add(COVER, PLAN)
    assert [write_page(store, page(journal, each)) for each in "aab"] == [True, True, False]
    assert journal.read_page().warnings == ["a"]


def test_a_page_goes_to_no_store_that_lacks_its_run(runs, tmp_path):
    with pytest.raises(InputError, match="has lost or damaged runs/default/queue/1/cover"):
        write_page(RunStore(str(tmp_path / "other")), page(runs.add(COVER, PLAN), "a"))


def test_a_damaged_page_is_named(runs, tmp_path):
    (tmp_path / "store" / runs.add(COVER, PLAN).name / "0").write_text("other")
    with pytest.raises(InputError, match="has lost or damaged runs/default/queue/1/0"):
        runs.open(1)


def test_a_question_takes_one_answer(runs):
    runs.add_answer(1, "ok", 1, {"answer": "yes"})
    with pytest.raises(InputError, match="has been answered meanwhile"):
        runs.add_answer(1, "ok", 1, {"answer": "no"})
