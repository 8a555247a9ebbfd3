import gzip
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
import sklearn.datasets
from numpy.testing import assert_array_equal

from dtree import DtreeError
from dtree.data.limits import LIMITS
from dtree.data.prepare import prepare
from dtree.data.readers import sources
from dtree.data.spec import DatasetSpec

CSV = gzip.compress(b"x,y\n1,a\n2,b\n", mtime=0)
SHA256 = hashlib.sha256(CSV).hexdigest()
ARFF = b"@attribute y {b,a}\n@attribute row real\n@attribute x real\n@data\na,7,1\nb,3,2\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_cache", lambda: tmp_path)
    return tmp_path


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if self.path == "/silent.csv":
                done.wait()
            elif self.path.endswith("/404"):
                self.answer(412, b'{"error": {"code": "111", "message": "Unknown dataset"}}')
            elif len(server.asked) <= server.failures:
                self.send_error(503)
            elif self.path not in server.files:
                self.send_error(404)
            else:
                self.answer(200, server.files[self.path])

        def answer(self, status, body):
            self.send_response(status)
            if "encoded" in self.path:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    done = Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.asked, server.files = [], {"/a.csv.gz?token=secret": CSV, "/a.csv.gz": CSV}
        server.failures = 0
        monkeypatch.setattr(sources, "SECONDS_BEFORE_RETRY", 0)
        monkeypatch.setenv("DTREE_OPENML_URL", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        done.set()
        server.shutdown()


def test_a_download_is_cached_and_a_damaged_copy_is_replaced(server, cache):
    spec = DatasetSpec(url=f"{server.url}/a.csv.gz?token=secret", sha256=SHA256.upper())
    assert prepare(spec).decisions.source == f"{server.url}/a.csv.gz"
    assert (prepare(spec).dataset.cells.tolist(), len(server.asked)) == ([[1, 2]], 1)
    next(cache.rglob("*.gz")).write_bytes(b"damaged")
    assert (prepare(spec).dataset.cells.tolist(), len(server.asked)) == ([[1, 2]], 2)


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.csv.gz", f"sha256 is {SHA256}"), ("absent.csv", "404"), ("silent.csv", "timed out")],
)
def test_a_failed_download_is_named_and_leaves_nothing(server, cache, monkeypatch, name, message):
    if name == "silent.csv":
        monkeypatch.setattr(sources, "SECONDS_OF_SILENCE", 0.1)
    with pytest.raises(DtreeError, match=message):
        prepare(DatasetSpec(url=f"{server.url}/{name}", sha256="0" * 64))
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_a_download_is_bounded_in_size_and_time(server, monkeypatch):
    spec = DatasetSpec(url=f"{server.url}/a.csv.gz", sha256="0" * 64)
    monkeypatch.setitem(LIMITS, "bytes", 5)
    with pytest.raises(DtreeError, match="limit of 5 bytes"):
        prepare(spec)
    monkeypatch.setattr(sources, "SECONDS_IN_ALL", -1)
    with pytest.raises(DtreeError, match="timed out"):
        prepare(spec)


def test_openml_says_which_column_is_what(server, monkeypatch):
    about = {
        "url": f"{server.url}/download/1",
        "md5_checksum": hashlib.md5(ARFF).hexdigest(),
        "default_target_attribute": "y",
        "row_id_attribute": "row",
        "creator": ["A", "B"],
    }
    server.files["/api/v1/json/data/31"] = json.dumps({"data_set_description": about}).encode()
    server.files["/download/1"] = ARFF
    for _ in range(2):
        found = prepare(DatasetSpec(openml=31))
        assert found.dataset.schema.target.values == ("b", "a")
        assert (found.dataset.cells.tolist(), found.decisions.credit) == ([[1, 2]], "A, B")
    assert len(server.asked) == 2

    monkeypatch.setattr(sources, "SECONDS_FRESH", -1)
    about["status"] = "deactivated"
    server.files["/api/v1/json/data/31"] = json.dumps({"data_set_description": about}).encode()
    assert "deactivated" in prepare(DatasetSpec(openml=31)).decisions.summary[-1]
    server.files.clear()
    assert len(prepare(DatasetSpec(openml=31)).dataset) == 2


def test_openml_s_own_reason_is_passed_on(server):
    with pytest.raises(DtreeError, match="412 'Unknown dataset'"):
        prepare(DatasetSpec(openml=404))


def test_a_busy_server_is_asked_again(server):
    spec, server.failures = DatasetSpec(url=f"{server.url}/a.csv.gz", sha256=SHA256), 6
    with pytest.raises(DtreeError, match="503"):
        prepare(spec)
    assert (len(prepare(spec).dataset), len(server.asked)) == (2, 7)


@pytest.mark.parametrize(("name", "content"), [("a.csv.gz", CSV), ("a.csv", gzip.decompress(CSV))])
def test_a_file_that_is_served_as_gzip_encoded(server, name, content):
    server.files[f"/encoded/{name}"] = CSV
    spec = DatasetSpec(
        url=f"{server.url}/encoded/{name}", sha256=hashlib.sha256(content).hexdigest()
    )
    assert len(prepare(spec).dataset) == 2


def test_a_page_that_is_no_description_is_not_cached(server):
    server.files["/api/v1/json/data/31"] = b"<html>Down for maintenance</html>"
    for _ in range(2):
        with pytest.raises(DtreeError, match=r"OpenML dataset 31: .* does not describe a dataset"):
            prepare(DatasetSpec(openml=31))
    assert len(server.asked) == 2


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_bundled_datasets_are_scikit_learns_before_and_after_caching(name):
    X, y = getattr(sklearn.datasets, f"load_{name}")(return_X_y=True)
    for _ in range(2):
        dataset = prepare(DatasetSpec(sklearn=name)).dataset
        assert_array_equal(dataset.cells.T, X)
        assert_array_equal(dataset.targets, y)
        assert (dataset.schema.task == "regression") == (name == "diabetes")
