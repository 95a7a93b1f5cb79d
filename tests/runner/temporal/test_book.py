"""The record of runs in a store."""

import json

import pytest

from support.runs import plan, task
from waveplan.diagnostics import InputError
from waveplan.runner.temporal.book import Cover, Entry, Shelf, write_page
from waveplan.runner.temporal.depot import Depot
from waveplan.runner.temporal.messages import Page

PLAN = plan(task("a"))
COVER = Cover("example", PLAN.digest, 0, "here", "plan", "sources", None, {}, None)


@pytest.fixture
def depot(tmp_path):
    return Depot(str(tmp_path / "store"))


@pytest.fixture
def shelf(depot):
    return Shelf(depot, "default", "queue")


def page(book, warning):
    return Page(f"{book.name}/0", json.dumps(Entry([], {}, {}, [warning], "plan")))


def test_runs_are_numbered_from_one(shelf):
    assert [shelf.add(COVER, PLAN).number for _ in range(9)] == list(range(1, 10))
    assert shelf.open(None).number == 9


def test_a_page_may_be_written_again_but_not_changed(depot, shelf):
    book = shelf.add(COVER, PLAN)
    assert [write_page(depot, page(book, each)) for each in "aab"] == [True, True, False]
    assert book.read_page().warnings == ["a"]


def test_a_page_goes_to_no_store_that_lacks_its_run(shelf, tmp_path):
    with pytest.raises(InputError, match="has lost or damaged runs/default/queue/1/cover"):
        write_page(Depot(str(tmp_path / "other")), page(shelf.add(COVER, PLAN), "a"))


def test_a_damaged_page_is_named(shelf, tmp_path):
    (tmp_path / "store" / shelf.add(COVER, PLAN).name / "0").write_text("other")
    with pytest.raises(InputError, match="has lost or damaged runs/default/queue/1/0"):
        shelf.open(1)


def test_a_question_takes_one_answer(shelf):
    shelf.add_answer(1, "ok", 1, {"answer": "yes"})
    with pytest.raises(InputError, match="has been answered meanwhile"):
        shelf.add_answer(1, "ok", 1, {"answer": "no"})
