"""What makes a miss, and what is not stored, for a step that is not observed."""

import os
import time

import pytest

from support.caching import parameter, step, tree
from waveplan.plan.effects.path_patterns import PathPattern
from waveplan.runner.cache import Hit, Work, keys, scanner
from waveplan.runner.cache.index import Index
from waveplan.runner.cache.pruning import cache_folder


def test_the_second_run_is_a_hit_with_the_output_and_log(here):
    first = here.run(
        action=lambda: (here.build(), here.log.write_bytes(b"built \xff")), output="v1"
    )
    assert first == "it has not run here before"
    assert here.run() == "hit"
    assert here.output == "v1"
    assert here.log.read_bytes() == b"built \xff"


def test_only_a_step_that_asks_is_cached(here):
    here.run(step(cache=False))
    assert here.run(step(cache=False)) is None


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda c: c.write("src/in", "two"), '"src/in" changed'),
        (lambda c: c.write("src/in", "one", 0o755), 'the mode of "src/in" changed'),
        (lambda c: c.write("src/.env"), '"src/.env" is new'),
        (lambda c: c.write("src/\udcff"), '"src/\\udcff" is new'),
        (lambda c: (c.root / "src/empty").mkdir(), '"src/empty" is new'),
        (lambda c: os.mkfifo(c.root / "src/pipe"), '"src/pipe" is new'),
        (lambda c: (c.root / "src/a").rename(c.root / "src/b"), '"src/a" is gone, "src/b" is new'),
        (lambda c: os.utime(c.root / "src/in", (0, 0)), "hit"),
        (lambda c: c.write("README"), "hit"),
        (
            lambda c: [c.write(f"src/{n}") for n in range(5)],
            '"src/0" is new, "src/1" is new, "src/2" is new, and 2 more changes',
        ),
    ],
)
def test_a_miss_names_the_file(here, edit, reason):
    here.write("src/a")
    here.run()
    edit(here)
    assert here.run() == reason


@pytest.mark.parametrize("pause", [0, 0.06])
def test_an_edit_shows_though_size_and_mtime_are_the_same(here, pause):
    time.sleep(pause)  # after which the file's digest is remembered
    here.run()
    before = (here.root / "src/in").stat()
    here.write("src/in", "two")
    os.utime(here.root / "src/in", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert here.run() == '"src/in" changed'


def test_a_remembered_file_is_forgotten_once_it_is_edited_or_deleted(here, monkeypatch):
    monkeypatch.setattr(scanner, "_FINE_TICK_NS", -(10**9))
    names = ["kept with spaces", "edited", "deleted", "secret"]
    for name in names:
        here.write(name, name)
    files = scanner.Scanner(str(here.root), {})
    before = files.states_of(names)
    here.write("edited", "longer than before")
    (here.root / "deleted").unlink()
    folder = cache_folder(str(here.root))
    Index(folder).save_digests(files.current_digests(lambda path: path.replace("secret", "***")))
    assert list(Index(folder).digests.values()) == [before["kept with spaces"]]


def test_a_file_that_has_just_changed_is_not_remembered(here, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: (here.root / "src/in").stat().st_ctime_ns + 1000)
    digests = {}
    area = scanner.Area((PathPattern("path", "src"),))
    assert "src/in" in scanner.Scanner(str(here.root), digests).read(area).files
    assert digests == {}


def test_steps_that_share_files_hash_them_once(here, monkeypatch):
    time.sleep(0.06)
    hashed, digest = [], scanner.digest_of_file
    monkeypatch.setattr(scanner, "digest_of_file", lambda path: hashed.append(path) or digest(path))
    jobs = [(step(f"s{n}", ["src/**"], []), lambda: None) for n in range(20)]
    here.run_all(jobs)
    assert here.run_all(jobs) == ["hit"] * 20
    assert hashed.count(f"{here.root}/src/in") == 1


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"command": {"script": "other"}}, '"run" changed'),
        ({"env": {"MODE": {"value": "fast"}}}, '"env.MODE" changed'),
        ({"arguments": {"n": {"value": 1}}}, '"with.n" changed'),
        ({"dir": {"value": "src"}}, '"dir" changed'),
        ({"writes": ["dist", "out"]}, '"writes" changed'),
        ({"observe": False}, '"observe" changed'),
        ({"priority": 3, "attempts": 2}, "hit"),
    ],
)
def test_a_miss_names_the_field(here, fields, reason):
    here.run()
    assert here.run(step(**fields)) == reason


def test_a_value_bound_at_run_time_is_in_the_key(here):
    bound = step(command={"run": ({"value": "make"}, parameter("goal"))})
    here.parameters["goal"] = "all"
    here.run(bound)
    here.parameters["goal"] = "docs"
    assert here.run(bound) == '"run" changed'


def test_the_platform_is_in_the_key(here, monkeypatch):
    here.run()
    monkeypatch.setattr(keys, "_platform", lambda: "darwin arm64")
    assert here.run() == "the platform changed"


def test_a_passed_variable_is_in_the_key_but_not_on_disk(here):
    passing = step(pass_env=("CC",))
    here.run(passing)
    for value in ("", "my-own-compiler"):
        here.environ["CC"] = value
        assert here.run(passing) == "the variable CC changed"
    assert "my-own-compiler" not in repr(tree(here.root, skip=None))


def test_a_cached_step_sees_few_variables(here):
    seen = dict.fromkeys(["PATH", "HOME", "LANG", "LC_ALL", "TERM", "CC"], "x")
    here.environ = seen | {"CFLAGS": "-O2"}
    assert here.cache().environment(step(pass_env=("CC", "UNSET"))) == seen


def test_what_a_need_wrote_is_in_the_key(here):
    first, second = step("gen", [], ["gen"], cache=False), step(needs=("gen",))

    def run(text):
        return here.run_all([(first, lambda: here.write("gen/a", text)), (second, here.build)])[1]

    run("a")
    assert run("a") == "hit"
    assert run("b") == 'step "gen", or one before it, changed'


def test_a_step_may_write_in_the_folder_of_its_need(here):
    first = step("gen", [], ["dist"], cache=False)
    second = step(writes=["dist/out"], needs=("gen",))
    jobs = [(first, lambda: here.write("dist/a")), (second, here.build)]
    here.run_all(jobs)
    assert here.run_all(jobs)[1] == "hit"


@pytest.mark.parametrize("name", ["tools/chat.py", "tools/__init__.py"])
def test_the_module_of_a_call_is_in_the_key(here, name):
    call = step(command={"call": "tools.chat:post"})
    here.write("tools/chat.py")
    here.write("tools/__init__.py")
    here.run(call)
    here.write(name, "x = 1")
    assert here.run(call) == f'"{name}" changed'


def test_a_program_in_the_workspace_is_in_the_key(here):
    script = step(command={"run": ({"value": "./build.sh"},)}, dir={"value": "tools"})
    here.write("tools/build.sh")
    here.run(script)
    here.write("tools/build.sh", "exit 1")
    assert here.run(script) == '"tools/build.sh" changed'


@pytest.mark.parametrize(
    ("target", "name"), [("../../outside/src/in", "src/link"), ("../../outside/src", "src/link/in")]
)
def test_a_link_is_read_through(here, checkout, target, name):
    outside = checkout("outside")
    here.link("src/link", target)
    here.run()
    outside.write("src/in", "two")
    assert here.run() == f'"{name}" changed'


def test_links_may_loop_or_dangle(here):
    for name, target in {"self": "self", "same": ".", "again": ".", "none": "gone"}.items():
        here.link(f"src/{name}", target)
    here.run()
    assert here.run() == "hit"
    here.write("src/gone")
    assert here.run() == '"src/gone" is new, "src/none" changed'


def test_an_unreadable_file_is_never_a_hit(here, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(scanner, "digest_of_file", refuse)
    here.run()
    assert here.run() == '"src/in" cannot be read'


def test_a_failure_is_not_stored(here):
    here.run(output=None)
    assert here.run() == "its last run was not stored, as it did not succeed"


@pytest.mark.parametrize("texts", [["two"], ["two", "one"]])
def test_nothing_is_stored_if_a_file_changed_meanwhile(here, texts):
    os.utime(here.root / "src/in", (0, 0))
    here.run(step(writes=[]), lambda: [here.write("src/in", text) for text in texts])
    assert here.unstored == '"src/in" changed while it ran'
    here.write("src/in", "one")
    assert here.run(step(writes=[])) != "hit"


def test_a_formatter_is_a_hit_once_it_changes_nothing(here):
    def run():
        formatter = step(writes=["src"])
        return here.run(formatter, lambda: here.write("src/in", here.read("src/in").upper()))

    run()
    assert here.unstored == 'it changed "src/in", which it also reads'
    run()
    assert run() == "hit"
    here.write("src/in", "one")
    run()
    assert here.read("src/in") == "ONE"


def test_steps_that_write_one_place_side_by_side_are_not_stored(here):
    one, other = step("one", conflicts=("other",)), step("other", conflicts=("one",), cache=False)
    with here.cache(one, other) as cache:
        cache.begin(one)
        cache.will_not_observe(one, None)
        cache.begin(other)
        assert cache.end(one, Work("", "")) == 'it ran beside "other", whose writes overlap'
        assert not isinstance(cache.begin(one), Hit)
