"""Which settings apply to a file, and bad ones."""

import os

import pytest

import waveplan
from support import manifest, provider, step
from waveplan.project.settings import read_settings

UNUSED = manifest(step("a"), before="variables: {v: x}")


def test_settings_end_at_the_root_of_the_repository_as_it_is_now(cli, write):
    write("waveplan.toml", 'ignore = ["unused-variable"]\nexclude = ["inner"]')
    name = write("inner/w.yaml", UNUSED)
    assert waveplan.check_file(name) == ()
    os.mkdir("inner/.git")
    assert [each.file for each in waveplan.check_file(name)] == [name]
    assert cli("check", "inner").exit_code == 1


def test_a_linked_file_without_settings_has_those_of_the_link(reported, write):
    write("svc/waveplan.toml", 'ignore = ["unused-variable"]')
    os.symlink("../" + write("w.yaml", UNUSED), "svc/w.yaml")
    assert reported("svc") == set()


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
        ('ignore = []\r\nfail-on =\xa0"error"', "no-break space"),
        ("fail-on = \u201cerror\u201d", "straight quotes"),
        ("```toml\nignore = []\n```", "code fence"),
        ("ignore = []\rexclude = []\r", "line endings"),
    ],
)
def test_bad_settings(settings, words, cli, write):
    write("waveplan.toml", settings)
    result = cli("check", write("w.yaml", UNUSED))
    assert result.exit_code == 2
    assert words in result.stderr


@pytest.mark.parametrize("text", ["[project]\r[tool.waveplan]\r", "\xa0[tool.waveplan]\n"])
def test_our_table_in_a_broken_pyproject_is_not_skipped(text, cli, write):
    write("pyproject.toml", text.encode())
    result = cli("check", write("w.yaml", UNUSED))
    assert result.exit_code == 2
    assert "pyproject.toml: this is not valid TOML" in result.stderr


def test_providers_are_relative_to_the_settings(cli, write):
    write("team/waveplan.toml", 'providers = ["own.yaml"]')
    write("team/own.yaml", "providers:\n" + provider("own", ""))
    name = write("team/ci/w.yaml", text := manifest(step("a", "own")))
    assert waveplan.check_file(name) == ()
    assert cli("check", "-", "--stdin-filename", name, stdin=text).exit_code == 0
    assert cli("check", "-", stdin=text).exit_code == 1


def test_a_pyproject_of_other_tools_is_not_parsed(write, monkeypatch):
    monkeypatch.setattr("tomllib.loads", lambda _: pytest.fail("parsed"))
    write("pyproject.toml", "[tool.other]")
    assert waveplan.compile_file(write("w.yaml", UNUSED)).waves == (("a",),)


@pytest.mark.parametrize("store", ["../cache", "s3://bucket/prefix"])
def test_store_is_an_absolute_folder_or_a_url(store, write, tmp_path):
    write("a/waveplan.toml", f'store = "{store}"\nstore-read-only = true')
    settings = read_settings(str(tmp_path / "a"))
    assert settings.store == store.replace("..", str(tmp_path))
    assert settings.store_read_only


@pytest.mark.parametrize(
    "line", ["store = 1", 'store-read-only = "yes"', 'store-match = "some"', 'tool-caches = "a"']
)
def test_store_of_a_wrong_type_is_refused(line, write, cli):
    write("waveplan.toml", line)
    assert f'"{line.split()[0]}" must be' in cli("providers").stderr


def test_settings_of_the_cache(write, tmp_path):
    write("waveplan.toml", "")
    settings = read_settings(str(tmp_path))
    assert (settings.store_match, settings.tool_caches) == ("all", ())
    write("waveplan.toml", 'store-match = "workspace"\ntool-caches = [".tox/", "./web/.next"]')
    settings = read_settings(str(tmp_path))
    assert (settings.store_match, settings.tool_caches) == ("workspace", (".tox", "web/.next"))


@pytest.mark.parametrize("entry", ["/var/cache", "~/.npm", "../up", "a/..", "./", "*.cache"])
def test_a_tool_cache_is_a_plain_relative_path(entry, write, cli):
    write("waveplan.toml", f'tool-caches = ["{entry}"]')
    assert f'"{entry}" in "tool-caches" must be' in cli("providers").stderr
