"""What `simulate --table` and the first section of `diff` say."""

import json

import pytest

import waveplan
from support import EXAMPLES, ROOT
from support.github_plans import callee, job, plan_of
from waveplan.diagnostics.wording import Reason
from waveplan.execution.behaviour.cases import CaseSpace
from waveplan.execution.behaviour.player import Played
from waveplan.formats.github.job_rules import why_unknown
from waveplan.plan.diff.behaviour import Choice, RunCase

DOCS = "needs.changes.outputs.docs == 'true'"
CHANGES = job(outputs={"docs": "${{ steps.a.outputs.docs }}"})
GATE = [{"if": "contains(needs.*.result, 'failure')", "run": "exit 1"}]


def workflow(on="push", called=None, **jobs):
    return plan_of({"on": on, "jobs": jobs}, called)


def section(old, new, **options):
    text = waveplan.render_diff(waveplan.diff_plans(old, new, **options))
    return [" ".join(line.split()) for line in text.split("\n\n")[0].splitlines()]


def table(plan):
    return waveplan.render_table(waveplan.simulate_table(plan), "markdown").splitlines()


def test_cell_says_what_it_depends_on():
    plan = workflow(
        ["push", "schedule"],
        changes=CHANGES,
        lint=job(),
        preview=job(f"github.event_name == 'push' && {DOCS}", ["changes"]),
    )
    assert table(plan) == [
        "| | `push` | `schedule` |",
        "|---|---|---|",
        "| `changes`, `lint` | runs | runs |",
        "| `preview` | if `changes.docs` | skipped |",
    ]


def test_inputs_are_cases_and_one_that_changes_nothing_is_dropped():
    inputs = {"live": {"type": "boolean"}, "loud": {"type": "boolean"}}
    plan = workflow(
        {"workflow_dispatch": {"inputs": inputs}},
        a=job("inputs.live && (inputs.loud || !inputs.loud)"),
    )
    assert (
        table(plan)[0] == "| | `workflow_dispatch, live=false` | `workflow_dispatch, live=true` |"
    )


def test_dependant_that_is_still_skipped_is_named():
    nightly = "github.event_name != 'schedule'"
    old, new = (
        workflow(["push", "schedule"], build=job(each), test=job(nightly, ["build"]))
        for each in (nightly, None)
    )
    assert section(old, new)[1] == (
        'on schedule "build" was skipped, and now runs; "test" is still skipped'
    )


def test_failure_that_ships_comes_first():
    old = workflow(test=job(), deploy=job(None, ["test"]), docs=job())
    new = workflow(test=job(), deploy=job(), docs=job("github.ref_type == 'tag'"))
    assert section(old, new)[1:] == [
        'on any push, if "test" fails or is cancelled',
        '"deploy" was skipped, and now runs',
        'on push a branch "docs" ran, and is now skipped',
    ]


def test_edit_inside_a_called_workflow():
    path = ".github/workflows/inner.yml"
    old, new = (
        workflow(called={path: callee({"up": job(each)})}, call=job(uses=f"./{path}"))
        for each in (None, "vars.ON == 'yes'")
    )
    assert '"call/up" ran, and is now skipped' in " ".join(section(old, new))


def test_path_filter():
    old, new = (workflow({"push": {"paths": p}}, a=job()) for p in (["a"], ["a", "*.toml"]))
    assert "on push changing 1.toml the workflow did not start, and now starts" in " ".join(
        section(old, new)
    )


def test_failure_that_no_longer_fails_the_run():
    old, new = workflow(a=job()), workflow(a=job(**{"continue-on-error": True}))
    assert section(old, new)[1] == 'on push, if "a" fails the run failed, and now passes'


def test_renamed_job_keeps_its_outputs():
    old = workflow(changes=CHANGES, docs=job(DOCS, ["changes"]))
    new = workflow(changed=CHANGES, docs=job(DOCS.replace("changes", "changed"), ["changed"]))
    assert section(old, new) == ["what runs is the same"]


@pytest.mark.parametrize(
    ("old", "new", "gap"),
    [
        (job("fromJSON(vars.N) > 3"), job("3 < fromJSON(vars.N)"), 'some values of "vars.n"'),
        (job(), job(concurrency="x"), 'the concurrency of "a" is not simulated'),
    ],
)
def test_what_it_cannot_tell_is_not_the_same(old, new, gap):
    heading, note = section(workflow(a=old), workflow(a=new))
    assert heading == "what runs may have changed"
    assert gap in note


def test_past_the_limit_it_says_what_it_left_out(monkeypatch):
    monkeypatch.setattr("waveplan.execution.behaviour.player.MAX_PLAYED_STEPS", 100)
    jobs = {f"j{n}": job() for n in range(10)}
    old, new = (workflow(**jobs, last=job(each, list(jobs))) for each in (None, "success()"))
    heading, note = section(old, new)
    assert heading == "what runs may have changed"
    assert "could not be played within the limit" in note
    assert '"j2"' in note
    assert section(old, new, thorough=True) == ["what runs is the same"]


def test_sixty_jobs_and_ten_cases_fit_a_comment():
    branches = [f"b{n}" for n in range(10)]
    jobs = {f"job-{n}": job(f"github.ref_name != 'b{n % 10}'") for n in range(60)}
    on = {"push": {"branches": branches}}
    old, new = (
        workflow(on, **jobs, gate=job(each, list(jobs), steps=GATE)) for each in (None, "always()")
    )
    assert len(table(new)) == 2 + 11
    comment = waveplan.render_diff(waveplan.diff_plans(old, new), "markdown")
    assert "| on `any push` | `gate` was skipped, and now runs |" in comment
    assert len(comment) < 10_000


def test_users_text_stays_text():
    branch = "a|b`<img src=x>@all\x1b"
    old, new = workflow(a=job()), workflow(a=job(f"github.ref_name == '{branch}'"))
    assert "`` push a\\|b`<img src=x>@all\\x1b ``" in table(new)[0]
    for format in ("text", "markdown", "json"):
        assert "\x1b" not in waveplan.render_diff(waveplan.diff_plans(old, new), format)


def test_condition_is_whole_and_no_hash_is_shown():
    long = " || ".join(f"github.ref_name == 'branch-{n}'" for n in range(9))
    new = workflow(a=job(f"{long} || false", env={"A": "1"}), b=job())
    diff = waveplan.diff_plans(workflow(a=job(long)), new)
    assert f'if: "{long}" -> "{long} || false"' in waveplan.render_diff(diff)
    assert "env: added" in waveplan.render_diff(diff)
    for format in ("text", "markdown", "json"):
        assert "sha256" not in waveplan.render_diff(diff, format)


def test_json_has_what_replays_a_change():
    old, new = (workflow({"push": {"tags": ["v*"]}}, a=job(), b=job(None, n)) for n in (["a"], []))
    changes = json.loads(waveplan.render_diff(waveplan.diff_plans(old, new), "json"))["behaviour"]
    case = {"name": "push tag v*", "event": "push", "tag": "v1", "fail": ["a"]}
    assert changes[0] == {"case": case, "step": "b", "old": "skipped", "new": "runs"}


def test_table_as_json_lines(cli):
    result = cli("simulate", EXAMPLES / "release.yaml", "--table", "--format", "jsonl")
    main, others = map(json.loads, result.stdout.splitlines())
    assert main["cases"] == [{"name": "branch main", "branch": "main"}]
    assert [each["steps"]["publish"]["result"] for each in (main, others)] == ["runs", "skipped"]


@pytest.mark.parametrize(
    "flags", ["--table --fail unit", "--table --format tree", "--format markdown", "--thorough"]
)
def test_flags_that_do_not_go_together(cli, flags):
    result = cli("simulate", EXAMPLES / "release.yaml", *flags.split())
    assert result.exit_code == 2
    assert "--table" in result.stderr


def test_the_manuals_job_passes_the_check():
    page = (ROOT / "docs" / "github.md").read_text(encoding="utf-8")
    assert not waveplan.check_text(page.split("```yaml\n")[-1].split("```")[0])


def test_every_combination_of_labels_is_tried():
    one, two = (f"contains(github.event.pull_request.labels.*.name, '{each}')" for each in "ab")
    old, new = (workflow("pull_request", a=job(each)) for each in (f"{one} && {two}", "false"))
    assert section(old, new)[1] == 'on pull request with labels has a+b "a" ran, and is now skipped'
    assert table(workflow("pull_request", a=job(f"!{one}")))[2] == "| `a` | if `labels lacks a` |"


def test_edit_of_a_gate_that_cannot_be_read_is_not_the_same():
    steps = ([{"run": f"./{each} ${{{{ needs.a.result }}}}"}] for each in ("strict", "lax"))
    old, new = (workflow(a=job(), gate=job("always()", ["a"], steps=each)) for each in steps)
    assert section(old, new)[0] == "what runs may have changed"


@pytest.mark.parametrize(
    ("condition", "cell"),
    [
        ("github.ref_name == 'main'", "skipped"),
        ("startsWith(github.ref_name, 'v4')", "skipped"),
        ("endsWith(github.ref, '/main')", "skipped"),
        ("startsWith(github.ref_name, 'gh-readonly-queue/')", "runs"),
    ],
)
def test_a_merge_queue_has_only_its_own_refs(condition, cell):
    assert table(workflow("merge_group", a=job(condition)))[2] == f"| `a` | {cell} |"


@pytest.mark.parametrize(
    ("test", "accepted", "cell"),
    [
        (DOCS, "success skipped", "runs"),
        (DOCS, "success", "depends on `changes.docs`"),
        (
            "fromJSON(needs.changes.outputs.docs) > 3",
            "success skipped",
            "depends on `changes.docs`",
        ),
    ],
)
def test_a_gate_that_passes_either_way_runs(test, accepted, cell):
    failing = " && ".join(f"needs.docs.result != '{each}'" for each in accepted.split())
    steps = [{"if": failing, "run": "exit 1"}]
    gate = job("always()", ["docs"], steps=steps)
    plan = workflow(changes=CHANGES, docs=job(test, ["changes"]), gate=gate)
    assert next(row for row in table(plan) if "`gate`" in row).endswith(f"| {cell} |")


def test_a_value_of_any_type_may_be_the_text_true():
    old, new = (
        workflow("repository_dispatch", a=job(each))
        for each in (None, "github.event.client_payload.skip != 'true'")
    )
    assert table(new)[2] == "| `a` | if `not client_payload.skip` |"
    assert section(old, new)[0] == "what runs"


def test_the_output_of_a_step_is_text():
    failing = "needs.a.result == 'failure' || steps.scan.outputs.found == 'true'"
    steps = [{"id": "scan", "run": "./scan"}, {"if": failing, "run": "exit 1"}]
    plan = workflow(a=job(), gate=job("always()", ["a"], steps=steps))
    assert table(plan)[3] == "| `gate` | depends on `steps.scan.outputs.found` |"
    run = waveplan.simulate_plan(plan, parameters={"steps.scan.outputs.found": "true"})
    assert run.steps["gate"] == "failed"


def test_an_unknown_value_is_followed_through_needs_and_calls():
    plan = workflow(
        called={".github/workflows/sub.yml": callee({"inner": job()})},
        changes=CHANGES,
        preview=job(DOCS, ["changes"]),
        publish=job(None, ["preview"], uses="./.github/workflows/sub.yml"),
    )
    assert table(plan)[-1] == "| `preview`, `publish/inner` | if `changes.docs` |"


def test_a_name_that_looks_like_a_flag_is_not_taken_for_an_unknown_value():
    variables = {path: (Choice(path, path),) for path in ("vars.other", "vars.go")}
    cause = why_unknown(("vars.go",), {}).reason
    reason = Reason('it is not known how "build[--set vars.other=1]" ends: ', cause)
    played, space = Played(reasons={"deploy": reason}), CaseSpace({}, variables)
    assert played.asks_for("deploy", space, RunCase("push")) == variables["vars.go"]
