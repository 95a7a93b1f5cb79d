"""Checks `shipwright.dev/v1` workflow manifests, and compiles them to wave-ordered plans.

The public names are those of `api`. They load on first use, so the command pays for none.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import dag as dag

__version__ = "0.1.0"

if TYPE_CHECKING:
    # Type checkers cannot read `CODES`, so they are given the modules that hold its classes.
    from .api import *  # noqa: F403
    from .diagnostics.limits import *  # noqa: F403
    from .lint.codes import *  # noqa: F403
    from .lint.ignores import *  # noqa: F403
    from .lint.rules import *  # noqa: F403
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

    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            exports = import_module(".api", __name__).EXPORTS
            globals().update(exports, __all__=sorted(exports))
            if name in globals():
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
