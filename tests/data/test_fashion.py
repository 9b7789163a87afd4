import functools
import gzip
import hashlib
import http.server
import threading

import numpy as np
import pytest

import cadnn_xai as cx
from cadnn_xai.data.builtin import fashion


def test_the_sample_is_stratified_and_classes_follow_the_papers_table():
    train, test = cx.load_fashion_mnist()
    assert (train.images.shape, train.classes) == ((10_000, 28, 28, 1), ("Top", "Bottom", "Shoe", "Bag"))
    assert (train.concept_labels.sum(0) == 1_000).all() and (test.concept_labels.sum(0) == 200).all()
    table = np.array([0, 1, 0, 0, 0, 2, 0, 2, 3, 2])
    assert (train.class_labels == np.eye(4)[table[train.concept_labels.argmax(1)]]).all()


@pytest.mark.skipif(not fashion.DEBIAN_FOLDER.is_dir(), reason="Debian's dataset-fashion-mnist is not installed")
def test_the_sample_is_cut_from_the_official_images():
    with np.load(fashion.SAMPLE) as sample:
        for split, full in zip(("train", "test"), cx.load_fashion_mnist(full=True), strict=True):
            assert (full.images[sample[f"{split}_official_rows"], ..., 0] == sample[f"{split}_images"]).all()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Four tiny files in the official format, on a loopback server, and a machine that has no other copy."""
    served = tmp_path / "served"
    served.mkdir()
    files = {}
    for key, (name, _) in fashion.FILES.items():
        data = bytes(16) + bytes([7]) * 784 * 10 if key.endswith("images") else bytes(8) + bytes(range(10))
        (served / name).write_bytes(gzip.compress(data))
        files[key] = (name, hashlib.sha256(data).hexdigest())
    server = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setattr(fashion, "FILES", files)
    monkeypatch.setattr(fashion, "DOWNLOAD_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setattr(fashion, "DEBIAN_FOLDER", tmp_path / "absent")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path / "keras"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield served
    server.shutdown()


def test_a_download_is_cached(mirror):
    assert len(cx.load_fashion_mnist(full=True)[0]) == len(cx.load_fashion_mnist(folder=mirror)[0]) == 10
    for file in mirror.iterdir():
        file.unlink()
    assert (cx.load_fashion_mnist(full=True)[1].images == 7).all()


@pytest.mark.parametrize("fault", ["missing", "altered"])
def test_a_failed_download_says_how_to_supply_the_data_and_caches_nothing(mirror, fault):
    file = mirror / "t10k-labels-idx1-ubyte.gz"
    file.unlink() if fault == "missing" else file.write_bytes(gzip.compress(bytes(18)))
    with pytest.raises(cx.InputError, match="dataset-fashion-mnist"):
        cx.load_fashion_mnist(full=True)
    assert not list((mirror.parent / "keras").rglob("*.gz"))
