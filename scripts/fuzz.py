"""Fuzzes one reader with atheris: python scripts/fuzz.py TARGET -max_total_time=300

The targets are those of tests/support/invariants.py. A finding is left in a file named crash-*.
"""

import sys
import tempfile
from pathlib import Path
from random import Random

import atheris

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
with atheris.instrument_imports(include=["waveplan"]):
    from support.invariants import TARGETS, mutate


def mutator(content, most, seed):
    random = Random(seed)
    return (
        atheris.Mutate(content, most) if random.random() < 0.2 else mutate(content, random)[:most]
    )


if __name__ == "__main__":
    holds, samples = TARGETS[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as corpus:
        for number, sample in enumerate(samples):
            Path(corpus, str(number)).write_bytes(sample)
        atheris.Setup([*sys.argv, corpus], holds, custom_mutator=mutator)
        atheris.Fuzz()
