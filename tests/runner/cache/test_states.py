"""The stored form of a listing."""

import pytest

from waveplan.runner.cache.states import listing_digest, pack, unpack

FILES = {"b/é": "file 644 00", "a\n\udcff": "link x y", "./step": "11"}


@pytest.mark.parametrize("size", [1, 2, 7, 1000])
def test_a_listing_is_read_back_however_its_bytes_are_cut(size):
    data = b"".join(pack(FILES))
    assert unpack(data[start : start + size] for start in range(0, len(data), size)) == FILES


def test_the_digest_depends_on_the_states_and_not_on_the_order():
    files = {f"f{number}": "folder" for number in range(2500)}
    assert listing_digest(files) == listing_digest(dict(reversed(files.items())))
    assert listing_digest(files) != listing_digest(files | {"f999": "special"})
