"""The formats of `waveplan check`."""

import json

import pytest

from support import manifest, step

UNKNOWN = manifest(step("build"), step("b", more="needs: [biuld]"))


@pytest.fixture
def report(cli, write):
    return lambda form, text, name="w.yaml": (
        cli("check", write(name, text), "--format", form).stdout
    )


def test_json(report):
    [found] = json.loads(report("json", UNKNOWN))["diagnostics"]
    at = {"start": {"line": 7, "column": 78}, "end": {"line": 7, "column": 83}}
    declared = {"start": {"line": 6, "column": 12}, "end": {"line": 6, "column": 17}}
    assert UNKNOWN.splitlines()[6][77:82] == "biuld"
    assert found == {
        "code": "unknown-need",
        "severity": "error",
        "stage": "graph",
        "message": 'step "b" needs "biuld", which does not exist',
        "help": 'did you mean "build"?',
        "file": "w.yaml",
        "pointer": "/spec/steps/1/needs/0",
        "range": at,
        "related": [{"message": '"build" is declared here', "range": declared}],
        "data": {"stepId": "b", "unknownId": "biuld", "suggestion": "build"},
        "fix": {
            "title": 'replace with "build"',
            "safe": False,
            "edits": [{"range": at, "text": "build"}],
        },
    }


def test_concise(report):
    assert report("concise", UNKNOWN).startswith('w.yaml:7:78: error[unknown-need]: step "b" needs')


def test_sarif(report):
    text = manifest(step("a"), step("a", more='with: {goVersion: "${{ x }}"}'))
    [run] = json.loads(report("sarif", text, "my dir/é#.yaml"))["runs"]
    duplicate, placeholder = run["results"]
    place = duplicate["locations"][0]["physicalLocation"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert place["artifactLocation"]["uri"] == "my%20dir/%C3%A9%23.yaml"
    assert duplicate["relatedLocations"][0]["physicalLocation"]["region"]["startLine"] == 6
    assert "${{{{ x }}}}" in placeholder["message"]["text"]
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))


def test_github(report):
    text = manifest(
        step("a", more='needs: ["100%\\n::error::x"]'), before="variables:\n  - a\n  - b"
    )
    several, single = report("github", text, "a,b:c.yaml").splitlines()
    assert several.startswith("::error file=a%2Cb%3Ac.yaml,line=6,endLine=7,title=wrong-type::")
    assert ",col=" in single
    assert '"100%25\\n::error::x", which does not exist%0Ahelp: ' in single


def test_gitlab_fingerprints_are_distinct_and_survive_a_moved_line(report):
    text = manifest(step("a", more='with: {goVersion: "}} }}"}'))
    before, after = (json.loads(report("gitlab", lead + text)) for lead in ("", "# moved\n"))
    assert [each["location"]["lines"]["begin"] for each in (before[0], after[0])] == [6, 7]
    assert [each["fingerprint"] for each in before] == [each["fingerprint"] for each in after]
    assert before[0]["fingerprint"] != before[1]["fingerprint"]


@pytest.mark.parametrize(
    ("form", "empty"), [("gitlab", []), ("json", {"formatVersion": 1, "diagnostics": []})]
)
def test_clean_file_gives_an_empty_report(form, empty, report):
    assert json.loads(report(form, manifest(step("a")))) == empty


def test_text_escapes_control_characters(report):
    shown = report("text", manifest(step('"\\e[2J\u202e"', more="needs: [x]")))
    assert shown.replace("\n", "").isprintable()
    assert "\\x1b[2J\\u202e" in shown


def test_carets_allow_for_wide_characters(report):
    *_, line, carets, _, _ = report(
        "text", manifest(step("日本e\u0301", more="needs: [語]"))
    ).splitlines()
    assert (carets.index("^"), carets.count("^")) == (line.index("語") + 2 - 1, 2)


def test_long_line_is_cut_around_its_range(report):
    text = manifest(step("a", more=f"{' ' * 5000}needs: [ghost]{' ' * 5000}"))
    *_, line, carets, _, _ = report("text", text).splitlines()
    assert len(line) < 120
    assert line[carets.index("^") :].startswith("ghost]")


def test_paths_are_relative_to_the_repository(cli, write, monkeypatch, tmp_path):
    write("ci/w.yaml", UNKNOWN)
    monkeypatch.chdir("ci")
    for path in ("w.yaml", ".", tmp_path / "ci" / "w.yaml"):
        assert cli("check", path, "--format", "concise").stdout.startswith("ci/w.yaml:")
