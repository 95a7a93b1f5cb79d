"""What each kind of question takes."""

import pytest

from support.runs import plan, question
from waveplan import InputError
from waveplan.execution.answers import accepted

SELECT = {"kind": "select", "options": ["eu", "us"]}
SHARE = {"type": "integer", "maximum": 100}
SCHEMA = {"required": ["share"], "properties": {"share": SHARE}, "additionalProperties": False}
JSON = {"kind": "json", "schema": SCHEMA}


def step(ask):
    return plan(question("q", ask)).step("q")


@pytest.mark.parametrize(
    ("ask", "text", "output"),
    [
        ({}, " No ", "no"),
        (SELECT, "us", "us"),
        ({"kind": "text"}, " $(x)\n", " $(x)\n"),
        (JSON, '{"share": 5}', '{"share": 5}'),
    ],
)
def test_accepted(ask, text, output):
    assert accepted(step(ask), text) == output


@pytest.mark.parametrize(
    ("ask", "text", "reason"),
    [
        ({}, "", 'must be "yes" or "no"'),
        (SELECT, "EU", 'must be "eu" or "us"'),
        ({"kind": "text"}, "\udcff", "not UTF-8"),
        pytest.param({"kind": "text"}, "x" * 1_048_577, "past the limit", id="long"),
        (JSON, "{share: 5}", "is not JSON"),
        (JSON, '{"share": NaN}', "not a finite number"),
        (JSON, '{"share": 500, "share": 5}', "given twice"),
        (JSON, '{"share": 500}', '"/share" must be at most 100'),
        (JSON, "{}", 'must have "share"'),
        (JSON, '{"share": 5, "x": 1}', 'must not have "x"'),
        pytest.param(JSON, "[" * 200_000, "too deep|not JSON", id="deep"),
    ],
)
def test_refused(ask, text, reason):
    with pytest.raises(InputError, match=reason):
        accepted(step(ask), text)
