"""What the cache knows of an attempt: how things stood when it began, and how it ended."""

from typing import TYPE_CHECKING, NamedTuple

from ...plan.model import PlanStep
from .footprints import StepAreas
from .index import LastRun
from .keys import key_of
from .results import Found
from .scanner import Listing
from .states import Files

if TYPE_CHECKING:
    from ..tracer.client import Trace


class Lookup:
    """A cached step at the start of an attempt.

    `own` has the files that it made earlier, `fields` the parts of its key, and `declared` the
    files in its `reads`.
    """

    def __init__(
        self,
        step: PlanStep,
        areas: StepAreas,
        last: LastRun,
        own: Files,
        fields: dict[str, str],
        declared: Files,
        declared_digest: str | None,
    ) -> None:
        self.step, self.areas, self.last, self.own, self.fields = step, areas, last, own, fields
        self.declared, self.declared_digest = declared, declared_digest
        self.key = key_of(fields, declared_digest)
        self.matching: list[Found] = []  # the entries whose inputs match, though it runs
        self.written: Listing | None = None  # the declared outputs
        self.possible_inputs: Files | None = None  # if it is known that it will not be observed
        self.gap: str | None = None  # why the attempt is not wholly observed
        self.started_ns = 0
        self.concurrent_writers: set[str] = set()


class Work(NamedTuple):
    """How an attempt's processes ended."""

    output: str | None  # None unless it succeeded
    log: str
    trace: "Trace | None" = None
    scratch: str = "/dev/null"  # the directory of its TMPDIR and its output file
    problem: str | None = None  # a reason of the runner's not to store it
