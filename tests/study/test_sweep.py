import csv
import json
import threading
import time
from pathlib import Path

import pytest
from helpers import LAMPS, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.cluster import private_ray
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.study.grid import read_grid
from cadnn_xai.study.trials import Bench

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]
# This ontology has no middle classes, so the deep trials fail.
CONFIG = """data = "labels.csv"
classes = ["Alarm"]
methods = ["post-hoc", "cadnn"]
architectures = ["deep", "cadnn"]
label_budgets = [60]
backbone = "mlp"
epochs = 3
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    write_dataset(lamps(ontology_of(folder, LAMPS)), folder)
    (folder / "sweep.toml").write_text(CONFIG)
    cx.sweep(folder / "sweep.toml", folder / "here")
    return folder


def test_a_failed_trial_is_recorded_and_the_rest_go_on(folder):
    trials = json.loads((folder / "here/results.json").read_text())
    assert [(trial["architecture"], trial["audit"] is None) for trial in trials] == [
        (None, False),
        ("deep", True),
        ("cadnn", False),
    ]
    assert "no classes between" in trials[1]["error"]
    with (folder / "here/table.csv").open(encoding="utf-8-sig") as file:
        assert [(row["Runs"], row["Failed"]) for row in csv.DictReader(file)] == [("1", "0"), ("0", "1"), ("1", "0")]


def test_only_unfinished_trials_run_again(folder, cli, monkeypatch):
    ran, run = [], Bench.run
    monkeypatch.setattr(
        Bench, "run", lambda bench, trial, folder: (ran.append(trial.architecture), run(bench, trial, folder))[1]
    )
    code, printed, _ = cli("sweep", folder / "sweep.toml", "-o", folder / "here")
    assert (code, ran) == (0, ["deep"]) and "cannot respond" in printed


@private_ray()
def test_a_two_node_cluster_that_loses_a_worker_gives_the_same_results(folder):
    ray = pytest.importorskip("ray")
    from ray.cluster_utils import Cluster

    options = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    cluster = Cluster(initialize_head=True, head_node_args={**options, "include_dashboard": False})
    try:
        worker = cluster.add_node(**options)
        ray.init(address=cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False)
        stopped = []

        def stop_the_worker_once_both_nodes_are_busy():
            for _ in range(1_200):
                if not ray.available_resources().get("CPU"):
                    cluster.remove_node(worker, allow_graceful=False)
                    return stopped.append(list(folder.glob("there/runs/*.json")))
                time.sleep(0.1)

        (stopper := threading.Thread(target=stop_the_worker_once_both_nodes_are_busy)).start()
        cx.sweep(folder / "sweep.toml", folder / "there", ray=cluster.address)
        stopper.join()
    finally:
        ray.shutdown()
        cluster.shutdown()
    assert len(stopped[0]) < 3
    assert (folder / "there/results.json").read_text() == (folder / "here/results.json").read_text()


def test_only_its_owner_can_read_the_token_of_a_local_ray():
    with private_ray():
        token = Path.home() / ".ray" / "auth_token"
        assert token.read_text()
        assert [path.stat().st_mode & 0o077 for path in (token.parent, token)] == [0, 0]


def test_a_config_says_how_to_train_and_a_graft_takes_no_architecture():
    grid = read_grid({"architectures": ["cadnn", "deep"], "freeze": 4, "augment": "mirror", "balance": 1, "crop": 0.5})
    assert [grid.training[key] for key in ("freeze", "augment", "balance", "crop", "stages")] == [
        4,
        ["mirror"],
        1,
        0.5,
        4,
    ]
    assert [trial.architecture for trial in grid.trials if trial.method == "graft"] == [None]
