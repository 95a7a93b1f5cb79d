"""Finds the steps that write a file, and those that read it although nothing orders the two."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ... import dag
from ...diagnostics.wording import quote
from ...plan.growth import expanders, prerequisites
from ...plan.model import Plan
from . import states
from .area import Area
from .entry import Usage


class WriterIndex:
    """An index of steps by the files that they write."""

    def __init__(self) -> None:
        self._by_path = defaultdict[str, list[str]](list)
        self._by_prefix = defaultdict[str, list[tuple[str, Area]]](list)

    def add_files(self, step: str, paths: Iterable[str]) -> None:
        for path in paths:
            self._by_path[path].append(step)

    def add_area(self, step: str, area: Area) -> None:
        for prefix in area.prefixes():
            self._by_prefix[prefix].append((step, area))

    def candidates(self, paths: Iterable[str]) -> Iterable[str]:
        """Returns the paths that may have a writer. Most of a step's inputs have none."""
        return paths if self._by_prefix else filter(self._by_path.__contains__, paths)

    def known(self, path: str) -> Sequence[str]:
        """Returns the steps that were added with this file."""
        return self._by_path.get(path, ())

    def declared(self, path: str) -> list[str]:
        """Returns the steps that were added with an area that covers this file."""
        if not self._by_prefix:
            return []
        prefixes = path, *states.directories_above([path]), ""
        areas = (each for prefix in prefixes for each in self._by_prefix.get(prefix, ()))
        return sorted(step for step, area in areas if area.covers(path))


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
    writers = WriterIndex()
    for name, usage in used.items():
        outputs = usage.outputs.items()
        writers.add_files(name, [p for p, s in outputs if states.is_file(s) or states.is_link(s)])
    for name, area in declared.items():
        writers.add_area(name, area)
    pairs: dict[tuple[str, str], str] = {}
    for reader, usage in used.items():
        needs = plan.step(reader).needs
        for path in writers.candidates(usage.read):
            names = writers.known(path)
            if (others := writers.declared(path)) and _is_newer(workspace, path, since_ns):
                names = [*names, *others]
            for writer in names:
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
