"""What a worker checks before and after a step. It takes a store, and no server."""

import os
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import pytest

from support.runs import eventually, is_gone, plan, task, written
from waveplan.runner.home import Home
from waveplan.runner.options import Options
from waveplan.runner.temporal.checkout import Checkout
from waveplan.runner.temporal.messages import AttemptRequest, RunContext
from waveplan.runner.temporal.step_runner import AttemptJob, StepRunner
from waveplan.runner.temporal.store import RunStore

COMMIT = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm change"


class Pair(ExitStack):
    """The starting machine `home` and the worker `one`, each with a workspace in `app`."""

    def __init__(self, root):
        super().__init__()
        self.root, self.store = root, RunStore(str(root / "store"))
        self.home, self.one = root / "home/app", root / "one/app"
        self.home.mkdir(parents=True)
        self.shell(self.home, "echo old | tee deploy.sh ../tool.sh; echo /build >.gitignore")

    def shell(self, directory, script):
        subprocess.run(["sh", "-ec", script], cwd=directory, check=True, capture_output=True)

    def begin(self, *steps):
        """Starts a run."""
        home, store, run = str(self.home), self.store, plan(*steps)
        checkout = Checkout(home, store, {})
        snapshot = checkout.tree.snapshot()
        blobs = store.put(run.to_json().encode()), store.put_json(checkout.sources(run))
        self.context = RunContext("runs/1", 1, "", *blobs, store.put_json(snapshot), None, {}, True)
        self.resume()

    def resume(self):
        self.close()
        self.context, self.reports = replace(self.context, token=os.urandom(4).hex()), {}
        home = Home(str(self.one))
        self.enter_context(home.locked())
        self.runner = StepRunner(self.context, home, self.store, Options())
        self.callback(self.runner.close)

    def start(self, step, layers=(), stop_reason=None):
        job = AttemptJob(AttemptRequest(self.context, step, 1, {}, list(layers)), stop_reason)
        job.report.add_done_callback(lambda done: self.reports.update({step: done.result()}))
        self.runner.start(job)
        return job

    def until(self, condition):
        assert eventually(lambda: [self.runner.poll(0)] and condition())

    def report(self, step):
        self.until(lambda: step in self.reports)
        return self.reports.pop(step)

    def failure(self, step, layers=()):
        self.start(step, layers)
        return self.report(step).failure

    def run(self, script="true", **fields):
        """Returns the failure of a run of one step."""
        self.begin(task("a", script, **fields))
        return self.failure("a")


@pytest.fixture
def cloned(tmp_path):
    with Pair(tmp_path) as pair:
        pair.shell(tmp_path / "home", f"git init -q; {COMMIT}; git clone -q . ../one")
        yield pair


@pytest.fixture
def copied(tmp_path):
    with Pair(tmp_path) as pair:
        pair.shell(tmp_path, "cp -r home one")
        yield pair


@pytest.fixture(params=["cloned", "copied"])
def pair(request):
    return request.getfixturevalue(request.param)


def gate(name):
    """A script that waits for a file outside the workspace."""
    return f"until [ -e ../../{name} ]; do sleep 0.01; done"


@pytest.mark.parametrize("side", ["home", "one"])
@pytest.mark.parametrize(
    ("script", "path"),
    [
        (f"echo new >deploy.sh; {COMMIT}", "deploy.sh"),
        ("echo new >deploy.sh", "deploy.sh"),
        ("rm deploy.sh", "deploy.sh"),
        ("chmod +x deploy.sh", "deploy.sh"),
        ("touch new; git add new", "new"),
        ("echo new >../tool.sh", "../tool.sh"),
    ],
)
def test_a_tracked_file_that_differs_is_refused(cloned, side, script, path):
    cloned.shell(getattr(cloned, side), script)
    assert f'started the run, in "{path}";' in cloned.run("touch ../../ran")
    assert not (cloned.root / "ran").exists()


def test_untracked_files_and_the_commit_itself_may_differ(cloned):
    cloned.shell(cloned.home, f"echo new >deploy.sh; {COMMIT}; touch notes")
    cloned.shell(cloned.one, "echo new >deploy.sh; touch build other")
    assert cloned.run() is None


@pytest.mark.parametrize("side", ["home", "one"])
@pytest.mark.parametrize("path", ["deploy.sh", "extra"])
def test_without_git_every_file_counts(copied, side, path):
    (getattr(copied, side) / path).write_text("new")
    assert f'in "{path}";' in copied.run()


@pytest.mark.parametrize("side", ["home", "one"])
def test_one_side_may_lack_git(cloned, side):
    cloned.shell(getattr(cloned, side), "rm -rf ../.git")
    assert cloned.run() is None
    (cloned.one / "deploy.sh").write_text("new")
    assert 'in "deploy.sh";' in cloned.run()


def test_the_outputs_of_earlier_runs_may_differ(pair):
    (pair.home / "out").write_text("local")
    assert [pair.run(f"echo {n} >out", writes=["out"]) for n in range(2)] == [None, None]
    (pair.home / "out").unlink()
    assert pair.run() is None


def test_a_source_that_a_step_rewrites_must_match_first(pair):
    (pair.home / "deploy.sh").write_text("new")
    assert 'in "deploy.sh";' in pair.run("echo more >>deploy.sh", writes=["deploy.sh"])


def test_tracked_files_may_differ_by_the_work_of_this_run_alone(cloned):
    edit = task("a", "echo 2 >deploy.sh; rm .gitignore", writes=["deploy.sh", ".gitignore"])
    cloned.begin(edit, task("b"))
    assert [cloned.failure("a"), cloned.failure("b")] == [None, None]
    cloned.resume()
    assert cloned.failure("b") is None
    cloned.begin(edit)
    assert 'in ".gitignore" and "deploy.sh";' in cloned.failure("a")


def test_a_checkout_that_changes_between_steps_is_refused(pair):
    pair.begin(task("a"), task("b"))
    assert pair.failure("a") is None
    (pair.one / "deploy.sh").write_text("new")
    assert 'in "deploy.sh";' in pair.failure("b")


@pytest.mark.parametrize("removes", [[], ["build"]])
def test_an_undeclared_file_fails_its_step_and_is_moved_aside(pair, removes):
    failure = pair.run("mkdir build; echo 1 >build/app", removes=removes)
    assert failure.startswith('it changed "build/app", which no other machine would see')
    assert not (pair.one / "build").exists()
    [moved] = pair.one.glob(".waveplan/undeclared/*/build/app")
    assert moved.read_text() == "1\n"
    assert str(moved.parents[1]) in failure
    assert pair.run() is None


def test_a_failed_step_leaves_no_undeclared_file(pair):
    pair.begin(task("a", "touch build; false"))
    pair.start("a")
    report = pair.report("a")
    assert report.failure == "exited with status 1"
    assert 'changed "build"' in report.warnings[0]
    assert not (pair.one / "build").exists()


@pytest.mark.parametrize("script", ["echo new >deploy.sh", "rm deploy.sh"])
def test_an_undeclared_change_to_a_source_misleads_no_later_run(pair, script):
    assert pair.run(script).startswith('it changed "deploy.sh"')
    assert 'in "deploy.sh";' in pair.run()


def test_an_undeclared_change_to_an_output_is_undone(pair):
    pair.begin(task("a", "echo 1 >out", writes=["out"]), task("b", "echo 22 >out"))
    assert pair.failure("a") is None
    assert pair.failure("b").startswith('it changed "out"')
    assert (pair.one / "out").read_text() == "1\n"


@pytest.mark.parametrize(
    "script",
    [
        "touch temporary; rm temporary",
        "cp deploy.sh copy; mv copy deploy.sh",
        "mkdir -p src/__pycache__; touch src/__pycache__/a.pyc",
    ],
)
def test_what_is_no_undeclared_change(pair, script):
    assert [pair.run(script, reads=["src"]) for _ in range(2)] == [None, None]


def test_steps_that_run_at_once_may_write_and_fetch_their_own_files(pair):
    slow = task("slow", f"echo 1 >deploy.sh; echo >../../began; {gate('go')}", writes=["deploy.sh"])
    pair.begin(task("a", "touch out", writes=["out"]), slow, task("b", "cat out"))
    pair.start("a")
    layers = pair.report("a").layers
    (pair.one / "out").unlink()
    pair.resume()
    pair.start("slow")
    written(pair.root / "began")
    assert pair.failure("b", layers) is None
    (pair.root / "go").touch()
    assert pair.report("slow").failure is None


@pytest.mark.parametrize("is_temporary", [True, False])
def test_a_success_waits_while_a_step_beside_it_has_an_undeclared_file(pair, is_temporary):
    end = "rm build" if is_temporary else "true"
    slow = task("slow", f"{gate('write')}; echo >build; {gate('go')}; {end}")
    pair.begin(slow, task("quick", "touch ../../write; until [ -e build ]; do sleep 0.01; done"))
    pair.start("slow")
    job = pair.start("quick")
    pair.until(lambda: "quick" not in pair.runner._running)
    assert pair.reports == {}
    assert pair.runner.is_in_the_way(job.order)
    (pair.root / "go").touch()
    quick, slow = pair.report("quick").failure, pair.report("slow").failure
    if is_temporary:
        assert (quick, slow) == (None, None)
    else:
        assert quick.startswith('it, or "slow" beside it, changed "build"')
        assert slow.startswith('it, or "quick" beside it, changed "build"')


def test_a_success_that_is_held_back_can_be_stopped(copied):
    slow = task("slow", f"{gate('write')}; echo >build; sleep 600")
    copied.begin(slow, task("quick", "touch ../../write; until [ -e build ]; do sleep 0.01; done"))
    copied.start("slow")
    job = copied.start("quick")
    copied.until(lambda: "quick" not in copied.runner._running)
    job.stop_reason = "it was cancelled"
    assert copied.report("quick").failure == "it was cancelled"


def test_a_worker_enforces_the_timeout(copied):
    assert copied.run("sleep 600", timeout="50ms") == "timed out after 50ms"


def test_what_a_killed_worker_left_is_moved_aside(cloned):
    (cloned.one / "earlier").touch()
    clock = cloned.root / "clock"  # The file system's own clock must have moved on.
    created = (cloned.one / "earlier").stat().st_ctime_ns
    assert eventually(lambda: clock.touch() or clock.stat().st_ctime_ns > created)
    cloned.begin(task("a", "echo 1 >build; sleep 600"), task("b", "test ! -e build -a -e earlier"))
    cloned.start("a")
    written(cloned.one / "build")
    cloned.runner._guard.mark_busy()
    cloned.resume()
    cloned.start("b")
    report = cloned.report("b")
    assert report.failure is None
    assert 'had left "build", now in' in report.warnings[0]


def test_a_step_is_killed_without_the_runners_thread(copied):
    copied.begin(task("a", "echo $$ >../../pid; sleep 600"))
    job = copied.start("a")
    pid = written(copied.root / "pid")
    job.stop_reason = "the server is lost"
    copied.runner.kill(job)
    assert eventually(lambda: is_gone(pid))
    assert copied.report("a").failure == "the server is lost"


def test_a_step_that_was_stopped_while_it_fetched_does_not_start(copied):
    copied.begin(task("a"))
    copied.start("a", stop_reason="the server is lost")
    assert copied.reports["a"].failure == "the server is lost"


@pytest.mark.parametrize("cache", [False, True])
def test_a_step_inherits_none_of_temporals_credentials(copied, monkeypatch, cache):
    names = ["API_KEY", "GRPC_META_AUTHORIZATION", "CODEC_AUTH", "TLS_CLIENT_KEY_DATA", "NAMESPACE"]
    variables = [f"TEMPORAL_{name}" for name in names]
    for variable in variables:
        monkeypatch.setenv(variable, "made-up")
    monkeypatch.delenv("TEMPORAL_ADDRESS", raising=False)
    fields = {"cache": True, "reads": ["deploy.sh"], "passEnv": variables} if cache else {}
    assert copied.run("env | grep ^TEMPORAL_ >../../seen", **fields) is None
    assert (copied.root / "seen").read_text() == "TEMPORAL_NAMESPACE=made-up\n"
