"""Pausing the garbage collector."""

import gc

import pytest

from waveplan.project.collector import collector_paused


@pytest.fixture(autouse=True)
def running_collector():
    gc.enable()
    yield
    gc.enable()


def test_it_is_off_inside_and_on_afterwards():
    with collector_paused():
        assert not gc.isenabled()
    assert gc.isenabled()


def test_it_is_on_after_an_exception():
    with pytest.raises(KeyError), collector_paused():
        raise KeyError
    assert gc.isenabled()


def test_a_collector_that_was_off_stays_off():
    gc.disable()
    with collector_paused():
        pass
    assert not gc.isenabled()


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_pauses_may_end_in_any_order_as_those_of_threads_do(order):
    pauses = [collector_paused(), collector_paused()]
    for pause in pauses:
        pause.__enter__()
    for index in order:
        pauses[index].__exit__(None, None, None)
    assert gc.isenabled()
