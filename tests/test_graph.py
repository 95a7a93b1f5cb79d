"""`waveplan graph`"""

import json
import re

import pytest

from support import EXAMPLES, manifest, step

SITE = EXAMPLES / "web" / "site.yaml"
ODD_IDS = ["end", "a.b c", 'say "hi"', "x --> y", "<b>&amp;", "back\\N", "`a`", "#35;", "a\nb"]


@pytest.mark.parametrize(
    ("form", "lines"),
    [
        ("mermaid", ["s0 -.-> s1", "s1 ==> s3", "s2 --> s3", 'subgraph g1 ["wave 1"]']),
        ("dot", ["s0 -> s1 [style=dashed]", "s1 -> s3 [penwidth=2.5]", "s2 -> s3 [penwidth=1]"]),
        ("text", ["after types", "reads bundle; needs unit; on main"]),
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
    assert (result.exit_code, "error[cycle]" in result.stderr) == (1, True)
    assert ("cycle 1" in result.stdout, "blocked" in result.stdout) == (True, True)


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
    assert (lines[0], max(map(len, lines)) <= 100) == ("example: 51 steps in 2 waves", True)
