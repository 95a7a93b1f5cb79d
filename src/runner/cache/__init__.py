"""The cache of steps' results, and the ledger of the files that steps read and write."""

from .cache import Cache, Hit, Miss
from .pruning import prune
from .store import MAX_BYTES

__all__ = ["MAX_BYTES", "Cache", "Hit", "Miss", "prune"]
