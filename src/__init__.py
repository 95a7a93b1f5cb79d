"""Checks `shipwright.dev/v1` workflow manifests, and compiles them to wave-ordered plans.

The public names are those of `api`. They load on first use, so the command pays for none.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from . import dag as dag

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .api import *  # noqa: F403
    from .lint.rules import *  # noqa: F403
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
