"""A GitHub workflow through the commands."""

import json
import subprocess
import sys

import pytest

from support import RELEASE, ROOT
from support.github import workflow

CI = ".github/workflows/ci.yml"
SOUND = """\
name: CI
on: [push, pull_request]
jobs:
  build:
    outputs: {version: "1"}
    runs-on: x
    steps: [{run: ./build}]
  test:
    needs: build
    if: ${{ needs.build.outputs.version }}
    strategy: {matrix: {os: [linux, mac]}}
    runs-on: x
    steps: [{run: ./test}]
  lint:
    runs-on: x
    steps: [{run: ./lint}]
"""
BROKEN = SOUND.replace("needs: build", "needs: biuld")
WIRING = (ROOT / "tests/fixtures/github/wiring.yml").read_text(encoding="utf-8")
CALLEE = workflow("a: {steps: []}", "{workflow_call: {inputs: {level: {type: string}}}}")


@pytest.fixture
def codes(cli):
    def found(*arguments, stdin=None):
        report = json.loads(cli("check", "--format", "json", *arguments, stdin=stdin).stdout)
        return [each["code"] for each in report["diagnostics"]]

    return found


def calling(path, more=""):
    return f"on: push\njobs:\n  call: {{uses: {path}{more}}}\n"


@pytest.mark.parametrize("flags", [(), ("--only-workflows", "."), ("--pre-commit", CI, "ci.yml")])
def test_walks_and_hooks_take_what_github_runs(git, write, reported, flags):
    for name in (CI, ".github/workflows/old/a.yml", f"template/{CI}", ".github/a.yml", "ci.yml"):
        write(name, BROKEN)
    assert reported(*flags) == {CI}


def test_settings_exclude_the_folder(write, cli):
    write(CI, BROKEN)
    write("release.yaml", RELEASE)
    write("waveplan.toml", 'exclude = [".github"]')
    assert cli("check").exit_code == 0


@pytest.mark.parametrize(
    "text",
    [
        BROKEN,
        BROKEN.encode("utf-16"),
        BROKEN.replace("\n", "\r"),
        '{"on": "push", "jobs": {"a": {"needs": "b", "runs-on": "x"}}}',
    ],
)
def test_a_named_file_is_told_by_its_keys(write, codes, text):
    assert codes(write("any.yaml", text)) == ["unknown-need"]
    assert codes("-", stdin=text) == ["unknown-need"]


def test_a_workflow_in_json_is_no_plan(write, cli):
    text = '{"on": "push", "jobs": {"a": {"runs-on": "x"}}}'
    assert cli("graph", write("any.yaml", text)).exit_code == 0


def test_a_manifest_among_githubs_workflows_stays_one(write, codes):
    assert codes(write(CI, RELEASE)) == []


@pytest.mark.parametrize("format", ["text", "concise", "json", "github", "gitlab", "sarif"])
def test_each_report_has_each_warning(write, cli, format):
    report = cli("check", write(CI, WIRING), "--format", format).stdout
    for code in ("empty-reference", "always-true", "never-runs", "gate-skipped", "gate-passes"):
        assert code in report


def test_comments_and_settings_silence_warnings(write, codes):
    write("waveplan.toml", 'ignore = ["always-true", "empty-reference"]')
    text = WIRING.replace("  passed:", "  passed:  # waveplan: ignore[gate-passes]")
    assert codes(write(CI, text), "--ignore", "never-runs") == ["gate-skipped"]


def test_local_paths_start_at_the_root_from_any_folder(write, codes, monkeypatch):
    write(".github/workflows/inner.yml", CALLEE)
    write(CI, calling("./.github/workflows/inner.yml", ", with: {levle: a}"))
    monkeypatch.chdir(".github/workflows")
    assert codes("ci.yml") == ["with-invalid"]


def test_a_missing_workflow_is_reported_only_where_the_root_is_known(write, codes):
    text = calling("./.github/workflows/gone.yml")
    assert codes(write(CI, text)) == ["unknown-provider"]
    assert codes(write("a/b/copy.yml", text)) == []


def test_a_link_out_of_the_repository_is_not_followed(write, codes, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "inner.yml"
    outside.write_text(CALLEE)
    write(CI, calling("./.github/workflows/inner.yml", ", with: {levle: a}"))
    (tmp_path / ".github/workflows/inner.yml").symlink_to(outside)
    assert codes(CI) == []


def test_the_hook_checks_the_caller_of_a_deleted_workflow(git, write, codes):
    inner = write(".github/workflows/inner.yml", CALLEE)
    write(CI, calling(f"./{inner}"))
    git("add", ".")
    git("commit", "-m", "first")
    git("rm", inner)
    assert codes("--pre-commit") == ["unknown-provider"]


def test_a_repeated_key_is_not_moved_to_where_nothing_reads_it(write, cli):
    write(CI, "on: push\njobs:\n  a:\n    runs-on: x\n    name: x\n    name: y\n")
    report = cli("check").stdout
    assert "duplicate-key" in report
    assert "indented" not in report


def test_a_condition_that_yaml_takes_for_a_tag(write, cli):
    write(CI, "on: push\njobs:\n  a:\n    runs-on: x\n    if: !cancelled()\n")
    assert 'put it inside "${{ }}"' in cli("check").stdout


def test_a_step_keeps_its_job_and_the_ancestors(write, cli):
    plan = json.loads(cli("compile", write(CI, SOUND), "--step", "TEST").stdout)
    assert plan["engine"] == "github"
    assert plan["waves"] == [["build"], ["test"]]
    assert 'there is no job "tset"' in cli("compile", CI, "--step", "tset").stderr


def test_a_branch_is_left_to_simulate(write, cli):
    result = cli("compile", write(CI, SOUND), "--branch", "main")
    assert result.exit_code == 2
    assert "waveplan simulate --branch" in result.stderr


def test_a_stored_plan_verifies_and_draws_as_its_workflow(write, cli):
    cli("compile", write(CI, SOUND), "-o", "plan.json")
    assert cli("verify", "plan.json").exit_code == 0
    for drawing in (cli("graph", CI).stdout, cli("graph", "plan.json").stdout):
        assert drawing.startswith("CI: 3 jobs in 2 waves\n")
        assert "if needs.build.outputs.version" in drawing


def test_a_cycle_is_drawn(write, cli):
    write(CI, SOUND.replace("  build:\n", "  build:\n    needs: test\n"))
    assert cli("graph", CI).stdout.startswith("CI: 3 jobs, with a cycle\n")


def test_diff_names_the_changed_field(git, write, cli):
    write(".github/workflows/inner.yml", CALLEE)
    text = SOUND + "  call: {uses: ./.github/workflows/inner.yml}\n"
    write(CI, text)
    git("add", ".")
    git("commit", "-m", "first")
    assert cli("diff", "--base", "HEAD", CI).exit_code == 0
    write(CI, text.replace("./lint", "./lint --strict"))
    report = cli("diff", "--base", "HEAD", CI).stdout
    assert "lint" in report
    assert "steps" in report
    assert "--strict" not in report


@pytest.mark.parametrize(
    "field",
    [
        "env: {A: hunter2}",
        "container: {credentials: {password: hunter2}}",
        "environment: {url: 'https://me:hunter2@example.invalid'}",
        "strategy: {matrix: {token: [hunter2]}}",
        "steps: [{run: login hunter2}]",
        "steps: [{uses: a/b@v1, with: {a: hunter2}}]",
    ],
)
def test_a_typed_password_is_in_no_result(write, cli, field):
    text = f"on: push\njobs:\n  a: {{runs-on: x, {field}}}\n"
    outputs = [cli(command, write(CI, text)).output for command in ("compile", "graph")]
    for broken in (text.replace("a: {", "a: {needs: b, ", 1), text.replace("a: {", "a: {[", 1)):
        write(CI, broken)
        outputs += [cli("check", "--format", format).output for format in ("text", "json", "sarif")]
    assert "hunter2" not in "".join(outputs)


def job(body):
    return f"on: push\njobs:\n  a: {{runs-on: x, {body}}}\n"


def axes(count):
    return ", ".join(f"x{number}: [1, 2]" for number in range(count))


ALIASES = "".join(f"x{n + 1}: &x{n + 1} [*x{n}, *x{n}]\n" for n in range(40))
HOSTILE = {
    "brackets": (job(f'if: "{"(" * 9_000}true{")" * 9_000}"'), "bad-placeholder"),
    "negations": (job(f'if: "{"!" * 20_000}true"'), "bad-placeholder"),
    "calls": (job(f'if: "{"toJSON(" * 2_000}1{")" * 2_000}"'), "bad-placeholder"),
    "properties": (job(f'if: "github{".a" * 10_000}"'), "bad-placeholder"),
    "length": (job(f'if: "{"github.a || " * 20_000}true"'), "bad-placeholder"),
    "axes": (job(f"strategy: {{matrix: {{{axes(200)}}}}}"), "invalid-value"),
    "aliases": (f"x0: &x0 [a]\n{ALIASES}{job('strategy: {matrix: {a: *x40}}')}", "limit-exceeded"),
    "nesting": (job(f"strategy: {{matrix: {{a: {'[' * 50_000}:]}}}}"), "limit-exceeded"),
    "jobs": (
        job("") + "".join(f"  j{n}: {{runs-on: x}}\n" for n in range(10_000)),
        "limit-exceeded",
    ),
}


@pytest.mark.parametrize(("text", "code"), HOSTILE.values(), ids=HOSTILE)
def test_hostile_input_is_refused(write, codes, text, code):
    assert codes(write(CI, text)) == [code]


def test_calls_that_multiply_are_refused(write, cli):
    for depth in range(9):
        call = f"{{uses: ./.github/workflows/{depth + 1}.yml}}" if depth < 8 else "{runs-on: x}"
        jobs = "".join(f"  j{number}: {call}\n" for number in range(10))
        write(f".github/workflows/{depth}.yml", f"on: workflow_call\njobs:\n{jobs}")
    assert "limit-exceeded" in cli("compile", ".github/workflows/0.yml").stderr


@pytest.mark.parametrize("text", [RELEASE, RELEASE.replace("kind:", "kind: [")])
def test_a_shipwright_check_loads_nothing_of_githubs(write, text):
    write("waveplan.toml", 'ignore = ["unused-variable"]')
    write(".shipwright/workflow.yaml", text)
    command = [sys.executable, "-X", "importtime", "-m", "waveplan", "check"]
    imports = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    assert "waveplan.formats" in imports
    assert "waveplan.formats.github.stages" not in imports


def test_a_workflow_check_loads_no_stage_or_rule_of_the_manifests(write):
    write(CI, job("if: github.event_name == 'release', steps: [{run: ./a}]"))
    command = [sys.executable, "-X", "importtime", "-m", "waveplan", "check"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "never-runs" in result.stdout
    assert "waveplan.pipeline.run" in result.stderr
    for stage in (1, 2, 3, 4, 6):  # Stage 5 is shared.
        assert f"waveplan.pipeline.stage{stage}" not in result.stderr
    assert "waveplan.formats.shipwright.rules" not in result.stderr
