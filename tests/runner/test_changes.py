"""What is approved is what was tested, and what is resumed is what was started."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from support import ROOT
from support.runs import ends, flow, killed_at, noting, plan, question, ran, task
from waveplan import InputError, answer, resume_run, run_plan

pytestmark = pytest.mark.usefixtures("write")

BUILD = task("build", "mkdir -p dist; cat src/in > dist/out", reads=["src"], writes=["dist"])
PUBLISH = noting("publish", needs=["ok"])


def ask_after(*steps):
    """Runs the steps one after another, and then asks."""
    Path("src").mkdir(exist_ok=True)
    Path("src/in").write_text("one")
    names = [None, *(each["id"] for each in steps)]
    chain = [
        each | {"needs": [before] if before else []}
        for before, each in zip(names, [*steps, question("ok")], strict=True)
    ]
    assert run_plan(plan(*chain, PUBLISH)).status == "waiting"


def refusal(act=lambda: answer("ok", "yes")):
    with pytest.raises(InputError, match="cannot continue") as caught:
        act()
    return str(caught.value).splitlines()[0].partition(": ")[2]


@pytest.fixture
def repository(git, write):
    write("deploy.sh", "reviewed")
    write("waveplan.yaml", "")
    git("checkout", "-b", "main")
    git("add", "deploy.sh")
    git("commit", "-m", "first")
    return git


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        ("echo two > src/in", '"src/in" changed'),
        ("touch src/new", '"src/new" is new'),
        ("ln -s gone src/new", '"src/new" is new'),
        ("chmod +x dist/out", '"dist/out" changed'),
        ("rm dist/out", '"dist/out" is gone'),
    ],
)
@pytest.mark.parametrize("during_a_later_step", [True, False])
def test_a_file_that_changed_after_its_step_is_named(edit, change, during_a_later_step):
    ask_after(BUILD, task("docs", edit if during_a_later_step else "true"))
    if not during_a_later_step:
        os.system(edit)
    assert refusal() == change
    assert ran() == []


def test_inputs_are_taken_when_the_step_starts():
    ask_after(task("test", "echo BUG > src/in", reads=["src"]))
    assert refusal() == '"src/in" changed'


def test_an_edit_that_a_later_step_saw_counts_although_it_was_undone():
    edit, undo = task("edit", "printf two > src/in"), task("undo", "printf one > src/in")
    ask_after(task("lint", reads=["src"]), edit, BUILD, undo)
    assert refusal() == '"src/in" changed while the run\'s steps were using it'


def test_a_formatter_does_not_take_over_an_edit_from_before_it():
    formatter = task("format", "echo >> src/in", reads=["src"], writes=["src"])
    ask_after(BUILD, task("edit", "echo BUG > src/in"), formatter)
    assert '"src/in"' in refusal()


@pytest.mark.parametrize(
    "later",
    [
        task("other", "touch README; mkdir src/__pycache__; touch src/__pycache__/in.pyc"),
        task("bump", "echo two > src/in; rm -r dist", writes=["src/in"], removes=["dist"]),
        task("bump", "echo two > src/in; false", writes=["src/in"], optional=True),
        task(
            "format",
            "echo >> src/in; test -e again || { touch again; false; }",
            reads=["src"],
            writes=["src"],
            attempts=2,
        ),
    ],
)
def test_declared_outputs_and_the_caches_of_tools_are_no_change(later):
    ask_after(BUILD, later)
    assert answer("ok", "yes").status == "succeeded"


def test_a_later_step_may_write_a_file_that_was_read_through_a_link(write):
    write("lib/a", "")
    write("src/in", "")
    os.symlink("../lib", "src/lib")
    ask_after(BUILD, task("tidy", "echo x > lib/a", writes=["lib"]))
    write("lib/a", "y")
    assert refusal() == '"lib/a" changed'
    os.remove("lib/a")
    assert refusal() == '"lib/a" is gone'
    write("lib/a", "x\n")
    assert answer("ok", "yes").status == "succeeded"


def test_the_files_that_a_question_reads_must_stay(write):
    write("notes", "one")
    run_plan(plan(question("ok", reads=["notes"])))
    write("notes", "two")
    assert refusal() == '"notes" changed'


def test_what_only_a_failed_step_read_may_be_fixed(write):
    write("tests/a", "false")
    assert run_plan(plan(task("test", "sh tests/a", reads=["tests"]))).status == "failed"
    write("tests/a", "true")
    assert resume_run().status == "succeeded"


def test_a_long_list_of_files_is_stored_once(write, cli):
    for number in range(2000):
        write(f"src/{number}", "")
    write("waveplan.yaml", flow(task("a", reads=["src"]), question("ok", needs=["a"])))
    cli("run")
    size = os.path.getsize(".waveplan/journal.sqlite")
    for _ in range(3):
        cli("run")
    assert os.path.getsize(".waveplan/journal.sqlite") < size + 30_000
    cli("prune", "--keep", "1")
    write("src/7", "edited")
    assert refusal() == '"src/7" changed'
    cli("prune", "--keep", "0")
    assert os.path.getsize(".waveplan/journal.sqlite") < size - 100_000


def test_answer_refuses_another_branch_commit_or_tracked_file(repository, write):
    ask_after()
    repository("checkout", "-b", "wip")
    assert refusal() == 'git is on branch "wip", and was on branch "main"'
    repository("checkout", "main")
    write("deploy.sh", "unreviewed")
    assert refusal() == '"deploy.sh" changed'
    repository("commit", "-am", "second")
    assert refusal().startswith("git is on commit ")
    repository("reset", "--hard", "HEAD~")
    write("untracked", "")
    assert answer("ok", "yes").status == "succeeded"


def test_tracked_files_above_the_workspace_count(repository, write):
    os.mkdir("service")
    run_plan(plan(question("ok")), workspace="service")
    write("deploy.sh", "unreviewed")
    assert refusal(lambda: answer("ok", "yes", workspace="service")) == '"../deploy.sh" changed'


def test_the_runs_own_steps_may_change_the_repository(repository):
    commit = task("bump", "git checkout -b release; echo 2 > deploy.sh; git commit -am bump")
    beside = task("notes", "echo 3 > deploy.sh", needs=["bump"], writes=["deploy.sh"])
    run_plan(plan(commit, question("ok", needs=["bump"]), beside, PUBLISH))
    assert answer("ok", "yes", resume=False).status == "waiting"
    assert resume_run().status == "succeeded"


def test_a_step_for_one_branch_does_not_run_on_another(repository):
    switch = task("docs", "git checkout -b wip")
    deploy = PUBLISH | {"when": {"branch": ["main"]}}
    run_plan(plan(switch, question("ok", needs=["docs"]), deploy))
    assert refusal() == 'git is on branch "wip", and was on branch "main"'


def test_a_recorded_answer_holds_only_for_the_code_that_it_approved(repository, write):
    ask_after()
    answer("ok", "yes", resume=False)
    write("deploy.sh", "unreviewed")
    assert refusal(resume_run) == '"deploy.sh" changed'


def test_an_approval_outlasts_the_runs_own_commit_but_not_a_later_edit(repository, write):
    commit = task("bump", "echo 2 > deploy.sh; git commit -am bump", needs=["ok"])
    run_plan(plan(question("ok"), commit, task("push", "test -e go", needs=["bump"])))
    assert answer("ok", "yes").status == "failed"
    write("go", "")
    write("deploy.sh", "unreviewed")
    assert refusal(resume_run) == '"deploy.sh" changed'
    repository("checkout", "deploy.sh")
    assert resume_run().status == "succeeded"


def test_resume_refuses_another_branch_but_takes_a_fix(repository, write):
    run_plan(plan(task("deploy", "grep fixed deploy.sh")))
    write("deploy.sh", "fixed")
    repository("commit", "-am", "fix")
    repository("checkout", "-b", "wip")
    assert refusal(resume_run) == 'git is on branch "wip", and was on branch "main"'
    repository("checkout", "main")
    assert resume_run().status == "succeeded"


HOST = {"host": {"default": "old"}}
CHECK = task("check", "test -e go", needs=["done"])
DEPLOY = task("deploy", ["echo", "${{ parameters.host }}"], needs=["check"])


@pytest.mark.parametrize(
    ("edited", "change"),
    [
        (flow(task("done", "echo edited"), CHECK, DEPLOY, task("new"), parameters=HOST), None),
        (flow(task("done"), CHECK, DEPLOY | {"run": "true"}, parameters=HOST), '"command"'),
        (flow(task("done"), CHECK, DEPLOY | {"env": {"A": "b"}}, parameters=HOST), '"env.A"'),
        (flow(task("done"), CHECK, DEPLOY, parameters={"host": {"default": "new"}}), ".host"),
        (flow(task("done"), CHECK), 'no longer has the step "deploy"'),
        ("broken: [", "no longer compiles"),
    ],
)
def test_resume_refuses_an_unfinished_step_that_is_now_defined_differently(
    write, cli, edited, change
):
    write("ci.yaml", flow(task("done"), CHECK, DEPLOY, parameters=HOST))
    assert cli("run", "ci.yaml").exit_code == 1
    write("ci.yaml", edited)
    write("go", "")
    if change:
        message = refusal(resume_run)
        assert message.startswith('"ci.yaml" ')
        assert change in message
    result = cli("resume", *["--allow-changes"] * bool(change))
    assert "deploy | old" in result.stdout
    assert ("changes allowed" in cli("status").stdout) == bool(change)


def test_allowed_changes_are_recorded_and_do_not_cover_the_next_edit(write, cli):
    ask_after(BUILD)
    write("src/in", "two")
    assert cli("answer", "ok", "yes", "--allow-changes", "--no-resume").exit_code == 0
    write("src/in", "three")
    assert refusal(resume_run) == '"src/in" changed'
    write("src/in", "two")
    assert list(ends(resume_run().events)["ok"].details["allowedChanges"]) == ['"src/in" changed']
    assert ran() == ["publish"]


def test_resume_names_the_steps_that_were_cut_off(cli):
    assert killed_at(1, False, lambda: run_plan(plan(noting("pay"), noting("b", needs=["pay"]))))
    assert 'warning: "pay" was cut off in mid-run, and starts again' in cli("resume").stderr


def test_answer_takes_only_the_newest_run_unless_one_is_named(cli):
    ask_after()
    ask_after()
    assert cli("answer", "ok", "yes").exit_code == 0
    assert "run 2 takes no answer" in cli("answer", "ok", "yes").stderr
    assert ran() == ["publish"]
    assert cli("answer", "ok", "yes", "--run", "1").exit_code == 0


def test_a_printed_command_answers_no_other_run_of_that_number(write, cli):
    write("waveplan.yaml", flow(question("ok"), PUBLISH))
    printed = next(each for each in cli("run").stdout.splitlines() if "answer ok yes" in each)
    shutil.rmtree(".waveplan")
    cli("run")
    result = cli(*shlex.split(printed)[1:])
    assert (result.exit_code, ran()) == (2, [])
    assert "no longer recorded here" in result.stderr


@pytest.mark.parametrize("reference", ["0", "-1", "x", "1-", "9" * 30])
def test_a_malformed_run_is_refused(cli, reference):
    ask_after()
    assert "is not the number or the name of a run" in cli("status", "--", reference).stderr


def test_a_question_that_release_0_2_left_waiting_can_be_answered(write, cli):
    for name in ("src/app", "dist"):
        os.chmod(write(name, "v1\n"), 0o644)
    os.mkdir(".waveplan")
    shutil.copy(ROOT / "tests/fixtures/released/0.2/waiting.sqlite", ".waveplan/journal.sqlite")
    assert json.loads(cli("status", "--list", "--format", "jsonl").stdout)["status"] == "waiting"
    write("src/app", "v2\n")
    assert refusal(lambda: answer("approve", "yes")) == '"src/app" changed'
    write("src/app", "v1\n")
    assert answer("approve", "yes").status == "succeeded"
    assert Path("published").read_text() == "v1\n"


def test_the_answer_to_such_a_question_says_that_git_was_not_checked(repository, write, cli):
    for name in ("src/app", "dist"):
        os.chmod(write(name, "v1\n"), 0o644)
    os.mkdir(".waveplan")
    shutil.copy(ROOT / "tests/fixtures/released/0.2/waiting.sqlite", ".waveplan/journal.sqlite")
    assert "did not record git's state" in cli("answer", "approve", "yes").stderr
    ask_after()
    assert cli("answer", "ok", "yes").stderr == ""


def test_a_test_that_passed_is_not_approved_for_code_edited_before_the_resume(repository, write):
    steps = task("test"), task("docs", "test -e go", needs=["test"]), question("ok", needs=["docs"])
    run_plan(plan(*steps))
    write("go", "")
    write("deploy.sh", "untested")
    assert refusal(resume_run) == '"deploy.sh" changed'


def test_a_question_names_the_undeclared_edits_from_before_it(repository, write, cli):
    write("version", "1")
    repository("add", "version")
    bump = task("bump", "echo 2 > version; echo untested > deploy.sh", writes=["version"])
    write("waveplan.yaml", flow(bump, question("ok", needs=["bump"])))
    assert 'warning: "deploy.sh" changed during this run' in cli("run").stdout


def test_the_inputs_of_the_steps_behind_a_question_must_stay(write):
    write("migrations/1", "")
    generate = task("generate", "touch migrations/made", writes=["migrations/made"])
    run_plan(plan(question("ok"), generate, PUBLISH | {"reads": ["migrations"]}))
    write("migrations/2", "DROP TABLE users")
    assert refusal() == '"migrations/2" is new'


def test_a_file_that_is_put_back_as_it_was_approved_is_no_change(repository, write):
    migrate = task("migrate", "test -e go || { echo edited > deploy.sh; false; }", needs=["ok"])
    run_plan(plan(question("ok"), migrate))
    assert answer("ok", "yes").status == "failed"
    repository("checkout", "deploy.sh")
    write("go", "")
    assert resume_run().status == "succeeded"
