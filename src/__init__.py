"""Builds and checks workflow manifests, compiles them to wave-ordered plans, and runs those.

The public names are those of `api`. They load on first use, so the command pays for none.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import dag as dag

__version__ = "0.2.0"

if TYPE_CHECKING:
    # Type checkers cannot read `CODES`, so they are given the modules that hold its classes.
    from .api.building import *  # noqa: F403
    from .api.manifests import *  # noqa: F403
    from .api.plans import *  # noqa: F403
    from .api.rendering import *  # noqa: F403
    from .api.running import *  # noqa: F403
    from .api.runtimes import *  # noqa: F403
    from .api.simulating import *  # noqa: F403
    from .authoring.placeholders import text as text
    from .diagnostics.limits import *  # noqa: F403
    from .github.codes import AlwaysTrueWarning as AlwaysTrueWarning
    from .github.codes import EmptyReferenceWarning as EmptyReferenceWarning
    from .github.proofs.codes import GatePassesWarning as GatePassesWarning
    from .github.proofs.codes import GateSkippedWarning as GateSkippedWarning
    from .lint.codes import *  # noqa: F403
    from .lint.rules import *  # noqa: F403
    from .lint.rules.running_questions import *  # noqa: F403
    from .lint.rules.running_texts import *  # noqa: F403
    from .manifest.codes.binding import *  # noqa: F403
    from .manifest.codes.commands import *  # noqa: F403
    from .manifest.codes.graph import *  # noqa: F403
    from .manifest.codes.interpolation import *  # noqa: F403
    from .manifest.codes.passwords import *  # noqa: F403
    from .manifest.codes.planning import *  # noqa: F403
    from .manifest.codes.providers import *  # noqa: F403
    from .manifest.codes.structure import *  # noqa: F403
    from .plan.codes import *  # noqa: F403
    from .shapes.codes import *  # noqa: F403
    from .simulate.codes import *  # noqa: F403
    from .yaml.codes import *  # noqa: F403
else:
    # `waveplan.text` is a function. Importing the folder of that name later would hide it.
    import_module(".text", __name__)
    del globals()["text"]

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            names = []
            for exports in import_module(".api", __name__).exports():
                globals().update(exports)
                if name in globals():
                    return globals()[name]
                names += exports
            if name == "__all__":
                return sorted(names)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
