"""A real cluster of two nodes, on loopback."""

import json
import os
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import LAMPS, ROOT, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.cluster import map_on_ray, private_ray
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.explainer import answer_files, answer_parts, streaming

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning", "ignore::DeprecationWarning"),
]
SAVED = ROOT / "tests/promises/format-1/post-hoc"


@contextmanager
def two_nodes():
    """Gives the address, and a function that stops the second node without warning."""
    with private_ray():
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        options = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 200 << 20}
        cluster = Cluster(initialize_head=True, head_node_args={**options, "include_dashboard": False})
        try:
            worker = cluster.add_node(**options)
            ray.init(address=cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
            yield cluster.address, lambda: cluster.remove_node(worker, allow_graceful=False)
        finally:
            ray.shutdown()
            cluster.shutdown()


def test_work_is_loaded_once_a_worker_and_outlives_a_node_but_not_a_shard_that_always_kills(monkeypatch):
    class Work:
        def __reduce__(self):
            return Work, ()

        def __init__(self):
            self.load = uuid.uuid4()

        def __call__(self, shard):
            time.sleep(0.3) if shard >= 0 else os._exit(1)
            return shard, os.getpid(), self.load

    with two_nodes() as (address, stop_a_node):
        results, finished = map_on_ray(Work(), range(60), address, "Working"), []
        while len({pid for _, pid, _ in finished}) < 2:
            finished.append(next(results))
        stop_a_node()
        assert len(finished) < 50
        shards, workers, loads = zip(*finished, *results, strict=True)
        assert shards == tuple(range(60)) and len(set(workers)) == len(set(loads)) == 2
        monkeypatch.setattr("cadnn_xai.cluster._MOST_ATTEMPTS", 2)
        with pytest.raises(OSError, match="2 workers in turn were lost"):
            list(map_on_ray(Work(), [0, -1], address, "Working"))


def test_ray_gives_what_one_process_does_after_a_lost_node_and_a_resume(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(streaming, "batch_size_for", lambda _: 1)
    write_dataset(data := lamps(ontology_of(tmp_path, LAMPS), 700), tmp_path)
    Path("images/100.png").write_text("not a picture")
    explainer = cx.Explainer.load(SAVED)
    lines = [json.dumps(answer.to_dict()) for answer in explainer.stream("images", keep_going=True, reading="joint")]
    expected = [json.loads(line, parse_float=lambda text: pytest.approx(float(text), abs=1e-5)) for line in lines]
    command = ("explain", SAVED, "images", "--reading", "joint", "-o", "out", "--json")
    code, _, error = cli(*command)
    assert code == 2 and "100.png" in error

    with two_nodes() as (address, stop_a_node):
        stops, write = [stop_a_node], answer_parts._write_lines
        monkeypatch.setattr(answer_files, "_MOST_ROWS", 40)
        monkeypatch.setattr(answer_parts, "_write_lines", lambda *part: (write(*part), stops and stops.pop()()))
        code, printed, error = cli(*command, "--keep-going", "--ray", address)
        assert code == 0 and not stops, error
        counts = json.loads(printed)
        grafts = [
            cx.fit_graft(SAVED / "classifier.keras", data, preprocessing="unit", shapes=[()], ray=ray)
            for ray in (None, address)
        ]
    assert (counts["earlier"], counts["unreadable"], counts["explained"]) == (100, 1, 599)
    parts = sorted(Path("out").glob("*.jsonl"))
    assert [json.loads(line) for part in parts for line in part.read_text().splitlines()] == expected
    np.testing.assert_allclose(*(graft.predict(data.images)["concepts"] for graft in grafts), atol=1e-3)
