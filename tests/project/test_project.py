"""Finding files, settings, and `init`."""

import json
import os
from itertools import filterfalse

import pytest
from jsonschema import validate
from ruamel.yaml import YAML

import waveplan
from support import manifest, provider, step
from waveplan.project.paths import relative_to
from waveplan.project.workspace import Workspace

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


def test_walk_skips_what_git_ignores_unless_it_is_tracked(reported, write, git):
    git("config", "--global", "core.excludesFile", os.path.abspath(write(".git/mine", "mine.*")))
    write(".git/info/exclude", "/local")
    write(".gitignore", "build/\n*.gen.yaml\n!kept.gen.yaml")
    write("new/deep/.gitignore", "draft.yaml")
    checked = {"build/tracked.yaml", "new/kept.gen.yaml", "new/deep/w.yaml", "draft.yaml"}
    ignored = {"mine.yaml", "local/w.yaml", "build/w.yaml", "new/é.gen.yaml", "new/deep/draft.yaml"}
    for name in checked | ignored | {"new/build/w.yaml"}:
        write(name, BROKEN)
    git("add", "--force", "build/tracked.yaml")
    assert reported() == checked
    assert reported("new/") == {"new/kept.gen.yaml", "new/deep/w.yaml"}
    assert reported("new/build/") == {"new/build/w.yaml"}
    assert reported(os.path.dirname(write("local/a/b/w.yaml", BROKEN))) == {"local/a/b/w.yaml"}
    os.remove("local/a/b/w.yaml")
    assert reported("local", "mine.yaml") == {"local/w.yaml", "mine.yaml"}


def test_walk_without_git_skips_no_file(reported, write, git, monkeypatch):
    write(".gitignore", write("w.yaml", BROKEN))
    monkeypatch.setenv("PATH", "")
    assert reported() == {"w.yaml"}


def test_fix_leaves_another_worktree_alone(cli, write, git, tmp_path):
    text = manifest(step("a", more="with: {goVersion: 1.20}"))
    git("add", write("w.yaml", text))
    git("commit", "-m", "first")
    git("worktree", "add", "trees/other")
    assert cli("check", "--fix").stderr.startswith("1 file checked: 1 mended")
    assert (tmp_path / "trees/other/w.yaml").read_text() == text
    assert cli("check", "trees/other").exit_code == 1


def test_checkouts_in_a_plain_folder_are_walked(reported, write):
    os.rmdir(".git")
    for folder in ("one", "one/nested"):
        write(f"{folder}/.git", "")
        write(f"{folder}/{os.path.basename(folder)}.yaml", BROKEN)
    assert reported() == {"one.yaml"}


def test_settings_end_at_the_root_of_the_repository_as_it_is_now(cli, write):
    write("waveplan.toml", 'ignore = ["unused-variable"]\nexclude = ["inner"]')
    name = write("inner/w.yaml", UNUSED)
    assert waveplan.check_file(name) == ()
    os.mkdir("inner/.git")
    assert [each.file for each in waveplan.check_file(name)] == [name]
    assert cli("check", "inner").exit_code == 1


@pytest.mark.parametrize(
    ("here", "folder"),
    [(".", "svc"), ("svc", "."), ("svc/fixtures", ".."), ("other", "../svc"), ("other", "link")],
)
@pytest.mark.parametrize("own", ["", "[broken"])
def test_a_folder_gets_one_verdict_from_anywhere(here, folder, own, reported, write, monkeypatch):
    write("waveplan.toml", 'exclude = ["fixtures", "old-*"]')
    write("svc/waveplan.toml", 'exclude = ["!old-kept.yaml"]')
    write("svc/fixtures/waveplan.toml", own)
    write("other/waveplan.toml", 'exclude = ["*.yaml"]')
    os.symlink("../svc", "other/link")
    names = ("w.yaml", "old-1.yaml", "old-kept.yaml", "fixtures/w.yaml")
    for name in names:
        write(f"svc/{name}", BROKEN)
    monkeypatch.chdir(here)
    named = [f"{folder}/{name}" for name in names]
    assert reported(folder) == {"svc/w.yaml", "svc/old-kept.yaml"}
    assert reported("--only-workflows", *named) == {"svc/w.yaml", "svc/old-kept.yaml"}


PATTERNS = [
    *(
        "a",
        "a/",
        "/a",
        "a/*",
        "a/**",
        "a/**/",
        "a/*/",
        "**/b",
        "a/**/w.yaml",
        "a/b",
        "b/",
        "*",
        "*/",
    ),
    *("**", "/*", "*.yaml", "w.yaml/", "[ab]", "[!a]", "?.yaml", "a ", "# a", "\\#.yaml", "[a"),
]
TREE = [
    f"{folder}{name}"
    for folder in ("", "a/", "b/", "a/b/", "a/a/", "b/a/b/")
    for name in ("w.yaml", "#.yaml")
]


@pytest.mark.parametrize("first", PATTERNS)
def test_exclude_agrees_with_git(first, write, git):
    for name in TREE:
        write(name, "")
    for second in ("", "!a", "!b/", "!a/b", "!w.yaml", "!*/", "!a/**", "!a/*"):
        patterns = [first, second] if second else [first]
        write(".gitignore", "\n".join(patterns))
        write("waveplan.toml", f"exclude = {json.dumps(patterns)}")
        kept = set(git("ls-files", "--others", "--exclude-standard", "*.yaml").split())
        assert set(filterfalse(Workspace().excludes, TREE)) == kept, patterns


@pytest.mark.parametrize("pattern", ["./ci/old", "ci\\old", "ci\\old\\"])
def test_exclude_takes_a_path_as_it_is_typed(pattern, write):
    write("waveplan.toml", f"exclude = ['{pattern}', '!', '[z-a]']")
    assert Workspace().settings_for("w.yaml").excludes(write("ci/old/w.yaml", ""))
    assert not Workspace().excludes(write("ci/w.yaml", ""))


def test_paths_compare_without_case_on_windows(write, tmp_path, monkeypatch):
    write("waveplan.toml", 'exclude = ["Vendor"]')
    assert not Workspace().excludes(write("vendor/w.yaml", ""))
    assert relative_to("/repo/Ci/w.yaml", "/REPO") is None
    monkeypatch.setattr(os.path, "normcase", str.lower)
    assert Workspace().excludes("vendor/w.yaml")
    assert relative_to("/repo/Ci/w.yaml", "/REPO") == "Ci/w.yaml"


def test_a_linked_file_is_reported_once_by_its_real_name(cli, reported, write):
    os.symlink(write("shared/w.yaml", UNUSED), "a.yaml")
    assert reported() == reported("a.yaml") == {"shared/w.yaml"}
    assert cli("check").stderr.startswith("1 file checked")
    write("shared/waveplan.toml", 'ignore = ["unused-variable"]')
    assert reported() == reported("a.yaml") == set()


def test_a_linked_file_without_settings_has_those_of_the_link(reported, write):
    write("svc/waveplan.toml", 'ignore = ["unused-variable"]')
    os.symlink("../" + write("w.yaml", UNUSED), "svc/w.yaml")
    assert reported("svc") == set()


@pytest.mark.parametrize("command", [["simulate"], ["diff", "w.yaml"], ["diff", "-"]])
def test_simulate_and_diff_show_warnings_once_unless_silenced(command, cli, write):
    def run(text):
        return cli(*command, write("w.yaml", text), stdin=text)

    assert run(UNUSED).stderr.count("unused-variable]") == 1
    assert "unused-variable" not in run(UNUSED).stdout
    assert run(UNUSED).exit_code == 0
    assert run("# waveplan: ignore-file[unused-variable]\n" + UNUSED).stderr == ""
    write("waveplan.toml", 'ignore = ["unused-variable"]')
    assert run(UNUSED).stderr == ""


def test_old_side_of_a_diff_borrows_the_settings_of_the_new(cli, write):
    arguments = ("diff", "-", write("svc/w.yaml", manifest(step("a"))))
    assert "<stdin>" in cli(*arguments, stdin=UNUSED).stderr
    write("svc/waveplan.toml", 'ignore = ["unused-variable"]')
    assert cli(*arguments, stdin=UNUSED).stderr == ""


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
        ({"pyproject.toml": 'tool = {waveplan = {fail-on = "error"}}'}, [], 0),
        ({"pyproject.toml": '["tool"."waveplan"]\nfail-on = "error"'}, [], 0),
        ({"pyproject.toml": '[tool]\n"waveplan".fail-on = "error"'}, [], 0),
        ({"pyproject.toml": 'tool = {waveplan = {fail-on = "error"}'}, [], 2),
        ({"pyproject.toml": '[project]\ndependencies = [\n  "waveplan",\n'}, [], 1),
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
