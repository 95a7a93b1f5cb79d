"""`waveplan graph`"""

import json
import re
from itertools import pairwise

import pytest

from support import EXAMPLES, manifest, provider, step

SITE = EXAMPLES / "web" / "site.yaml"
ODD_IDS = ["end", "a.b c", 'say "hi"', "x --> y", "<b>&amp;", "back\\N", "`a`", "#35;", "a\nb"]


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        (
            "mermaid",
            ['s0 -.->|"src/api.ts"| s1', "s1 ==> s3", "s2 --> s3", 'subgraph g1 ["wave 1"]'],
        ),
        (
            "dot",
            [
                's0 -> s1 [style=dashed, label="src/api.ts"',
                "s1 -> s3 [penwidth=2.5]",
                "s2 -> s3 [penwidth=1]",
            ],
        ),
        ("text", ["after types (src/api.ts)", "reads bundle; needs unit; on main"]),
    ],
)
def test_kinds_of_edge_are_told_apart(form, lines, cli):
    result = cli("graph", SITE, "--format", form)
    assert result.exit_code == 0
    assert all(line in result.stdout for line in lines)


@pytest.mark.parametrize("form", ["text", "mermaid", "dot"])
def test_cycle_is_drawn(form, cli):
    steps = (
        step("a", more="needs: [b]"),
        step("b", more="needs: [a]"),
        step("c", more="needs: [b]"),
    )
    result = cli("graph", "-", "--format", form, stdin=manifest(*steps))
    assert result.exit_code == 1
    assert "error[cycle]" in result.stderr
    assert "cycle 1" in result.stdout
    assert "blocked" in result.stdout


def test_any_id_stays_text(cli):
    text, shown = (
        manifest(*(step(json.dumps(n)) for n in ODD_IDS)),
        [n.replace("\n", "\\n") for n in ODD_IDS],
    )
    labels = re.findall(
        r's\d\["([\w #;.-]*)<br>go"\]', cli("graph", "-", "--format", "mermaid", stdin=text).stdout
    )
    assert [re.sub(r"#(\d+);", lambda m: chr(int(m[1])), each) for each in labels] == shown
    labels = re.findall(
        r's\d \[label=(".*)\\ngo"\]', cli("graph", "-", "--format", "dot", stdin=text).stdout
    )
    assert [json.loads(f'{each}"').replace("&amp;", "&") for each in labels] == shown


def test_wide_graph_fits_a_terminal(cli):
    names = [f"check-{n}" for n in range(50)]
    text = manifest(*map(step, names), step("all", more=f"needs: [{', '.join(names)}]"))
    lines = cli("graph", "-", stdin=text).stdout.splitlines()
    assert lines[0] == "example: 51 steps in 2 waves"
    assert max(map(len, lines)) <= 100


@pytest.fixture
def touching(cli, write):
    """Draws a step that writes a path, and one that reads another."""
    effects = (
        "with: {properties: {r: {}, w: {}}}, effects: {reads: [{field: r}], writes: [{field: w}]}"
    )
    providers = write("providers.yaml", "providers:\n" + provider("sh", effects))

    def draw(written, read, form="text", more=()):
        paths = {"w": written, "r": read}
        steps = (step(key, "sh", f"with: {json.dumps({key: path})}") for key, path in paths.items())
        text = manifest(*steps, *more)
        return cli("graph", "-", "--providers", providers, "--format", form, stdin=text).stdout

    return draw


def test_after_names_the_narrower_path(touching):
    assert "after w (dist/a.js)" in touching("dist/a.js", "dist")
    assert "after w (dist/a.js)" in touching("dist", "dist/a.js")


def test_any_path_stays_text(touching):
    assert 's0 -.->|"a#34;#124;#35;#35;#91;b"| s1' in touching('a"|##[b', ".", "mermaid")
    assert 'label="a\\"|#&#35;[b"' in touching('a"|##[b', ".", "dot")


def test_paths_are_left_out_beside_an_error_that_may_mask_them(touching):
    loop = step("loop", more="needs: [loop]")
    assert "after w (dist)" in touching("dist", "dist", more=[loop])
    assert "after w\n" in touching("dist", "dist", more=[loop, step("x", "unheard")])


@pytest.mark.parametrize("form", ["text", "mermaid", "dot"])
def test_no_name_begins_a_workflow_command(form, cli):
    names = [json.dumps(f"{start}{'x' * 70}") for start in ("::error::", " ::stop::", "a##[error]")]
    text = manifest(*map(step, names), step("all", more=f"needs: [{', '.join(names)}]"))
    result = cli("graph", "-", "--format", form, stdin=text.replace("example", '"::group::"'))
    assert result.exit_code == 0
    assert not re.search(r"^\s*::|##\[", result.stdout, re.MULTILINE)


@pytest.mark.parametrize(
    ("size", "length", "warning"),
    [(501, 1, None), (502, 1, "501 edges"), (150, 200, None), (250, 200, "characters")],
)
def test_chart_that_mermaid_refuses_says_so(size, length, warning, cli):
    ids = [f"s{n}".ljust(length, "x") for n in range(size)]
    text = manifest(step(ids[0]), *(step(b, more=f"needs: [{a}]") for a, b in pairwise(ids)))
    result = cli("graph", "-", "--format", "mermaid", stdin=text)
    assert result.exit_code == 0
    assert result.stdout.count("-->") == size - 1
    assert warning in result.stderr if warning else result.stderr == ""
