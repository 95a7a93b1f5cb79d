"""Finds where each job is declared and used, for the editor's navigation, hover and rename."""

import re
from collections.abc import Iterator
from functools import partial

from ...diagnostics import InputError
from ...diagnostics.wording import count, quote
from ...pipeline.names import Fact, Mention, Names, Symbol, in_order, wave_fact
from ...syntax.yaml.nodes import Scalar, scalars_in
from ...syntax.yaml.offsets import locate
from .stages.graph import CheckedWorkflow, JobGraph
from .stages.interpolation import ContextRead, Expressions

_ID = "[A-Za-z_][A-Za-z0-9_-]*"


def names_in(checked: CheckedWorkflow) -> Names:
    _, expressions, graph, waves = checked
    reads = [*(read for each in expressions.reads for read in each), *expressions.output_reads]
    mentions = in_order(list(_mentions(graph, reads)))
    return Names(
        mentions,
        [Symbol("jobs", job.id, "job", job.key, job.node) for job in graph.jobs],
        partial(_facts, graph, waves),
        require_renamable=partial(_require_renamable, expressions, graph, mentions),
    )


def _mentions(graph: JobGraph, reads: list[ContextRead]) -> Iterator[Mention]:
    def job_id(text: str) -> str:
        index = graph.indexes.get(text.lower())
        return text if index is None else graph.jobs[index].id

    for job in graph.jobs:
        yield Mention("jobs", job.id, job.key, declares=True)
        yield from (Mention("jobs", job_id(need.text), need) for need in job.needs)
    for read in reads:
        if (text := read.name(1)) is not None:
            is_quoted = read.node.text.startswith("'", read.offset + read.names[1].start)
            yield Mention("jobs", job_id(text), read.span(1, inset=is_quoted))


def _facts(graph: JobGraph, waves: list[list[int]], name: str) -> list[Fact]:
    if (index := graph.indexes.get(name.lower())) is None:
        return []
    job, facts = graph.jobs[index], [wave_fact(waves, index)]
    if job.uses:
        facts.append(Fact("calls", job.uses.text))
    if job.legs:
        facts.append(Fact(count(len(job.legs), "leg")))
    if job.outputs:
        facts.append(Fact("outputs", ", ".join(job.outputs)))
    return facts


def _require_renamable(
    expressions: Expressions, graph: JobGraph, mentions: list[Mention], old: str, new: str
) -> None:
    if not re.fullmatch(_ID, new):
        raise InputError('a job\'s id has letters, digits, "_" and "-", and begins with a letter')
    index = graph.indexes.get(old.lower())
    if graph.indexes.get(new.lower(), index) != index:
        raise InputError(f"there is a job {quote(new)} already")
    if expressions.broken:
        raise InputError("a broken expression may name this job; mend it first")
    known = {mention.at.start for mention in mentions}
    word = re.compile(rf"(?<![\w-]){re.escape(old)}(?![\w-])", re.IGNORECASE)
    for reader, job in enumerate(graph.jobs):
        # A job that reads all of `needs`, or `github.job`, may compare the id with any string.
        takes_all = any(read.name(1) is None for read in expressions.reads[reader])
        texts = [node for node in scalars_in(job.node) if node not in job.needs]
        is_own = reader == index and any("github.job" in node.text.lower() for node in texts)
        may_look_up = is_own or (takes_all and index in graph.needs[reader])
        if may_look_up and any(_mentions_in_text(node, word, known) for node in texts):
            raise InputError(f"job {quote(job.id)} names {quote(old)} in text; rename it by hand")


def _mentions_in_text(node: Scalar, word: re.Pattern[str], known: set[int]) -> bool:
    return any(locate(node, *each.span()).start not in known for each in word.finditer(node.text))
