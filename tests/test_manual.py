"""The README and the manual show what really happens."""

import doctest
import re

import pytest

import waveplan
from support import EXAMPLES, ROOT
from support.manual import PAGES, with_real_output

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(name, language):
    return re.findall(
        rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / name).read_text(encoding="utf-8")
    )


def slug(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@each_page
def test_commands_print_what_is_shown(page, tmp_path):
    assert with_real_output(page, tmp_path) == page.read_text(encoding="utf-8")


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in map(slug, headings)


def test_library_example(monkeypatch):
    monkeypatch.chdir(ROOT)
    result = doctest.testfile("docs/library.md", module_relative=False)
    assert result.failed == 0
    assert result.attempted > 5


def test_drawn_graph(cli):
    assert blocks("docs/plan.md", "mermaid") == [
        cli("graph", EXAMPLES / "release.yaml", "--format", "mermaid").stdout
    ]


def test_settings_and_catalogue_examples(cli, write):
    write("waveplan.toml", *blocks("docs/checking.md", "toml"))
    write("ci/providers.yaml", blocks("docs/providers.md", "yaml")[0])
    assert "token (a secret)" in cli("providers", "esbuild").stdout


@pytest.mark.parametrize("page", ["providers.md", "waveplan-format.md"])
def test_whole_files_pass_the_check(cli, write, page):
    names = [
        write(f"{index}.yaml", text)
        for index, text in enumerate(blocks(f"docs/{page}", "yaml"))
        if text.startswith(("apiVersion:", "providers:"))
    ]
    assert cli("check", *names).exit_code == 0


@pytest.mark.parametrize("text", blocks("docs/github-findings.md", "yaml"))
def test_github_findings_are_on_the_marked_lines(write, text):
    write(".git/HEAD", "")
    called = "on: workflow_call\npermissions: {contents: write}\njobs: {a: {runs-on: x}}"
    write(".github/workflows/release.yml", called)
    found = waveplan.check_file(write(".github/workflows/ci.yml", text))
    marked = [
        (number, code)
        for number, line in enumerate(text.splitlines(), 1)
        for code in re.findall(r" # ([a-z-]+)", line)
    ]
    assert marked
    assert [(each.range.start.line, each.code) for each in found] == marked


def test_readme_lists_every_page():
    listed = re.findall(r"\| \[.*?\]\(docs/(.*?)\) \|", PAGES[0].read_text(encoding="utf-8"))
    assert sorted(listed) == [page.name for page in PAGES[1:]]
