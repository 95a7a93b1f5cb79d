"""The cache of steps' results."""

from .attempt import Work
from .cache import Cache, CacheOptions, Hit, Miss
from .pruning import prune
from .store import MAX_BYTES

__all__ = ["MAX_BYTES", "Cache", "CacheOptions", "Hit", "Miss", "Work", "prune"]
