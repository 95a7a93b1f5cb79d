"""The public API, which `import waveplan` gives. A subject is loaded when it is first needed."""

from collections.abc import Iterator, Mapping
from importlib import import_module

# The cheap and common come first, as looking a name up loads all before its own.
_SUBJECTS = (
    "manifests",
    "plans",
    "simulating",
    "rendering",
    "codes",
    "building",
    "running",
    "runtimes",
)


def exports() -> Iterator[Mapping[str, object]]:
    """Yields each subject's public names with their values."""
    for subject in _SUBJECTS:
        module = import_module(f".{subject}", __name__)
        yield {name: getattr(module, name) for name in module.__all__}
