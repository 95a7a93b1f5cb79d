import pytest

from support.caching import step

BUILD = step(cache=False)


def ran(checkout, *jobs, to_the_end=False):
    """Returns the table of files that a run of these steps leaves."""
    table = {}
    with checkout.cache(*(each for each, _, _ in jobs)) as cache:
        for each, action, succeeded in jobs:
            cache.begin(each, "")
            action()
            cache.end(each, "" if succeeded else None, "")
            table |= cache.ledger.record(each, succeeded)
        table |= cache.ledger.record_all() if to_the_end else {}
    return {path: state for path, state in table.items() if state}


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        (lambda c: c.write("README"), []),
        (lambda c: c.write("src/in", "two"), ["src/in"]),
        (lambda c: c.write("src/new"), ["src/new"]),
        (lambda c: c.link("src/new", "gone"), ["src/new"]),
        (lambda c: c.write("dist/out", "ONE", 0o755), ["dist/out"]),
        (lambda c: (c.root / "dist/out").unlink(), ["dist/out"]),
    ],
)
def test_a_file_that_is_not_as_the_run_left_it_is_named(here, edit, changed):
    table = ran(here, (BUILD, here.build, True))
    edit(here)
    assert here.cache().ledger.changed(table, [BUILD], []) == changed


@pytest.mark.parametrize("succeeded", [True, False])
def test_what_a_later_step_did_is_how_the_run_left_it(here, succeeded):
    def later():
        (here.root / "dist/out").unlink()
        here.write("src/in", "two")

    tidy = step("tidy", [], ["src/in"], ["dist"], cache=False)
    table = ran(here, (BUILD, here.build, True), (tidy, later, succeeded))
    assert here.cache().ledger.changed(table, [BUILD], []) == []


def test_a_later_step_may_write_a_file_that_was_read_through_a_link(here):
    here.write("lib/a")
    here.link("src/lib", "../lib")
    tidy = step("tidy", [], ["lib"], cache=False)
    table = ran(here, (BUILD, here.build, True), (tidy, lambda: here.write("lib/a", "x"), True))
    assert here.cache().ledger.changed(table, [BUILD, tidy], []) == []
    here.write("lib/a", "y")
    assert here.cache().ledger.changed(table, [BUILD], []) == ["lib/a"]


@pytest.mark.parametrize("target", ["../lib", "../lib/a"])
def test_a_file_that_has_gone_from_behind_a_link_is_named(here, target):
    here.write("lib/a")
    here.link("src/lib", target)
    table = ran(here, (BUILD, here.build, True))
    assert here.cache().ledger.changed(table, [BUILD], []) == []
    (here.root / "lib/a").unlink()
    assert here.cache().ledger.changed(table, [BUILD], []) == ["lib/a"]


def test_what_a_step_did_not_declare_is_how_the_run_left_it(here):
    bump = (step("bump", [], [], cache=False), lambda: here.write("src/in", "two"), True)
    table = ran(here, (BUILD, here.build, True), bump, to_the_end=True)
    assert here.cache().ledger.changed(table, [BUILD], []) == []


def test_what_only_a_failed_step_read_may_be_mended(here):
    here.write("tests/a")
    test = step("test", ["tests"], [], cache=False)
    table = ran(here, (BUILD, here.build, True), (test, lambda: None, False))
    here.write("tests/a", "mended")
    assert here.cache().ledger.changed(table, [BUILD], []) == []


def test_what_an_interrupted_step_may_have_written_is_left_out(here):
    table = ran(here, (BUILD, here.build, True))
    here.write("dist/half")
    here.write("src/in", "two")
    assert here.cache().ledger.changed(table, [BUILD], [step("pack")]) == ["src/in"]
