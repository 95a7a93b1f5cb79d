"""Any bytes give diagnostics or a result, never an exception."""

from random import Random

import pytest

from support.invariants import TARGETS, mutate

# What the fuzzer has found.
FINDINGS = [("catalogue", b"{{}")]
FINDINGS += [("journal", seed) for seed in (b"3", b"325", b"972", b"3191", b"5870", b"6069")]


@pytest.mark.parametrize(("name", "content"), FINDINGS)
def test_invariants_hold_for_earlier_findings(name, content):
    TARGETS[name][0](content)


@pytest.mark.parametrize("name", TARGETS)
def test_invariants_hold_for_mutated_files(name):
    holds, samples = TARGETS[name]
    random = Random(name)
    for _ in range(150 if name == "catalogue" else 400):
        holds(mutate(random.choice(samples), random))
