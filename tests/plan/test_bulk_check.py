"""The quick check of a plan's shape agrees with jsonschema."""

import random

import pytest
from jsonschema import Draft202012Validator

from support import RELEASE, plan_of, schema
from waveplan.plan.bulk_check import surely_fits

RUNNABLE = """\
apiVersion: waveplan/v1
kind: Workflow
metadata: {name: a}
spec:
  parameters: {p: {default: x}}
  steps: [{id: a, run: [ls, "${{ parameters.p }}"], dir: b, writes: [c], timeout: 1s}]
"""
OTHERS = [
    None,
    True,
    -1,
    0,
    1.5,
    10**20,
    "",
    "x",
    [],
    [1],
    [[]],
    {},
    {"x": 1},
    {"path": "a", "tree": "b"},
]


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize(("text", "name"), [(RELEASE, "plan"), (RUNNABLE, "plan-2")], ids=[1, 2])
def test_agrees_on_damaged_plans(text, name):
    plan, shape, chance = plan_of(text), schema(name), random.Random(0)
    assert surely_fits(shape, plan.to_dict())
    for _ in range(250):
        data = plan.to_dict()
        holder, key = chance.choice(list(slots(data)))
        holder[key] = chance.choice(OTHERS)
        if chance.random() < 0.2:
            del holder[key]
        assert surely_fits(shape, data) == Draft202012Validator(shape).is_valid(data)
