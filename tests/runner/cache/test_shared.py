"""A team's store. The tests marked `servers` start an S3 server."""

import json
import os
import socket
import sys
from contextlib import suppress
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Event, Thread

import pytest
from hypothesis import given
from hypothesis import strategies as st
from obstore.store import S3Store

from support.caching import FIRST, step, tree
from waveplan.diagnostics.errors import InputError
from waveplan.runner.cache.entry import CacheEntry, Usage, decode
from waveplan.runner.cache.shared import open_store
from waveplan.runner.cache.store import DamagedError

ONE = sha256(b"ONE").hexdigest()
FILE = f"file 644 {ONE}"


def use_endpoint(monkeypatch, endpoint):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test-secret")


@pytest.fixture
def bucket(monkeypatch, s3_server):
    use_endpoint(monkeypatch, s3_server.endpoint)
    return f"s3://waveplan/{os.urandom(8).hex()}"


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.servers)])
def store(request, tmp_path):
    return (
        str(tmp_path / "store") if request.param == "folder" else request.getfixturevalue("bucket")
    )


@pytest.fixture
def team(checkout, tmp_path):
    """A store with one entry, and a second checkout."""
    folder = tmp_path / "store"
    checkout("ours", store=str(folder)).run()
    return folder, checkout("theirs", store=str(folder))


def test_a_step_that_one_checkout_ran_is_a_hit_in_another(checkout, store):
    ours, theirs = checkout("ours", store=store), checkout("far/theirs", store=store)
    ours.run(action=lambda: (ours.build(), ours.log.write_text("built")), output="v1")
    assert theirs.explain(step()) == ["hit"]
    assert theirs.run() == "hit"
    assert tree(theirs.root) == tree(ours.root)
    assert (theirs.output, theirs.log.read_text()) == ("v1", "built")
    assert theirs.run(store=None) == "hit"
    assert ours.warnings + theirs.warnings == []


def test_a_read_only_store_gains_nothing(checkout, store):
    checkout("ours", store=store, store_read_only=True).run()
    assert checkout("theirs", store=store).run() == FIRST
    assert checkout("third", store=store, store_read_only=True).run() == "hit"


def test_a_key_has_several_entries_and_the_newest_comes_first(store):
    opened = open_store(store)
    for content in (b"first", b"second", b"third", b"second"):
        opened.add_entry("key", content)
    assert list(map(opened.entry, opened.entry_ids("key"))) == [b"second", b"third", b"first"]


def test_files_of_someone_else_are_not_shared(checkout, store):
    ours, theirs = checkout("ours", store=store), checkout("theirs", store=store)
    ours.write("dist/notes", "mine")
    ours.run()
    theirs.run()
    assert not (theirs.root / "dist/notes").exists()
    assert not open_store(store).objects.has(f"blobs/{sha256(b'mine').hexdigest()}")


def test_the_names_directly_under_a_prefix_are_listed(store):
    objects = open_store(store).objects
    assert objects.names("runs") == []
    for name in ("runs/1/start", "runs/1/end", "runs/3", "runs-old/4"):
        objects.create(name, [b"text"])
    assert objects.names("runs") == objects.names("runs/") == ["1", "3"]
    assert objects.names("runs/1") == ["end", "start"]
    assert objects.names("runs/2") == []


@pytest.mark.parametrize("size", [0, 20 * 2**20])
def test_a_blob_is_stored_whole_or_not_at_all(store, size):
    opened, chunks = open_store(store), [bytes(size // 20)] * 20
    digest = sha256(bytes(size)).hexdigest()
    with pytest.raises(DamagedError):
        opened.add_blob(digest, [*chunks, b"more"])
    assert not opened.objects.has(f"blobs/{digest}")
    opened.add_blob(digest, chunks)
    assert sum(map(len, opened.blob(digest))) == size


def test_a_damaged_blob_is_a_miss_and_a_message(checkout, store):
    open_store(store).objects.create(f"blobs/{ONE}", [b"BAD"])
    checkout("ours", store=store).run()
    theirs = checkout("theirs", store=store)
    assert theirs.run(action=lambda: None) == "its entry in the cache is damaged"
    assert not (theirs.root / "dist").exists()
    [warning] = theirs.warnings
    assert warning.endswith(f"delete blobs/{ONE} there")


def expire(store, name):
    if store.startswith("s3://"):
        S3Store.from_url(store, client_options={"allow_http": True}).delete(name)
    else:
        os.remove(f"{store}/{name}")


@pytest.mark.parametrize("rebuilt", ["ONE", "another build"])
def test_an_entry_whose_blob_has_expired_is_replaced_by_the_next_success(checkout, store, rebuilt):
    checkout("first", store=store).run()
    expire(store, f"blobs/{ONE}")
    second, third = checkout("second", store=store), checkout("third", store=store)
    assert second.run(action=lambda: second.write("dist/out", rebuilt)) == (
        "its files cannot be restored (one of them has expired from the store)"
    )
    assert third.run() == "hit"
    assert tree(third.root) == tree(second.root)
    assert second.warnings + third.warnings == []


@pytest.mark.parametrize("as_link", [False, True])
def test_what_points_into_one_checkout_is_not_shared(checkout, tmp_path, as_link):
    ours = checkout("ours", store=str(tmp_path / "store"))
    path = str(ours.root.resolve() / "src")
    ours.run(
        action=lambda: ours.link("dist/a", path) if as_link else ours.build(),
        output="" if as_link else path,
    )
    assert ours.run() == "hit"
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    "work",
    [
        {"README": FILE},
        {"distant": FILE},
        {"../out": FILE},
        {"dist/../README": FILE},
        {"/dist/out": FILE},
        {"dist/.waveplan/a": FILE},
        {"dist": "link ..", "dist/README": FILE},
        {"dist/out": f"file 4755 {ONE}"},
        {"dist/out": "file 644 ../index-2"},
        {"dist/\0": FILE},
        {"dist/\ud800": FILE},
    ],
)
def test_an_entry_names_nothing_outside_the_writes(team, work):
    folder, theirs = team
    [path] = (folder / "entries").iterdir()
    entry = decode(path.name, None, path.read_bytes())
    path.unlink()
    changed = entry._replace(usage=entry.usage._replace(outputs=work))
    open_store(str(folder)).add_entry(entry.key, changed.encode())
    before = tree(theirs.root)
    assert theirs.run(action=lambda: None) == FIRST
    assert tree(theirs.root) == before
    assert len(theirs.warnings) == 1


BLANK = CacheEntry(
    "key", "machine", None, Usage({}, {}, {}, {}, {}, [], [], []), None, None, "", None
)


def reread(entry, key="key"):
    return decode(sha256(entry.encode()).hexdigest(), key, entry.encode())


def test_an_entry_under_another_key_is_damaged():
    assert reread(BLANK) == BLANK
    with pytest.raises(DamagedError):
        reread(BLANK, "another")


VALUES = st.recursive(
    st.none()
    | st.integers()
    | st.sampled_from(["", "a", "a/b", FILE, "link a", "folder 755", ONE]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "a/b", ".."]), inner),
    max_leaves=4,
)


@given(
    *(
        st.dictionaries(st.sampled_from(sorted({*each._fields} - {"usage"})), VALUES, max_size=1)
        for each in (CacheEntry, Usage)
    )
)
def test_an_entry_is_read_whole_or_called_damaged(fields, usage):
    written = BLANK._replace(usage=BLANK.usage._replace(**usage))._replace(**fields)
    with suppress(DamagedError):
        entry = reread(written)
        assert entry.encode() == written.encode()
        assert entry.blobs() <= {ONE}


@given(VALUES)
def test_an_entry_whose_usage_is_any_other_value_is_damaged(usage):
    content = b"{}\n" + json.dumps(BLANK._replace(usage=usage)).encode()
    with pytest.raises(DamagedError):
        decode(sha256(content).hexdigest(), "key", content)


def test_an_entry_with_more_text_after_it_is_damaged():
    content = BLANK.encode() + b"[]"
    with pytest.raises(DamagedError):
        decode(sha256(content).hexdigest(), "key", content)


def run_three(checkout):
    return checkout.run_all([(step(name, writes=[]), lambda: None) for name in "abc"])


def test_a_folder_that_cannot_be_used_gives_one_message(checkout, tmp_path):
    (tmp_path / "file").touch()
    ours = checkout("ours", store=str(tmp_path / "file"))
    assert run_three(ours) == [FIRST] * 3
    [warning] = ours.warnings
    assert warning.endswith("cannot be read (Not a directory), so this run goes on without it")
    assert run_three(ours) == ["hit"] * 3


def test_a_share_that_is_not_mounted_is_not_made(checkout, tmp_path):
    ours = checkout("ours", store=str(tmp_path / "share/cache"))
    run_three(ours)
    [warning] = ours.warnings
    assert warning.endswith("does not exist, so this run goes on without it")
    assert not (tmp_path / "share").exists()


@pytest.mark.servers
def test_a_missing_bucket_gives_one_message(checkout, bucket):
    ours = checkout("ours", store=bucket.replace("waveplan", "missing"))
    run_three(ours)
    [warning] = ours.warnings
    assert "there is no such bucket" in warning


def test_a_server_that_is_down_gives_one_message(checkout, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use_endpoint(monkeypatch, f"http://127.0.0.1:{closed.getsockname()[1]}")
        ours = checkout("ours", store="s3://team/cache")
        assert run_three(ours) == [FIRST] * 3
    assert ours.warnings == [
        'the store "s3://team/cache" cannot be read (Connection refused), '
        "so this run goes on without it"
    ]


@pytest.mark.servers
def test_a_server_that_never_answers_gives_one_message(checkout, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        use_endpoint(monkeypatch, f"http://127.0.0.1:{silent.getsockname()[1]}")
        ours = checkout("ours", store="s3://team/cache")
        assert run_three(ours) == [FIRST] * 3
    [warning] = ours.warnings
    assert "it did not answer in time" in warning


@pytest.mark.servers
def test_a_wrong_key_gives_one_message(checkout, bucket, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    ours = checkout("ours", store=bucket)
    assert run_three(ours) == [FIRST] * 3
    [warning] = ours.warnings
    assert "403 Forbidden" in warning


class MockS3(BaseHTTPRequestHandler):
    """An empty bucket. Its server's `missing` is the status for a key, and `on_put` takes over."""

    def do_HEAD(self):
        self.server.on_head()
        self.answer(self.server.missing)

    do_GET = do_HEAD

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.answer(200, b"<Result><UploadId>1</UploadId><ETag>1</ETag></Result>")

    def do_PUT(self):
        status = self.server.on_put()
        self.server.received.append(len(self.rfile.read(int(self.headers["Content-Length"]))))
        self.answer(status or 200)

    def answer(self, status, body=b""):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("ETag", "1")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mock_s3(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), MockS3) as server:
        server.missing, server.received = 404, []
        server.on_head = server.on_put = lambda: None
        Thread(target=server.serve_forever, args=[0.01]).start()
        use_endpoint(monkeypatch, f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


ONE_REQUEST, IN_PARTS = 2**20, 9 * 2**20


@pytest.mark.servers
@pytest.mark.parametrize("size", [ONE_REQUEST, IN_PARTS])
def test_an_upload_may_take_longer_than_an_answer(mock_s3, monkeypatch, size):
    monkeypatch.setattr("waveplan.runner.cache.s3.ANSWER_SECONDS", 2)
    probes, probed_twice = count(1), Event()
    mock_s3.on_head = lambda: next(probes) == 2 and probed_twice.set()
    mock_s3.on_put = lambda: None if probed_twice.wait(60) else 500
    open_store("s3://team").objects.create("blobs/large", [bytes(size)])
    assert sum(mock_s3.received) == size


@pytest.mark.parametrize("size", [1, ONE_REQUEST, IN_PARTS])
def test_an_upload_to_a_server_that_stops_answering_is_given_up(mock_s3, monkeypatch, size):
    monkeypatch.setattr("waveplan.runner.cache.s3.ANSWER_SECONDS", 0.05)
    given_up = Event()
    mock_s3.on_head = mock_s3.on_put = lambda: None if given_up.wait(60) else 500
    with pytest.raises(OSError, match="did not answer in time"):
        open_store("s3://team").objects.create("blobs/large", [bytes(size)])
    given_up.set()


def test_a_refusal_to_read_names_the_permissions(checkout, mock_s3):
    mock_s3.missing = 403
    ours = checkout("ours", store="s3://team")
    assert run_three(ours) == [FIRST] * 3
    [warning] = ours.warnings
    assert "must be valid and allow s3:GetObject and s3:ListBucket" in warning
    with pytest.raises(OSError, match="s3:ListBucket"):
        open_store("s3://team").objects.names("runs")


def test_a_refusal_to_write_names_the_permission(checkout, mock_s3):
    mock_s3.on_put = lambda: 403
    ours = checkout("ours", store="s3://team")
    run_three(ours)
    [warning] = ours.warnings
    assert "must be valid and allow s3:PutObject" in warning


@pytest.mark.parametrize("location", ["gs://bucket", "s3://", "s3://me:hunter2@bucket/a"])
def test_another_url_is_refused(location):
    with pytest.raises(InputError, match="neither a folder nor s3://") as refusal:
        open_store(location)
    assert "hunter2" not in str(refusal.value)


def test_without_the_extra_one_line_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore", None)
    with pytest.raises(InputError, match='needs the extra "s3": run pip install'):
        open_store("s3://team")
