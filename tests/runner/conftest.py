"""The servers of the tests marked `servers`. Each is started once, when it is first needed."""

import pytest

from support.servers import S3, Team, Temporal


@pytest.fixture(scope="session")
def temporal_server(tmp_path_factory):
    with Temporal(tmp_path_factory.mktemp("temporal")) as server:
        yield server


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def machines(temporal_server, tmp_path):
    """A checkout that starts runs, and two for workers, on a queue and a store of their own."""
    with Team(temporal_server, tmp_path) as team:
        yield team
