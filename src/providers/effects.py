"""The files that a provider declares it touches."""

import re
from collections.abc import Mapping
from typing import Literal, TypeAlias, TypedDict

from ..manifest.commands import ACCESSES as ACCESSES
from ..manifest.commands import Access as Access

EffectForm: TypeAlias = Literal["path", "tree", "glob", "field"]

WITH_PLACEHOLDER = re.compile(r"\$\{\{\s*with\.([\w-]+)\s*\}\}")


class Effects(TypedDict, total=False):
    """An entry's `effects`: empty if it has none, and else with every key. A place has one key."""

    reads: tuple[Mapping[EffectForm, str], ...]
    writes: tuple[Mapping[EffectForm, str], ...]
    removes: tuple[Mapping[EffectForm, str], ...]
    onOverlap: Literal["serialize", "lane", "fail"]
