"""Finds steps that read another step's output although nothing orders the two."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ... import dag
from ...diagnostics.wording import quote
from ...plan.growth import expanders, prerequisites
from ...plan.model import Plan
from . import states
from .area import Area
from .entry import Usage


def missing_dependencies(
    plan: Plan,
    used: Mapping[str, Usage],
    declared: Mapping[str, Area],
    workspace: str,
    since_ns: int,
) -> Iterator[str]:
    """Yields a warning for each such pair of steps in a run that started at `since_ns`.

    `used` is by cached step, and `declared` has the `writes` of the other steps that ran.
    """
    observed = defaultdict[str, list[str]](list)  # the steps that wrote each file
    for name, usage in used.items():
        for path, state in usage.outputs.items():
            if states.is_file(state) or states.is_link(state):
                observed[path].append(name)
    by_prefix = defaultdict[str, list[str]](list)  # the steps that declare `writes` there
    for name, area in declared.items():
        for prefix in area.prefixes():
            by_prefix[prefix].append(name)

    def writers_of(path: str) -> Sequence[str]:
        if not declared:
            return observed.get(path, ())
        prefixes = path, *states.directories_above([path]), ""
        names = (name for prefix in prefixes for name in by_prefix.get(prefix, ()))
        writers = sorted(name for name in names if declared[name].covers(path))
        is_written = writers and _is_newer(workspace, path, since_ns)
        return [*observed.get(path, ()), *(writers if is_written else ())]

    pairs: dict[tuple[str, str], str] = {}
    for reader, usage in used.items():
        needs = plan.step(reader).needs
        for path in usage.read:
            for writer in writers_of(path):
                if writer != reader and writer not in needs:
                    pairs.setdefault((reader, writer), path)
    if not pairs:
        return
    index = {step.id: number for number, step in enumerate(plan.steps)}
    ancestry = dag.Ancestry(
        {index[s.id]: [index[n] for n in (*prerequisites(plan, s), *s.after)] for s in plan.steps}
    )

    def follows(later: str, earlier: str) -> bool:
        # A step that needs an expanding step also waits for the steps that this adds.
        groups = set(expanders(plan, earlier)) - set(expanders(plan, later))
        return any(ancestry.of(index[later]) >> index[name] & 1 for name in (earlier, *groups))

    for (reader, writer), path in pairs.items():
        if not follows(reader, writer) and not follows(writer, reader):
            yield (
                f"step {quote(reader)} reads {quote(path)}, which step {quote(writer)} writes, and "
                f'nothing orders the two; add {quote(writer)} to the "needs" of {quote(reader)}'
            )


def _is_newer(workspace: str, path: str, since_ns: int) -> bool:
    try:
        return os.lstat(f"{workspace}/{path}").st_ctime_ns >= since_ns
    except OSError:
        return False
