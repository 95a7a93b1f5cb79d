import pytest

from support import ROOT, catalogue, codes, findings, plan_of
from waveplan.formats import FORMATS, format_of_engine
from waveplan.pipeline.habits.table import HABITS, PLACEHOLDER_HABITS
from waveplan.syntax.yaml.edits import apply_edits

VERSIONS = {"shipwright": "shipwright.dev/v1", "waveplan": "waveplan/v1"}
ENGINES = [each.engine for each in FORMATS if each.engine in VERSIONS]
WORK = {
    "shipwright": {"capability": "build", "uses": '{provider: go, version: "1"}'},
    "waveplan": {"run": "make"},
}
RUNNABLE = catalogue('  - {name: go, version: "1", run: [go, build]}\n')


def flow(entries):
    return "{" + ", ".join(f"{key}: {value}" for key, value in entries.items()) + "}"


def workflow(*lines, engine="shipwright", without=(), spec="", top=""):
    """Steps `build`, `lint` and `image`, of which the last has the lines."""
    work = WORK[engine]
    own = [
        f"{key}: {value}" for key, value in ({"id": "image"} | work).items() if key not in without
    ]
    last = "\n      ".join([*own, *"\n".join(lines).splitlines()])
    return (
        f"apiVersion: {VERSIONS[engine]}\nkind: Workflow\n"
        + "metadata: {name: x}\n" * ("metadata" not in without)
        + f"{top}\nspec:\n  {spec}\n"
        + (
            f"  steps:\n    - {flow({'id': 'build'} | work)}\n"
            f"    - {flow({'id': 'lint'} | work)}\n    - {last}\n"
        )
        * ("steps" not in without)
    )


def errors(text, providers=None):
    return [each for each in findings(text, providers) if each.severity == "error"]


def fixed(text):
    (error,) = findings(text)
    return apply_edits(text, error.fix.edits)


def words(text):
    return text.replace("`", "").replace('"', "")


def advice_for(example, engine):
    return format_of_engine(engine).habit_advice.get(example)


def example_of(level, habit, engine, key=None):
    first, _, value = habit.example.partition(": ")
    line = f"{key or first}: {value}".replace("STEP", flow(WORK[engine]))
    fields = advice_for(habit.example, engine).fields
    without = {first, *fields} if fields or habit.is_form else set()
    if first == "uses":
        without.add("run")
    if level == "step":
        return workflow(line, engine=engine, without=without - {"steps"})
    return workflow(engine=engine, without=without, **{level: line})


def own_fields(engine, level):
    shape = next(each.shape for each in FORMATS if each.engine == engine)
    spec = shape.fields["spec"]
    return {"top": shape, "spec": spec, "step": spec.fields["steps"].item}[level].fields


ROWS = [
    pytest.param(level, habit, engine, id=f"{engine}-{level}-{habit.example}")
    for level, habits in HABITS.items()
    for habit in habits
    for engine in ENGINES
    if advice_for(habit.example, engine)
]
FIXABLE = [row for row in ROWS if advice_for(row.values[1].example, row.values[2]).rewrite]
EXAMPLES = [habit.example for habits in HABITS.values() for habit in habits]


def test_each_row_has_advice_and_each_advice_has_one_row():
    advised = {example for engine in ENGINES for example in format_of_engine(engine).habit_advice}
    assert sorted(advised) == sorted([*EXAMPLES, *PLACEHOLDER_HABITS])


@pytest.mark.parametrize(("level", "habit", "engine"), ROWS)
def test_each_key_of_a_row_is_one_diagnostic_with_its_advice(level, habit, engine):
    keys = [k for k in habit.keys if habit.is_form or k not in own_fields(engine, level)]
    helps = [
        [words(each.help) for each in findings(example_of(level, habit, engine, k))] for k in keys
    ]
    assert keys
    assert helps == [[words(advice_for(habit.example, engine).text)]] * len(keys)


@pytest.mark.parametrize(("level", "habit", "engine"), FIXABLE)
def test_the_fix_of_a_row_compiles(level, habit, engine):
    assert (
        errors(fixed(example_of(level, habit, engine)), RUNNABLE if engine == "waveplan" else None)
        == []
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("example", PLACEHOLDER_HABITS)
def test_a_placeholder_is_one_error_whose_fix_compiles(example, engine):
    advice, text = advice_for(example, engine), f'"${{{{ {example} }}}}"'
    line = f"with: {{binaryName: {text}}}" if engine == "shipwright" else f"env: {{A: {text}}}"
    line = f"input: {text}" if advice.fields == ("steps",) and engine == "shipwright" else line
    declared = {("variables",): "variables: {app: a}", ("parameters",): "parameters: {app: {}}"}
    text = workflow("needs: [build]", line, engine=engine, spec=declared.get(advice.fields, ""))
    (error,) = findings(text)
    assert words(error.help) == words(advice.text)
    assert bool(error.fix) == bool(advice.fields)
    assert not error.fix or errors(fixed(text)) == []


def test_a_secrets_variable_is_read_as_that_secret():
    text = workflow(
        'with: {binaryName: "${{ env.TOKEN }}"}', spec="secrets: {cdn: {fromEnv: TOKEN}}"
    )
    assert [edit.text for edit in errors(text)[0].fix.edits] == ["${{ secrets.cdn }}"]


SAME = [
    ("only: [main]", "when: {branch: [main]}", True),
    ("only:\n  - main\n  - release/1.0", "when: {branch: [main, release/1.0]}", True),
    ("only:\n  refs:\n  - main", "when: {branch: [main]}", True),
    ("only:\n  - main # ours\n  - next", "when: {branch: [main, next]}", False),
    ("only: [v1.0]", "when: {branch: [v1.0]}", False),
    ("if: github.ref_name == 'v1.0'", "when: {branch: [v1.0]}", False),
    ("only: [1.10]", 'when: {branch: ["1.10"]}', True),
    ("if: ${{ github.ref_name == 'a' || 'b' == github.ref_name }}", "when: {branch: [a, b]}", True),
    (
        "if: >\n  github.ref == 'refs/heads/main'\nattempts: 2",
        "when: {branch: [main]}\nattempts: 2",
        True,
    ),
    (
        "rules:\n  - if: '$CI_COMMIT_BRANCH == \"main\"'\n  - when: never",
        "when: {branch: [main]}",
        True,
    ),
    ("retry: 2", "attempts: 3", True),
    ("retry: 0", "attempts: 1", True),
    ("retry:\n  max: 2\n  when: runner_system_failure", "attempts: 3", False),
    ("dependsOn: build", "needs: [build]", True),
    ("dependencies: [build]", "needs: [build]", False),
    ("needs: [lint]\ndepends_on: [build, lint]", "needs: [lint, build]", True),
    ("depends_on:\n  - build\nneeds:\n  - lint", "needs: [lint, build]", True),
    (
        "depends_on:\n  build:\n    condition: service_completed_successfully",
        "needs: [build]",
        True,
    ),
    ("depends_on: {build: {condition: service_healthy}}", "needs: [build]", False),
    ("needs:\n  - job: build\n  - job: lint", "needs: [build, lint]", True),
    ("needs: [lint, {job: build, optional: true}]", "needs: [lint, build]", False),
    ("name: Push image", "", False),
]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("habit", "ours", "safe"), SAME)
def test_a_fix_says_the_same(habit, ours, safe, newline):
    text = workflow(habit).replace("\n", newline)
    assert fixed(text) == workflow(ours).replace("\n", newline)
    assert findings(text)[0].fix.safe == safe


@pytest.mark.parametrize(
    "habit",
    [
        "only: [tags]",
        "only: [main, merge_requests]",
        "only: [/^release-.*$/]",
        "only: [main@acme/api]",
        "only: {refs: [main], changes: [src]}",
        "only: []",
        "only: [main]\nwhen: {branch: [next]}",
        "except: [main]",
        "if: github.ref != 'refs/heads/main'",
        "if: github.ref == 'refs/tags/v1'",
        "if: github.ref == 'main'",
        "if: github.ref == 'refs/heads/main' && github.event_name == 'push'",
        "rules: [{if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}]",
        'rules: [{if: $CI_COMMIT_BRANCH == "main", when: never}]',
        'rules: [{if: $CI_COMMIT_BRANCH == "main", when: manual}]',
        'rules: [{if: $CI_COMMIT_BRANCH == "main"}, {when: always}]',
        "needs: [{job: build, project: acme/api}]",
        "timeout-minutes: 10",
        "retry: many",
        "depends_on: {job: build}",
        "? only\n: [main]",
        "name: &n x\nwith: {binaryName: *n}",
        "when: manual",
    ],
)
def test_no_fix_changes_what_a_habit_means(habit):
    assert [each.fix for each in findings(workflow(habit))] == [None]


def test_a_list_without_brackets_is_one_habit():
    step = flow({"id": "z", "only": "main, next"} | WORK["shipwright"])
    assert codes(workflow() + f"    - {step}\n") == ["unknown-field"]


def test_two_habits_do_not_both_write_one_field():
    text = workflow("only: [main]", "if: github.ref_name == 'next'")
    assert [bool(each.fix) for each in findings(text)] == [True, False]


@pytest.mark.parametrize(
    "habit", ["depends_on: [build]", "needs: [lint]\ndeps: [build]", "stage: deploy"]
)
def test_a_foreign_need_is_not_also_missing(habit):
    assert codes(workflow(habit, "input: ${{ steps.build.output }}")) == ["unknown-field"]


@pytest.mark.parametrize(
    "steps",
    [
        "\n    a: # first\n      capability: build\n      uses: USES\n    b: {WORK}",
        "\n      a:\n          capability: build\n          uses: USES\n      'b':\n        {WORK}",
        " {a: {WORK}, b: {WORK}}",
    ],
)
def test_a_mapping_of_steps_becomes_a_list(steps):
    steps = steps.replace("WORK", "capability: build, uses: USES")
    steps = steps.replace("USES", WORK["shipwright"]["uses"])
    text = workflow(without=["steps"], spec=f"steps:{steps}")
    assert [step.id for step in plan_of(fixed(text)).steps] == ["a", "b"]


def test_a_commands_error_names_the_format_that_runs_it():
    (error,) = findings(workflow("run: make", without=["uses", "capability"]))
    assert "apiVersion: waveplan/v1" in error.help


def test_a_providers_field_belongs_under_with_whatever_its_name():
    uses = 'uses: {provider: go-integration-test, version: "1"}'
    text = workflow("capability: test", uses, "command: make", without=["uses", "capability"])
    assert [each.help for each in findings(text)] == ['"command" belongs under "with"']


def test_a_merged_habit_is_reported_and_fixed_at_its_anchor():
    text = workflow("<<: &main {only: [main]}") + "    - {<<: [*main], id: d, WORK\n"
    text = text.replace("WORK", flow(WORK["shipwright"])[1:])
    assert all("when: {branch: [main]}" in each.help for each in findings(text))
    assert not any(each.fix and each.fix.safe for each in findings(text))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "habit",
    [
        "script: login hunter2",
        "script:\n  - login hunter2",
        "variables: {KEY: hunter2}",
        "environment: {KEY: hunter2}",
        "environment: [KEY=hunter2]",
        "only: [https://me:hunter2@example.com]",
        "matrix: {password: [hunter2]}",
        "depends_on: {password: hunter2}",
    ],
)
def test_no_help_or_fix_shows_a_password(habit, engine):
    (error,) = errors(workflow(habit, engine=engine, without=["run"] * habit.startswith("script")))
    assert "hunter2" not in f"{error.help}{error.fix}{error.at.source.text}"


def test_the_manual_has_each_row():
    page = (ROOT / "docs" / "habits.md").read_text(encoding="utf-8")
    assert [example for example in EXAMPLES if f"`{example}`" not in page] == []
