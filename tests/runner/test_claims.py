"""Several runs at once in one workspace."""

import os
import shutil
import signal
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from support import COMMAND
from support.runs import eventually, flow, is_gone, launch, plan, ran, task, written
from waveplan.runner.cache.footprints import Footprints
from waveplan.runner.claims import Claims, RunSteps
from waveplan.runner.home import BusyError, Home
from waveplan.runner.process.watcher import Watcher


def gate(name):
    """A script that writes its pid to NAME-up, and ends once the file NAME exists."""
    return f"echo $$ > {name}-up; until [ -e {name} ]; do sleep 0.01; done"


@pytest.fixture
def start(write):
    """Starts the command, and kills it at the end of the test."""
    with ExitStack() as stack:

        def start(*arguments):
            process = stack.enter_context(launch(*arguments))
            stack.callback(process.kill)
            return process

        yield start


def line_with(process, text):
    return next(line for line in process.stdout if text in line)


@pytest.fixture
def contested(write, start):
    """Run 1 is executing the step "build", and run 2 waits for it."""
    write("in", f"echo build >> ran; {gate('go')}; echo made > out")
    build = task("build", "sh in", cache=True, observe=False, reads=["in"], writes=["out"])
    write("waveplan.yaml", flow(build, task("other")))
    first = start("run", "build")
    written("go-up")
    second = start("run", "build")
    assert f'run 1 (process {first.pid}) has the step "build"' in line_with(second, "waiting")
    return first, second


def test_the_second_run_of_a_step_waits_and_then_hits(contested, write):
    write("go", "")
    assert [each.wait() for each in contested] == [0, 0]
    assert ran() == ["build"]


def test_a_run_claims_its_steps_again_when_another_removes_the_directory(write, start):
    write("waveplan.yaml", flow(task("slow", gate("go")), task("clean", "rm -rf .waveplan")))
    first = start("run", "slow")
    written("go-up")
    assert start("run", "clean").wait() == 0
    line_with(first, "was removed during the run")
    second = start("run", "slow")
    assert f'(process {first.pid}) has the step "slow"' in line_with(second, "waiting")


def test_status_shows_both_and_neither_can_be_resumed(contested, cli):
    assert cli("run", "other").exit_code == 0
    statuses = [line.split()[3] for line in cli("status", "--list").stdout.splitlines()]
    assert statuses == ["running", "running", "succeeded"]
    for number, process in enumerate(contested, 1):
        refusal = cli("resume", str(number)).stderr
        assert (
            f"run {number} is still running in another waveplan (process {process.pid})" in refusal
        )
    with pytest.raises(BusyError, match=r"\(run 1, run 2\)"), Home(".").locked():
        pass


def test_prune_spares_live_runs(contested, write, cli):
    cli("run", "other")
    assert cli("prune", "--keep", "0", "--cache-size", "0").stdout.startswith("freed 1 run,")
    write("go", "")
    assert [each.wait() for each in contested] == [0, 0]
    assert cli("status", "--list").stdout.count("succeeded") == 2
    assert ran() == ["build"]


def test_a_killed_run_gives_way_to_the_one_that_waits(contested, write, cli):
    first, second = contested
    step = written("go-up")
    os.remove("go-up")
    first.kill()
    assert written("go-up") != step
    assert "interrupted" in cli("status", "1").stdout
    write("go", "")
    assert second.wait() == 0
    assert is_gone(step)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_stopped_while_it_waits_can_be_resumed(contested, write, cli, number):
    first, second = contested
    second.send_signal(number)
    second.wait()
    write("go", "")
    assert first.wait() == 0
    assert cli("resume", "2").exit_code == 0
    assert ran() == ["build"]


def test_two_runs_outlive_the_removal_of_their_folder(write, start, cli):
    write("waveplan.yaml", flow(task("a", gate("a")), task("b", gate("b"))))
    runs = {}
    for name in "ab":
        runs[name] = start("run", name)
        written(f"{name}-up")
    shutil.rmtree(".waveplan")
    for name, process in runs.items():
        write(name, "")
        assert process.wait() == 0
    assert cli("status", "--list").stdout.count("succeeded") == 2
    assert "succeeded" in cli("status", "2").stdout


def test_runs_that_start_together_execute_and_restore_once(write, start, cli):
    make = "mkdir -p out; for n in $(seq 50); do echo $n > out/$n; done"
    use = task("use", "cat out/* | wc -l >> ran", reads=["out"])
    write("waveplan.yaml", flow(task("make", make, cache=True, writes=["out"]), use))
    for misses in (1, 0):
        runs = [start("run") for _ in range(3)]
        outputs = [each.communicate()[0] for each in runs]
        assert [each.returncode for each in runs] == [0, 0, 0], outputs
        assert sum("cached" not in each for each in outputs) == misses, outputs
        shutil.rmtree("out")
    assert ran() == ["50"] * 6
    assert cli("status", "--list").stdout.count("succeeded") == 6


def test_a_service_stays_claimed_between_the_runs_of_watch(write, start, cli):
    write("waveplan.yaml", flow(task("db", gate("stop"), service=True), task("test", needs=["db"])))
    watching = start("run", "--watch")
    assert eventually(lambda: "succeeded" in cli("status", "--list").stdout)
    other = start("run")
    assert f'(process {watching.pid}) has the step "db"' in line_with(other, "waiting")
    watching.terminate()
    assert other.wait() == 0


def test_runs_whose_services_block_each_other_do_not_hang(write, start):
    for own, other in ("ab", "ba"):
        steps = [
            task(f"serve-{own}", gate(f"stop-{own}"), service=True, writes=[own]),
            task(f"pause-{own}", gate("go"), needs=[f"serve-{own}"]),
            task(f"use-{own}", reads=[other], needs=[f"pause-{own}"]),
        ]
        write(f"{own}.yaml", flow(*steps))
    runs = []
    for name in "ab":
        runs.append(start("run", f"{name}.yaml"))
        written(f"stop-{name}-up")
    write("go", "")
    assert "it would wait forever: run 1" in runs[1].communicate()[0]
    assert [each.wait() for each in runs] == [0, 1]


def test_a_run_inside_a_step_does_not_wait_for_that_step(write):
    write("waveplan.yaml", flow(task("again", [*COMMAND, "run"])))
    with launch("run") as outer:
        assert "it would wait forever: run 1" in outer.communicate()[0]


class Run(ExitStack):
    """The claims of a run, with no process."""

    def __init__(self, number, *steps, services=()):
        super().__init__()
        self.plan, self.said, self.forgot = plan(*steps), {}, []
        Path(".waveplan/live").mkdir(parents=True, exist_ok=True)
        self.claims = self.enter_context(closing(Claims(".")))
        hooks = lambda: self.forgot.append(1), self.said.__setitem__
        known = RunSteps(number, "w", set(services), Footprints(self.plan, str), *hooks)
        self.enter_context(self.claims.during(known))

    def may_start(self, name):
        return self.claims.may_start(self.plan.step(name))


@pytest.fixture
def runs(write):
    made = []
    yield lambda *steps, **more: made.append(Run(len(made) + 1, *steps, **more)) or made[-1]
    for run in made:
        run.close()


def test_a_claim_is_seen_by_a_run_that_recovered_first_from_a_removed_folder(runs):
    holder, other = runs(task("deploy")), runs(task("first"), task("deploy"))
    assert holder.may_start("deploy")
    shutil.rmtree(".waveplan")
    Path(".waveplan/live").mkdir(parents=True)
    other.claims.make_file()
    assert other.may_start("first")
    holder.claims.make_file()
    assert not other.may_start("deploy")


@pytest.mark.parametrize(
    ("held", "wanted", "reason"),
    [
        ({"writes": ["out"]}, {"writes": ["out/a"]}, 'writes "out"'),
        ({"writes": ["out/a.js"]}, {"reads": ["out/*.js"]}, 'writes "out/a.js"'),
        ({"removes": ["out"]}, {"reads": ["out/a"]}, 'writes "out"'),
        ({"reads": ["out"]}, {"removes": ["out/a"]}, 'reads "out"'),
        ({"reads": ["out"]}, {"reads": ["out"]}, None),
        ({"writes": ["out/a"]}, {"reads": ["out", "!out/a"]}, None),
        ({"reads": ["src"], "service": True}, {"writes": ["src"]}, None),
        ({"writes": ["db"], "service": True}, {"removes": ["db"]}, 'writes "db"'),
        ({"writes": ["src"]}, {"reads": ["src"], "service": True}, 'writes "src"'),
    ],
)
def test_which_steps_wait(runs, held, wanted, reason):
    first, second = runs(task("a", **held)), runs(task("b", **wanted))
    assert first.may_start("a")
    assert second.may_start("b") == (reason is None)
    words = f'run 1 (process {os.getpid()}) {reason} in its step "a"'
    assert second.said.get("b") == (reason and words)


def test_claims_last_as_long_as_the_watcher(runs):
    first, second = runs(task("a")), runs(task("a"))
    assert first.may_start("a")
    watcher = Watcher([first.claims.descriptor])
    with open("elsewhere", "w") as nothing:  # as if the runner had died
        os.dup2(nothing.fileno(), first.claims.descriptor)
    assert not second.may_start("a")
    assert not second.claims.poll(is_idle=True)
    watcher.close()
    assert second.claims.poll(is_idle=True)
    assert second.may_start("a")


def test_file_states_are_forgotten_only_after_another_run(runs):
    lone = runs(*map(task, "abc"))
    lone.may_start("a")
    lone.forgot.clear()
    lone.may_start("b")
    assert not lone.forgot
    other = Run(2, task("x"))
    other.may_start("x")
    other.close()
    lone.may_start("c")
    assert lone.forgot


def test_services_are_claimed_together(runs):
    steps = task("db", service=True), task("api", service=True)
    first, second = (runs(*steps, services=["db", "api"]) for _ in range(2))
    assert first.may_start("db")
    assert not second.may_start("api")
    assert first.may_start("api")


def test_the_youngest_run_in_a_deadlock_fails_its_step(runs):
    first = runs(task("s1", service=True, writes=["a"]), task("t1", reads=["b"]))
    second = runs(task("s2", service=True, writes=["b"]), task("t2", reads=["a"]))
    bystander = runs(task("t3", reads=["a"]))
    assert [first.may_start("s1"), second.may_start("s2")] == [True, True]
    assert not any([first.may_start("t1"), second.may_start("t2"), bystander.may_start("t3")])
    assert not first.claims.poll(is_idle=False)
    assert not second.claims.poll(is_idle=True)  # Run 1 may yet stop its service.
    verdicts = [each.claims.poll(is_idle=True) for each in (first, bystander, second)]
    assert verdicts == [False, False, True]
    assert second.may_start("t2")
    assert second.claims.refusal("t2").startswith("it would wait forever: run 1")
