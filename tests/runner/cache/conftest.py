import pytest

from support.caching import Checkout


@pytest.fixture
def checkout(tmp_path):
    """Makes a workspace with one source file."""

    def make(name, **options):
        made = Checkout(tmp_path / name, **options)
        made.write("src/in", "one")
        return made

    return make


@pytest.fixture
def here(checkout):
    return checkout("here")
