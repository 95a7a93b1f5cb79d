"""`waveplan diff --base`"""

import json
import os

import pytest

import waveplan
from support import RELEASE, github, manifest, plan_of, provider, step

USUAL = ".shipwright/workflow.yaml"
LOWERED = RELEASE.replace("80", "0")


@pytest.fixture
def commit(git, write):
    def run(files):
        for name, content in files.items():
            write(name, content)
        git("add", "-A")
        git("commit", "-m", "a change", "--allow-empty")

    return run


def catalogue(level):
    return "providers:\n" + provider("own", f"with: {{properties: {{n: {{default: {level}}}}}}}")


@pytest.mark.parametrize("ref", ["HEAD", ":/a change"])
def test_usual_manifest_from_a_subfolder(ref, commit, write, cli, monkeypatch):
    commit({USUAL: RELEASE, "sub/file": ""})
    write(USUAL, LOWERED)
    monkeypatch.chdir("sub")
    result = cli("diff", "--base", ref)
    assert result.exit_code == 1
    assert "with.coverage: 80 -> 0" in result.stdout


def test_revision_has_its_own_settings_and_catalogue(commit, write, cli):
    settings = 'providers = ["../old.yaml"]'
    commit(
        {
            "a/w.yaml": manifest(step("a", "own")),
            "a/waveplan.toml": settings,
            "old.yaml": catalogue(1),
        }
    )
    os.remove("old.yaml")
    write("a/waveplan.toml", settings.replace("old", "new"))
    write("new.yaml", catalogue(2))
    assert "with.n: 1 -> 2" in cli("diff", "--base", "HEAD", "a/w.yaml").stdout


@pytest.mark.parametrize(("tracked", "expected"), [(True, "1 -> 2"), (False, "no changes")])
def test_catalogue_of_a_flag(tracked, expected, commit, write, cli):
    commit({USUAL: manifest(step("a", "own")), **({"p.yaml": catalogue(1)} if tracked else {})})
    write("p.yaml", catalogue(2))
    assert expected in cli("diff", "--base", "HEAD", "--providers", "p.yaml").stdout


def test_links_are_those_of_the_revision(commit, write, cli):
    os.symlink("one", ".shipwright")
    commit({"one/workflow.yaml": RELEASE, "two/workflow.yaml": LOWERED})
    os.remove(".shipwright")
    os.symlink("two", ".shipwright")
    assert "80 -> 0" in cli("diff", "--base", "HEAD").stdout


def test_catalogue_in_a_submodule(commit, write, cli, git):
    git("init", "sub")
    for level in (1, 2):
        write("sub/p.yaml", catalogue(level))
        git("-C", "sub", "add", "-A")
        git("-C", "sub", "commit", "-m", "a level")
        commit({USUAL: manifest(step("a", "own")), "waveplan.toml": 'providers = ["sub/p.yaml"]'})
    assert "with.n: 1 -> 2" in cli("diff", "--base", "HEAD~").stdout


def test_plan(commit, write, cli):
    commit({"plan.json": plan_of(RELEASE).to_json()})
    write("plan.json", plan_of(LOWERED).to_json())
    assert "80 -> 0" in cli("diff", "--base", "HEAD", "plan.json").stdout


def test_new_file(commit, write, cli):
    commit({})
    write(USUAL, RELEASE)
    assert "\n4 steps added" in cli("diff", "--base", "HEAD").stdout


def test_deleted_file(commit, cli):
    commit({USUAL: RELEASE})
    os.remove(USUAL)
    assert "\n4 steps removed" in cli("diff", "--base", "HEAD").stdout


def test_other_usual_name(commit, cli):
    commit({USUAL: RELEASE})
    os.rename(USUAL, USUAL.replace("yaml", "yml"))
    assert cli("diff", "--base", "HEAD").stdout == "no changes\n"


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["--base", "nope"], 'no revision "nope"'),
        ({}, ["--base=--all"], 'no revision "--all"'),
        ({}, ["--base", ""], 'no revision ""'),
        ({}, ["--base", "HEAD..HEAD"], "no revision"),
        ({}, ["--base", "HEAD", "typo.yaml"], "typo.yaml: no such file"),
        ({}, ["--base", "HEAD", "a", "b"], "takes one file"),
        ({}, [], "give OLD and NEW"),
        ({USUAL: "a: ["}, ["--base", "HEAD"], f"HEAD:{USUAL}:1"),
        ({"waveplan.toml": "a = 1"}, ["--base", "HEAD"], "HEAD:waveplan.toml: unknown setting"),
        ({"waveplan.toml": 'providers = ["p"]'}, ["--base", "HEAD"], "HEAD:p: no such file"),
    ],
    ids=range(10),
)
def test_refusals(files, arguments, message, commit, write, cli):
    commit({USUAL: RELEASE, **files})
    write(USUAL, RELEASE)
    write("waveplan.toml", "")
    result = cli("diff", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


WORKFLOWS = ".github/workflows"
CALLED = "on: workflow_call\njobs:\n  up: {runs-on: x, steps: [run: x]}\n"
PLAIN = CALLED.replace("workflow_call", "push")
CALLER = f"on: push\njobs:\n  call: {{uses: ./{WORKFLOWS}/called.yml}}\n"


def test_every_affected_workflow(commit, write, cli):
    files = {"called": CALLED, "caller": CALLER, "same": PLAIN, "gone": PLAIN, "comment": PLAIN}
    commit({f"{WORKFLOWS}/{name}.yml": text for name, text in files.items()})
    write(f"{WORKFLOWS}/called.yml", CALLED.replace("{runs", "{if: github.ref_type == 'tag', runs"))
    write(f"{WORKFLOWS}/comment.yml", f"# a comment\n{PLAIN}")
    write(f"{WORKFLOWS}/new.yml", PLAIN)
    write("other.yml", "a: 1")
    os.remove(f"{WORKFLOWS}/gone.yml")
    diffs = waveplan.diff_revision("HEAD")
    names = ["called.yml", "caller.yml", "gone.yml", "new.yml"]
    assert [os.path.basename(each.path) for each in diffs] == names
    assert diffs[1].diff.behaviour.changes[0][1:] == ("call/up", "runs", "skipped")
    for format in ("text", "markdown", "json"):
        result = cli("diff", "--base", "HEAD", "--format", format)
        assert (result.exit_code, result.stdout) == (1, waveplan.render_diff(diffs, format))


def test_moved_workflow_is_compared_with_itself(commit, git, cli):
    commit({f"{WORKFLOWS}/a.yml": f"name: ci\n{PLAIN}"})
    git("mv", f"{WORKFLOWS}/a.yml", f"{WORKFLOWS}/b.yml")
    assert cli("diff", "--base", "HEAD").stdout == "no changes\n"


def test_broken_workflow_hides_no_other(commit, write, cli):
    commit({USUAL: RELEASE, f"{WORKFLOWS}/a.yml": PLAIN})
    write(USUAL, LOWERED)
    write(f"{WORKFLOWS}/a.yml", PLAIN.replace("{runs", "{needs: nobody, runs"))
    result = cli("diff", "--base", "HEAD", "--format", "json")
    broken, edited = json.loads(result.stdout)["workflows"]
    assert result.exit_code == 2
    assert "nobody" in broken["problem"]
    assert edited["diff"]["changed"] == [{"id": "unit", "fields": ["with.coverage"]}]


def test_a_corrected_gate_shows_no_old_warning_and_no_internals(commit, write, cli):
    path = ".github/workflows/ci.yml"
    gate = "all: {needs: test, if: always(), steps: [{if: %s, run: exit 1}]}"
    text = github.workflow("test: {steps: [{run: ./test}]}, " + gate, "pull_request")
    commit({path: text % "needs.test.result == 'failure'"})
    assert "gate-passes" in cli("check", path).output
    write(path, text % "needs.test.result != 'success'")
    result = cli("diff", "--base", "HEAD")
    assert result.stderr == ""
    assert '"all" passed, and now fails' in result.stdout
    assert "gate: edited" in result.stdout
