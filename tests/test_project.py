"""Finding files, settings, and `init`."""

import json
import os

import pytest
from jsonschema import validate
from ruamel.yaml import YAML

import waveplan
from support import manifest, provider, step

BROKEN = manifest(step("a", more="needs: [x]"))
UNUSED = manifest(step("a"), before="variables: {v: x}")
WORKFLOWS = {
    "ci/a.yaml": BROKEN,
    "ci/b.YML": BROKEN.replace("apiVersion", "apiversion"),
    "ci/c.yaml": BROKEN.replace("/v1", "/v2"),
    "ci/d.yaml": BROKEN + "\t[",
    "ci/e.yaml": BROKEN.encode("utf-16"),
    "ci/f.yaml": '{"apiVersion": "shipwright.dev/v1", "kind": [',
    ".shipwright/workflow.yml": "",
}
OTHERS = {
    "compose.yaml": "services: {a: {image: shipwright.dev/v1}}\n",
    "chart/template.yaml": "{{- if .Values.on }}\nkind: {{ .Kind }}: [\n",
    "build.yaml": "apiVersion: shipwright.dev/v1alpha1\nkind: Build\n",
    "argo.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Workflow\n",
    "comment.yaml": "# apiVersion: shipwright.dev/v1\na: 1\n",
    "notes.txt": BROKEN,
}


@pytest.fixture
def reported(cli):
    def files(*arguments):
        found = json.loads(cli("check", "--format", "json", *arguments).stdout)["diagnostics"]
        return {each["file"] for each in found}

    return files


def test_workflows_are_told_from_other_yaml(reported, write):
    names = [write(name, content) for name, content in (WORKFLOWS | OTHERS).items()]
    assert reported() == reported("--only-workflows", *names) == WORKFLOWS.keys()
    assert reported(*names) == set(names)


def test_walk_skips_what_is_not_the_projects_and_survives_links(reported, write):
    write("waveplan.toml", 'exclude = ["vendor", "ci/old-*.yaml"]')
    write("env/pyvenv.cfg", "")
    for folder in (".git", "node_modules/x", "env/lib", "a/vendor", "ci"):
        write(f"{folder}/w.yaml", BROKEN)
    old = write("ci/old-1.yaml", BROKEN)
    os.symlink("..", "ci/loop")
    os.symlink("gone", "ci/dangling.yaml")
    os.symlink("self.yaml", "ci/self.yaml")
    assert reported() == {"ci/w.yaml"}
    assert (reported(old), reported("--only-workflows", old)) == ({old}, set())


def test_finding_nothing(cli, write):
    write("compose.yaml", OTHERS["compose.yaml"])
    assert (cli("check").exit_code, cli("check", "--only-workflows").exit_code) == (2, 0)


def test_no_file_stops_another(cli, write):
    result = cli("check", "gone.yaml", write("w.yaml", BROKEN))
    assert (result.exit_code, "unknown-need" in result.stdout) == (2, True)
    assert "gone.yaml: no such file" in result.stderr


@pytest.mark.parametrize(
    ("files", "flags", "status"),
    [
        ({}, [], 1),
        ({}, ["--fail-on", "error"], 0),
        ({}, ["--ignore", "unused-variable"], 0),
        ({}, ["--ignore", "cycle"], 2),
        ({"waveplan.toml": 'ignore = ["unused-variable"]'}, [], 0),
        ({"waveplan.toml": '\ufefffail-on = "error"\r\n'}, [], 0),
        ({"pyproject.toml": '[tool.waveplan]\nfail-on = "error"'}, [], 0),
        ({"waveplan.toml": 'fail-on = "error"'}, ["--fail-on", "warning"], 1),
        ({"waveplan.toml": 'fail-on = "error"', "ci/waveplan.toml": ""}, [], 1),
        ({"waveplan.toml": 'fail-on = "error"', "ci/pyproject.toml": "[other"}, [], 0),
    ],
)
def test_nearest_settings_apply_and_flags_win(files, flags, status, cli, write):
    for name, content in files.items():
        write(name, content)
    assert cli("check", write("ci/w.yaml", UNUSED), *flags).exit_code == status


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ('fail_on = "error"', 'did you mean "fail-on"?'),
        ('fail-on = "never"', '"warning" or "error"'),
        ('ignore = "no-steps"', "must be a list"),
        ('ignore = ["no-step"]', 'did you mean "no-steps"?'),
        ('providers = ["gone.yaml"]', "gone.yaml: no such file"),
        ("[tool.waveplan]", "no [heading]"),
        ("ignore = [", "not valid TOML"),
    ],
)
def test_bad_settings(settings, words, cli, write):
    write("waveplan.toml", settings)
    result = cli("check", write("w.yaml", UNUSED))
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_providers_are_relative_to_the_settings(cli, write):
    write("team/waveplan.toml", 'providers = ["own.yaml"]')
    write("team/own.yaml", "providers:\n" + provider("own", ""))
    name = write("team/ci/w.yaml", text := manifest(step("a", "own")))
    assert waveplan.check_file(name) == ()
    assert cli("check", "-", "--stdin-filename", name, stdin=text).exit_code == 0
    assert cli("check", "-", stdin=text).exit_code == 1


def test_init_writes_a_clean_manifest_and_its_schema(cli, write, tmp_path):
    assert (cli("init").exit_code, cli("check").exit_code) == (0, 0)
    text = (tmp_path / ".shipwright" / "workflow.yaml").read_text()
    beside = text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    validate(
        YAML(typ="safe").load(text), json.loads((tmp_path / ".shipwright" / beside).read_text())
    )


@pytest.mark.parametrize(
    ("name", "arguments"),
    [(".shipwright/workflow.yaml", []), (".shipwright/workflow.yml", []), ("w.yaml", ["w.yaml"])],
)
def test_init_never_overwrites(name, arguments, cli, write, tmp_path):
    write(name, "mine")
    assert cli("init", *arguments).exit_code == 2
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]
