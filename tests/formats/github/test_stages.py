import pytest

import waveplan
from support.github import check, workflow


def findings(text, load=None):
    return [(each.code, each.at.written) for each in check(text, load).diagnostics]


@pytest.mark.parametrize(
    ("jobs", "code", "written"),
    [
        ("a: {}, b: {neds: a, if: needs.a.result}", "unknown-field", "neds"),
        ("a: {steps: [{If: x}]}", "unknown-field", "If"),
        ("a: &a {}, b: {<<: *a, if: needs.a.result}", "invalid-value", "<<"),
        ("a: {needs: {b: c}}", "wrong-type", "{b: c}"),
        ("a: 3, b: {needs: a}", "wrong-type", "3"),
        ("a: {continue-on-error: yes}", "wrong-type", "yes"),
        ("a: {strategy: {matrix: {os: linux}}}", "wrong-type", "linux"),
        ("a: {strategy: {matrix: {os: []}}}", "invalid-value", "[]"),
        ("a: {strategy: {matrix: {os: [x], exclude: [{so: x}]}}}", "invalid-value", "so"),
        ("a: {if: secrets.X}", "bad-placeholder", "secrets"),
        ("a: {if: matrix.os}", "bad-placeholder", "matrix"),
        ("a: {if: githb.ref}", "bad-placeholder", "githb"),
        ("a: {name: '${{ always() }}'}", "bad-placeholder", "always()"),
        ("a: {name: '${{ github.ref'}", "bad-placeholder", "${{"),
        ("a: {}, A: {}", "duplicate-step-id", "A"),
        ("test: {}, b: {needs: tset, if: needs.test.result}", "unknown-need", "tset"),
        ("a: {needs: b}, b: {needs: A}", "cycle", "b"),
        ("a: {}, b: {if: needs.a.result == 'success'}", "empty-reference", "a"),
        ("a: {}, b: {needs: a, if: needs.a.outputs.x}", "empty-reference", "x"),
        ("a: {}, b: {needs: a, if: needs.a.status}", "empty-reference", "status"),
    ],
)
def test_one_mistake_gives_one_diagnostic(jobs, code, written):
    assert findings(workflow(jobs)) == [(code, written)]


@pytest.mark.parametrize(
    "text",
    [
        workflow(
            "a: {novelty: '${{ what }}', steps: [{background: true}]}", "{novel_event: {a: 1}}"
        ),
        workflow("Build: {outputs: {V: x}}, b: {needs: build, if: needs.BUILD.outputs.v}"),
        workflow("a: {uses: o/r/w.yml@v1}, b: {needs: a, if: needs.a.outputs.any}"),
        workflow("a: {strategy: {matrix: '${{ fromJSON(vars.M) }}'}, steps: [{if: matrix.x}]}"),
        workflow("a: {strategy: {matrix: {x: [yes]}}, steps: [{if: matrix.x == 'yes'}]}"),
        workflow("a: {services: {db: {env: {P: '${{ secrets.P }}'}}}}"),
    ],
)
def test_what_github_takes_is_left_alone(text):
    assert findings(text) == []


@pytest.mark.parametrize(
    ("job", "written"),
    [
        ("needs: b, if: needs.a.outputs.x", []),
        ("needs: b, if: needs.a.outputs.y", ["y"]),
        ("needs: other, if: needs.a.outputs.x", ["a"]),
        ("needs: b, steps: [{if: needs.a.outputs.x}]", ["a"]),
    ],
)
def test_only_a_jobs_if_may_read_an_indirect_ancestor(job, written):
    text = workflow(f"a: {{outputs: {{x: y}}}}, b: {{needs: a}}, other: {{}}, c: {{{job}}}")
    assert findings(text) == [("empty-reference", each) for each in written]


@pytest.mark.parametrize(("read", "has_fix"), [("needs.biuld", True), ("needs['biuld']", False)])
def test_no_fix_drops_the_quotes_of_a_misspelt_job(read, has_fix):
    text = workflow(f'build: {{}}, b: {{needs: build, if: "{read}.result"}}')
    [warning] = check(text).diagnostics
    assert '"build"' in warning.help
    assert bool(warning.fix) == has_fix


def test_a_misspelt_filter_stops_the_proofs():
    text = workflow("a: {if: github.ref_type == 'tag'}", "{push: {branches: [x], tag: [v]}}")
    assert findings(text) == [("unknown-field", "tag")]


@pytest.mark.parametrize("jobs", ["a: {needs: x}", "a: {needs: a}", "a: {neds: x}", "a: {if: [x]}"])
def test_messages_say_job(jobs):
    assert 'job "a"' in check(workflow(jobs)).diagnostics[0].message


CALLEE = workflow(
    "a: {}",
    "{workflow_call: {inputs: {dry: {type: boolean}, name: {type: string, required: true}},"
    " secrets: {token: {required: true}}}}",
)
FILES = {"w.yml": CALLEE, "push.yml": workflow("a: {}"), "act/action.yaml": "inputs: {level: {}}"}


def loader(files):
    return lambda path: files[path].encode() if path in files else None


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ("uses: ./w.yml, with: {NAME: 1, dry: true}, secrets: inherit", []),
        ("uses: $/w.yml, with: {name: x}", ["with-missing"]),
        ("uses: ./w.yml, secrets: inherit", ["with-missing"]),
        ("uses: ./w.yml, with: {nmae: x}, secrets: inherit", ["with-invalid"]),
        ("uses: ./w.yml, with: {name: x, dry: 'true'}, secrets: inherit", ["with-kind-mismatch"]),
        ("uses: ./none.yml", ["unknown-provider"]),
        ("uses: ./push.yml", ["unknown-provider"]),
        ("uses: ./../w.yml", []),
        ("uses: ./.github/workflows/ci.yml", ["unknown-provider", "cycle"]),
        ("steps: [{uses: ./act/, with: {levle: 1}}]", ["with-unknown"]),
        ("steps: [{uses: ./later, with: {x: 1}}]", []),
    ],
)
def test_local_files(job, expected):
    text = workflow(f"a: {{{job}}}")
    assert check(text, loader(FILES)).codes == expected
    assert check(text).codes == []


def test_an_output_that_a_called_workflow_lacks():
    call = "uses: ./w.yml, with: {name: x}, secrets: inherit"
    text = workflow(f"a: {{{call}}}, b: {{needs: a, if: needs.a.outputs.x}}")
    assert findings(text, loader(FILES)) == [("empty-reference", "x")]


def calling(*paths):
    jobs = ", ".join(f"j{index}: {{uses: ./{path}}}" for index, path in enumerate(paths))
    return workflow(jobs or "a: {}", "workflow_call")


@pytest.mark.parametrize(
    ("depth", "width", "limits"), [(10, 1, []), (11, 1, ["call depth"]), (9, 9, ["jobs"])]
)
def test_calls_that_nest_and_multiply(depth, width, limits):
    files = {f"{n}": calling(*[f"{n + 1}"] * width * (n < depth)) for n in range(depth + 1)}
    assert [each.limit for each in check(files["0"], loader(files)).diagnostics] == limits


@pytest.mark.parametrize(("count", "expected"), [(50, []), (51, ["limit-exceeded"])])
def test_the_number_of_called_files(count, expected):
    files = {f"{n}": calling() for n in range(count)}
    assert check(calling(*files), loader(files)).codes == expected


def test_workflows_that_call_each_other():
    own = ".github/workflows/ci.yml"
    (cycle,) = check(calling("b"), loader({"b": calling(own)})).diagnostics
    assert cycle.chain == (own, "b", own)


@pytest.mark.parametrize(
    "job",
    [
        "env: {A: hunter2}",
        "evn_: 1, wiht: {a: 'x ${{ github.ref }} hunter2'}",
        "env: {A:hunter2}",
        "container: {credentials: {password: hunter2}}",
        "steps: [{run: login hunter2}]",
        "env: {A: hunter2}, ]",
    ],
)
def test_passwords_are_masked(job):
    diagnostics = check(workflow(f"a: {{needs: x, {job}}}")).diagnostics
    assert "hunter2" not in diagnostics[0].at.source.text


def test_a_job_named_like_a_guarded_key_stays_in_view():
    assert findings(workflow("run: {needs: other}")) == [("unknown-need", "other")]


def test_plan_data_holds_no_typed_text_of_a_script():
    jobs = check(workflow("a: {}, b: {needs: a, steps: [{run: echo hunter2}, {run: exit 1}]}")).jobs
    assert "hunter2" not in repr(jobs)


@pytest.mark.parametrize("step", ["run: *bad", "*step", 'run: "\\x24{{ nothing }}"'])
def test_an_expression_may_reach_a_step_by_an_alias_or_an_escape(step):
    head = "on: push\nx: &bad ${{ nothing }}\ny: &step {run: *bad}\n"
    jobs = f"jobs:\n  a:\n    runs-on: x\n    steps:\n      - {step}\n"
    assert check(head + jobs).codes == ["bad-placeholder"]


@pytest.mark.parametrize(("read", "is_advised"), [("a", False), ("c", False), ("free", True)])
def test_a_need_is_advised_only_if_it_makes_no_cycle(read, is_advised):
    jobs = f"""on: push
jobs:
  a: {{runs-on: x, steps: [{{run: "echo ${{{{ needs.{read}.result }}}}"}}]}}
  b: {{needs: a, runs-on: x, steps: [run: x]}}
  c: {{needs: b, runs-on: x, steps: [run: x]}}
  free: {{runs-on: x, steps: [run: x]}}
"""
    [warning] = waveplan.check_text(jobs)
    assert (warning.help == f'add "{read}" to needs') == is_advised


@pytest.mark.parametrize(("operator", "code"), [("&&", "never-runs"), ("||", "always-true")])
def test_a_false_test_that_stops_the_job_says_that_it_never_runs(operator, code):
    condition = f"vars.C {operator} vars.A == vars.B == 'x'"
    text = workflow(f'a: {{if: "{condition}", steps: [run: x]}}')
    assert [each.code for each in waveplan.check_text(text)] == [code]
