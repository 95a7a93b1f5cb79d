"""What GitHub refuses in a workflow's structure and in its calls, and the slips that cause it."""

import pytest

from support.github import check, workflow
from waveplan.syntax.yaml.edits import apply_edits


def findings(text):
    return [(each.code, each.at.written) for each in check(text).diagnostics]


@pytest.mark.parametrize(
    ("jobs", "code", "written"),
    [
        ("py3.12: {}", "invalid-value", "py3.12"),
        ("__a: {}", "invalid-value", "__a"),
        ("a: {uses: o/r/w.yml@v1, continue-on-error: true}", "unknown-field", "continue-on-error"),
        ("a: {uses: o/r/w.yml@v1, runs-on: x, steps: []}", "unknown-field", "runs-on"),
        ("a: {secrets: inherit}", "unknown-field", "secrets"),
        ("a: {container: {options: x}}", "missing-field", "options"),
        ("a: {container: {image: }}", "invalid-value", "image"),
        ("a: {name: [x]}", "wrong-type", "[x]"),
        ("a: {steps: [{name: {x: y}, run: x}]}", "wrong-type", "{x: y}"),
        ("a: {permissions: {contnts: read}}", "unknown-field", "contnts"),
        ("a: {steps: [{name: x, urn: y}]}", "unknown-field", "urn"),
        ("a: {steps: [{run: x, COLOR: y}]}", "unknown-field", "COLOR"),
        ("a: {shell: bash}", "unknown-field", "shell"),
        ("a: {permissions: read}", "invalid-value", "read"),
        ("a: {permissions: {contents: all}}", "invalid-value", "all"),
        ("a: {concurrency: {cancel-in-progress: true}}", "missing-field", "cancel-in-progress"),
        ("a: {environment: {url: x}}", "missing-field", "url"),
        ("a: {env: {A: [x]}}", "wrong-type", "[*]"),
        ("a: {strategy: {os: [x]}}", "unknown-field", "os"),
        ("a: {steps: [{id: s, run: x}, {id: S, run: y}]}", "invalid-value", "S"),
        ("a: {steps: [{id: s.1, run: x}]}", "invalid-value", "s.1"),
        ("a: {steps: [{name: x}]}", "missing-field", "name"),
        ("a: {steps: [{with: {a: b}}]}", "missing-field", "with"),
        ("a: {steps: [{run: x, uses: o/r@v1}]}", "unknown-field", "uses"),
        ("a: {steps: [{uses: o/r@v1, shell: bash}]}", "unknown-field", "shell"),
        ("a: {steps: [{uses: actions/checkout}]}", "invalid-value", "actions/checkout"),
        ("a: {steps: [{run: x, needs: b}]}", "unknown-field", "needs"),
        ("a: {steps: [{parallel: [{run: x, if: secrets.X}]}]}", "bad-placeholder", "secrets"),
        ("a: {steps: [{id: s, run: x}, {parallel: [{id: S, run: y}]}]}", "invalid-value", "S"),
    ],
)
def test_jobs_that_github_refuses(jobs, code, written):
    assert findings(workflow(jobs)) == [(code, written)]


def test_a_job_needs_a_runner(write, cli):
    result = cli("check", write("ci.yml", "on: push\njobs:\n  a:\n    steps: [{run: x}]\n"))
    assert result.exit_code == 1
    assert 'error[missing-field]: job "a" has no "runs-on"' in result.stdout
    assert "runs-on: ubuntu-latest" in result.stdout


@pytest.mark.parametrize(
    ("job", "code", "written"),
    [
        ("{}", "missing-field", "{}"),
        ("", "wrong-type", "a"),
        ("{runner: x, steps: [run: x]}", "missing-field", "runner"),
        ("{runs_on: x}", "unknown-field", "runs_on"),
        ("{runs on: x}", "unknown-field", "runs on"),
        ("{runs-on: }", "invalid-value", "runs-on"),
        ("{runs-on: ''}", "invalid-value", "runs-on"),
        ("{runs-on: , group: x}", "unknown-field", "group"),
        ("{uses: }", "invalid-value", "uses"),
        ("{use: o/r/w.yml@v1, with: {x: y}}", "unknown-field", "use"),
        ("{with: {x: y}}", "unknown-field", "with"),
        ("{secrets: inherit}", "unknown-field", "secrets"),
    ],
)
def test_a_job_without_a_runner_or_a_call_gets_one_diagnostic(job, code, written):
    assert findings(f"on: push\njobs:\n  a: {job}\n") == [(code, written)]


@pytest.mark.parametrize("runner", ["x", "[x, y]", "{group: x}", "'${{ vars.RUNNER }}'"])
def test_each_form_of_a_runner_is_accepted(runner):
    assert findings(f"on: push\njobs: {{a: {{runs-on: {runner}}}}}\n") == []


@pytest.mark.parametrize("field", ["name", "run-name"])
def test_the_name_of_a_workflow_is_text(field):
    assert findings(f"{field}: [x]\n" + workflow("a: {}")) == [("wrong-type", "[x]")]


@pytest.mark.parametrize(
    ("script", "codes"),
    [
        ("${{ github.sha }}" + "x" * 21_000, ["bad-placeholder"]),
        ("${{ github.sha }}" + "x" * 20_900, []),
        ("${{ github.sha" + " " * 200 + "}}" + "x" * 20_900, []),
        ("${{ '" + "x" * 20_998 + "' }}", []),
        ("x" * 30_000, []),
    ],
    ids=["too long", "shorter", "padded", "one expression", "no expression"],
)
def test_a_script_with_an_expression_has_the_length_limit_of_one(script, codes):
    assert check(workflow(f'a: {{steps: [{{run: "{script}"}}]}}')).codes == codes


@pytest.mark.parametrize(
    "step", ["{name: x, wait-all: null}", "{name: x, novelty: y}", "{uses: 'docker://alpine'}"]
)
def test_other_kinds_of_step_are_accepted(step):
    assert findings(workflow(f"a: {{steps: [{step}]}}")) == []


@pytest.mark.parametrize(
    ("declarations", "code", "written"),
    [
        ("inputs: {x: }", "missing-field", "x"),
        ("inputs: {x: {type: choice}}", "invalid-value", "choice"),
        ("inputs: {x: {type: string, options: [a]}}", "unknown-field", "options"),
        ("inputs: {x: {type: string, requierd: true}}", "unknown-field", "requierd"),
        ("secrets: {x: {type: string}}", "unknown-field", "type"),
        ("secrets: {GITHUB_TOKEN: }", "invalid-value", "*" * 12),
        ("outputs: {x: {description: y}}", "missing-field", "description"),
        ("outputs: {x: y}", "wrong-type", "y"),
        ("inputs: {x: y}", "wrong-type", "y"),
    ],
)
def test_declarations_that_github_refuses(declarations, code, written):
    text = workflow("a: {}", f"{{workflow_call: {{{declarations}}}}}")
    assert findings(text) == [(code, written)]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [("type: bool", [("invalid-value", "bool")]), ("type: environment", []), ("", [])],
)
def test_the_type_of_a_manual_input_is_optional_but_must_exist(fields, expected):
    on = f"{{workflow_dispatch: {{inputs: {{x: {{{fields}}}}}}}}}"
    assert findings(workflow("a: {}", on)) == expected


def call(top="", job="", callee_top="", callee_job="", on="workflow_call"):
    files = {
        "w.yml": workflow(f"b: {{{callee_job}}}", on) + callee_top,
        "inner.yml": "on: workflow_call\npermissions: {issues: write}\njobs: {c: {runs-on: x}}\n",
    }
    text = f"on: push\n{top}\njobs: {{a: {{uses: ./w.yml, {job}}}}}\n"
    return check(text, lambda path: files[path].encode() if path in files else None)


def test_a_default_does_not_make_up_for_a_required_input():
    on = "{workflow_call: {inputs: {x: {type: string, required: true, default: y}}}}"
    assert call(on=on).codes == ["with-missing"]


@pytest.mark.parametrize(
    ("granted", "asked", "is_refused"),
    [
        ("{contents: read}", "{contents: write}", True),
        ("{}", "{contents: read}", True),
        ("{contents: write}", "read-all", True),
        ("read-all", "{id-token: write}", True),
        ("{contents: write}", "{contents: read, issues: none}", False),
        ("write-all", "{id-token: write}", False),
        ("read-all", "read-all", False),
        (None, "write-all", False),
    ],
)
def test_a_call_cannot_add_permissions(granted, asked, is_refused):
    grant, ask = f"permissions: {granted}" if granted else "", f"permissions: {asked}"
    expected = ["call-refused"] * is_refused
    assert call(top=grant, callee_job=ask).codes == expected
    assert call(job=grant, callee_top=ask).codes == expected


def test_a_jobs_permissions_replace_its_workflows():
    none, write = "permissions: {}", "permissions: {issues: write}"
    assert call(top=none, job=write, callee_top=write).codes == []
    assert call(top=none, callee_top=write, callee_job=none).codes == []
    assert call(top=none, callee_job="uses: ./inner.yml").codes == ["call-refused"]


@pytest.mark.parametrize(
    ("own", "other", "is_refused"),
    [
        ("${{ github.workflow }}-${{ github.ref }}", "${{github.workflow}}-${{github.ref}}", True),
        ("deploy", "{group: Deploy}", True),
        ("deploy", "other", False),
        ("${{ inputs.x }}", "${{ inputs.x }}", False),
    ],
)
def test_a_call_cannot_wait_for_its_callers_group(own, other, is_refused):
    codes = call(top=f"concurrency: {own}", callee_top=f"concurrency: {other}").codes
    assert ("call-refused" in codes) == is_refused


def test_simulate_fails_for_a_refused_call(write, cli):
    write(".github/workflows/w.yml", "on: workflow_call\nconcurrency: x\njobs: {b: {runs-on: x}}\n")
    text = "on: push\nconcurrency: x\njobs: {a: {uses: ./.github/workflows/w.yml}}\n"
    result = cli("simulate", write(".github/workflows/ci.yml", text))
    assert result.exit_code == 2
    assert "call-refused" in result.stderr


def test_simulate_fails_for_a_call_that_is_refused_further_down(write, cli):
    folder = ".github/workflows"
    write(
        f"{folder}/inner.yml",
        "on: workflow_call\npermissions: write-all\njobs: {c: {runs-on: x}}\n",
    )
    middle = f"on: workflow_call\npermissions: {{}}\njobs: {{b: {{uses: ./{folder}/inner.yml}}}}\n"
    write(f"{folder}/w.yml", middle)
    top = write(f"{folder}/ci.yml", f"on: push\njobs: {{a: {{uses: ./{folder}/w.yml}}}}\n")
    assert "call-refused" in cli("simulate", top).stderr


def test_an_action_gets_one_message(write, cli):
    text = "name: x\ninputs: {a: {}}\noutputs: {}\nruns:\n  using: composite\n  steps: []\n"
    [line] = cli("check", write("action.yml", text), "--format", "concise").stdout.splitlines()
    assert "defines a GitHub action" in line


WORKFLOW = """\
on: push
jobs:
  build:
    runs-on: linux
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: ./build
  test:
    needs: build
    runs-on: linux
    steps:
      - run: ./lint
      - run: ./test
"""


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("      - run: ./test", "        run: ./test"),
        ("    needs: build", "     needs: build"),
        ("        with:", "      with:"),
        ("        with:", "        wih:"),
        ("    steps:\n      - run: ./lint", "      - run: ./lint"),
    ],
)
def test_a_slip_gets_one_diagnostic_that_undoes_it(right, slip):
    text = WORKFLOW.replace(right, slip)
    [error] = check(text).diagnostics
    assert apply_edits(text, error.fix.edits) == WORKFLOW
