"""Names the workers of a run. This module needs no extra."""

from typing import NamedTuple

DEFAULT_QUEUE = "waveplan"


class Cluster(NamedTuple):
    address: str  # empty for that of the SDK's settings
    queue: str
