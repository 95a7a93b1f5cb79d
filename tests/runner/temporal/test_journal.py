"""The record of runs in a store."""

import json
import shutil
from pathlib import Path

import pytest

from support.runs import plan, task
from waveplan.diagnostics import InputError
from waveplan.runner.temporal.journal import PageContent, QueueRuns, RunHeader, write_page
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
    return journal.name, 0, json.dumps(PageContent([], {}, {}, [warning], "plan"))


def test_runs_are_numbered_from_one(runs):
    assert [runs.add(COVER, PLAN).number for _ in range(9)] == list(range(1, 10))
    assert runs.open(None).number == 9


def test_a_page_may_be_written_again_but_not_changed(store, runs):
    journal = runs.add(COVER, PLAN)
    assert [write_page(store, *page(journal, each)) for each in "aab"] == [True, True, False]
    assert journal.read_page().warnings == ["a"]


def test_a_page_goes_to_no_store_that_lacks_its_run(runs, tmp_path):
    with pytest.raises(InputError, match="has lost or damaged runs/default/queue/1/cover"):
        write_page(RunStore(str(tmp_path / "other")), *page(runs.add(COVER, PLAN), "a"))


def test_a_damaged_page_is_named(runs, tmp_path):
    (tmp_path / "store" / runs.add(COVER, PLAN).name / "0").write_text("other")
    with pytest.raises(InputError, match="has lost or damaged runs/default/queue/1/0"):
        runs.open(1)


def test_a_question_takes_one_answer(runs):
    runs.add_answer(1, "ok", 1, {"answer": "yes"})
    with pytest.raises(InputError, match="has been answered meanwhile"):
        runs.add_answer(1, "ok", 1, {"answer": "no"})


@pytest.fixture
def released(tmp_path):
    """The directory of two runs that release 0.2 recorded: one succeeded, and one waits."""
    shutil.copytree(Path(__file__).parents[2] / "fixtures/released/0.2/store", tmp_path / "store")
    return (tmp_path / "store/runs/default/waveplan").rename(tmp_path / "store/runs/default/queue")


def test_the_runs_of_release_0_2_open(released, runs):
    assert [(each.id, each.status) for each in runs.summaries()] == [
        (1, "succeeded"),
        (2, "waiting"),
    ]
    assert runs.read(None).inputs.parameters == {"version": "1.1"}
    assert b"".join(runs.open(1).log("attempt:1:publish")) == b"shop 1.0\n"


def test_a_run_of_release_0_3_opens():
    store = RunStore(str(Path(__file__).parents[2] / "fixtures/released/0.3/store"))
    runs = QueueRuns(store, "default", "waveplan")
    run = runs.read(None)
    assert (run.status, run.origin.git_branch) == ("succeeded", "main")
    assert b"".join(runs.open(1).log("attempt:1:build")) == b"built\n"


@pytest.mark.parametrize("expired", ["1", "1/cover", "1/0", "2/cover"])
def test_a_new_run_never_takes_the_number_of_an_expired_one(released, runs, expired):
    (shutil.rmtree if expired == "1" else Path.unlink)(released / expired)
    assert runs.add(COVER, PLAN).number == 3
    assert runs.open(None).events == []
    assert [each.id for each in runs.summaries()] == [1 if expired == "2/cover" else 2, 3]


def test_an_older_run_does_not_stand_in_for_the_newest(released, runs):
    (released / "2/cover").unlink()
    with pytest.raises(InputError, match="has lost or damaged runs/default/queue/2/cover"):
        runs.open(None)


def test_a_run_that_has_lost_any_page_has_no_verdict(released, store, runs):
    earlier, journal = runs.open(1), runs.add(COVER, PLAN)
    for number, event in enumerate(earlier.events):
        content = json.dumps(PageContent([event], {}, {}, [], "plan"))
        assert write_page(store, journal.name, number, content)
    assert runs.summaries()[-1].status == "succeeded"
    for number in range(len(earlier.events)):
        moved = (released / f"3/{number}").rename(released / "moved")
        with pytest.raises(InputError, match=f"has lost or damaged runs/default/queue/3/{number}"):
            runs.open(3)
        moved.rename(released / f"3/{number}")
