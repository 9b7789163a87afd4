"""What differs on Windows, and on machines with a GPU."""

import configparser
import os
from pathlib import Path

import pytest
from helpers import LAMPS, ROOT, lamps, ontology_of
from packaging.requirements import Requirement

from cadnn_xai.cluster import map_on_ray, private_ray
from cadnn_xai.data.builtin.writing import write_dataset


def test_a_private_ray_has_its_own_home_on_windows_too():
    import ntpath

    with private_ray():
        assert ntpath.expanduser("~") == str(Path.home())
        assert (Path.home() / "ray_bootstrap_config.yaml").is_file()


@pytest.mark.slow
def test_a_ray_worker_that_was_given_no_gpu_sees_none(monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert list(map_on_ray(os.getenv, ["CUDA_VISIBLE_DEVICES"], "local", "Asking")) == ["-1"]


def test_a_fit_prints_its_device(cli, tmp_path):
    write_dataset(lamps(ontology_of(tmp_path, LAMPS), 40), tmp_path)
    error = cli("train", "--data", tmp_path, "--backbone", "mlp", "--epochs", 1, "-o", tmp_path / "e")[2]
    assert "Fitting on the CPU" in error or "Fitting on a GPU" in error


def test_a_fastobo_whose_clauses_have_no_qualifiers_is_not_allowed():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    (fastobo,) = (Requirement(line) for line in setup["options"]["install_requires"].split() if "fastobo" in line)
    assert "0.13.0" not in fastobo.specifier


def test_the_manual_says_which_machines_and_devices_work():
    text = " ".join((ROOT / "docs/reference.md").read_text(encoding="utf-8").split())
    assert all(fact in text for fact in ("Intel Mac", "uses a GPU", "only on a CPU"))
