"""Run a script of experiments/ at a toy size, in this process and in a temporary folder, and check what it writes."""

import json
import logging
import os
import re
import runpy
import shlex
import shutil
import sys
import zipfile
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from helpers import ROOT
from PIL import Image
from published_resnets import write_resnet

import cadnn_xai as cx

EXPERIMENTS = ROOT / "experiments"
COMMITTED = EXPERIMENTS / "results"
# What the scripts share. Every other file is a script.
EXPERIMENT_MODULES = {"blood_cells", "browser", "common", "fashion", "marked_trains", "scoring", "signs", "trains"}
EXPERIMENT_MODULES |= {"birds", "cell_networks", "noise", "planted", "planted_networks", "planted_training"}
EXPERIMENT_MODULES |= {"places"}
BENCHMARK_MODULES = {"made_up_birds", "measuring", "peer"}  # justify_against_peer.py runs the last


def files_under(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*") if path.is_file()}


def take_experiment_modules():
    """They hold the output folder and cached data, so each run needs them afresh."""
    names = {path.stem for folder in (EXPERIMENTS, EXPERIMENTS / "benchmarks") for path in folder.iterdir()}
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in names}


@contextmanager
def toy_checkout(folder):
    """Scripts work in this folder, on copies of the committed results and models. The repository must not change."""
    shutil.copytree(COMMITTED, folder / "experiments/results")
    shutil.copytree(ROOT / "models", folder / "models")
    guarded = COMMITTED, ROOT / "docs", ROOT / "models", ROOT / "data/main-networks"
    before, earlier_modules, logger = files_under(*guarded), take_experiment_modules(), logging.getLogger("cadnn_xai")
    level = logger.level
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("CADNN_XAI_TOY", str(folder))
        patch.delenv("CADNN_XAI_RESUME", raising=False)
        patch.setattr(sys, "path", [str(EXPERIMENTS), str(EXPERIMENTS / "benchmarks"), *sys.path])
        patch.setattr(logger, "handlers", [])
        patch.setattr(logger, "propagate", True)
        try:
            yield
        finally:
            logger.setLevel(level)
            take_experiment_modules()
            sys.modules.update(earlier_modules)
    assert files_under(*guarded) == before


def run_script(script, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [str(EXPERIMENTS / script), *arguments])
        runpy.run_path(sys.argv[0], run_name="__main__")


class Inputs:
    """What {NAME} stands for in a script's arguments. Asking for one that this machine lacks skips the test."""

    def __init__(self, request):
        self.request = request

    def __getitem__(self, name):
        return shlex.quote(str(getattr(self, name)()))

    def shared(self):
        return self.request.getfixturevalue("shared")

    def data_for_torch(self):
        pytest.importorskip("torch")
        return self.shared() / "data"

    def blood_for_torch(self):
        pytest.importorskip("torch")
        return self.blood()

    def blood(self):
        """A part of each published table, with its images. The test rows are among those labelled twice."""
        published, folder = self.shared() / "data/blood-cells", Path("blood")
        second = (published / "pbc_attr_reannotations.csv").read_text().splitlines()
        twice, kept = {row.partition(",")[0] for row in second}, set()
        for part, count in (("train", 300), ("val", 100), ("test", 60)):
            heading, *rows = (published / f"pbc_attr_v1_{part}.csv").read_text().splitlines()
            rows = [row for row in rows if part != "test" or row.partition(",")[0] in twice]
            rows = rows[:: len(rows) // count]
            kept |= {row.partition(",")[0] for row in rows}
            with zipfile.ZipFile(published / f"images-{part}.zip") as images:
                images.extractall(folder, [row.rpartition(",")[2] for row in rows])
            (folder / f"pbc_attr_v1_{part}.csv").write_text("\n".join([heading, *rows]))
        rows = [row for row in second[1:] if row.partition(",")[0] in kept]
        (folder / "pbc_attr_reannotations.csv").write_text("\n".join([second[0], *rows]))
        return folder

    def leaves(self):
        with zipfile.ZipFile(self.shared() / "data/potato-leaves/images.zip") as images:
            images.extractall("leaves", images.namelist()[::20])
        return "leaves"

    def scans(self):
        """The first rows of the ultrasound workbook."""
        published, folder = self.shared() / "data/ultrasound", Path("scans")
        workbook = openpyxl.load_workbook(path := next(published.glob("*.xlsx")))
        workbook.active.delete_rows(42, 300)
        folder.mkdir()
        workbook.save(folder / path.name)
        shutil.copyfile(published / "images.zip", folder / "images.zip")
        return folder

    def resnet(self):
        write_resnet(Path("resnet"))
        return "resnet"

    def vit(self):
        """A tiny transformer with random weights, whose classes are the birds of birds.py."""
        transformers = pytest.importorskip("transformers")
        sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
        names = dict(enumerate(["albatross, mollymawk", "indigo bunting", "goldfinch", "jay"]))
        transformers.set_seed(0)
        config = transformers.ViTConfig(**sizes, image_size=32, patch_size=8, id2label=names)
        transformers.ViTForImageClassification(config).save_pretrained("vit")
        transformers.ViTImageProcessorPil(size={"height": 32, "width": 32}).save_pretrained("vit")
        return "vit"

    def report(self):
        parts = (part.subset(slice(200)) for part in cx.load_fashion_mnist())
        cx.compare(*parts, output="compared", backbone="mlp", epochs=1)
        return "compared/report.html"

    def jar(self):
        return os.environ.get("CADNN_XAI_PEER_JAR") or pytest.skip("CADNN_XAI_PEER_JAR does not name onto_justify.jar")


def doc_tables():
    return {name: [list(map(str, row)) for row in make()] for name, make in import_module("doc_tables").TABLES.items()}


def outline(results):
    """The keys of the parts, or of a listed part. Sizes, which name some parts, are left out."""
    return {re.sub(r"[\d.]+", "", key) for key in (results if isinstance(results, dict) else results[0])}


def check_result(path, script):
    written = json.loads(path.read_text(), parse_constant=lambda name: pytest.fail(f"{path.name} holds {name}"))
    committed = json.loads((COMMITTED / path.name).read_text())
    assert written.keys() == committed.keys() | {"dirty"}
    assert written["script"] == committed["script"] == f"experiments/{script}"
    if path.name == "published_models.json":  # its parts are named after the models
        written, committed = ({"results": list(result["results"].values())} for result in (written, committed))
    fewer, more = sorted((outline(result["results"]) for result in (written, committed)), key=len)
    assert set() < fewer <= more  # flags may have left parts out of either run


def check_toy_run(request, command, *, also_writes=(), in_a_table=True):
    """Its result is laid out as the committed one, and the manual's tables can be made from it."""
    folder = request.getfixturevalue("tmp_path").resolve()
    with toy_checkout(folder):
        script, *arguments = shlex.split(command.format_map(Inputs(request)))
        published, before = doc_tables(), files_under(folder)
        run_script(script, *arguments)
        written = {path for path, changed in files_under(folder).items() if changed != before.get(path)}
        tables = {name: rows for name, rows in doc_tables().items() if rows != published[name]}
    for path in written:
        if path.parent == folder / "experiments/results":
            check_result(path, script)
    assert bool(tables) == in_a_table
    for name, (heading, *rows) in tables.items():
        assert rows and all(len(row) == len(heading) for row in rows), name
        assert heading[0] == published[name][0][0]
    for path in (folder / name for name in also_writes):
        assert any(file.is_relative_to(path) for file in written), path
        if path.suffix == ".png":
            assert np.asarray(Image.open(path).convert("L")).std() > 5, "the picture is blank"
        else:
            assert path.suffix == ".keras" or cx.Explainer.load(path).concepts


def cases(runs):
    """A run is a command, or a command with the options of `check_toy_run`."""
    pairs = [(run, {}) if isinstance(run, str) else run for run in runs]
    return [pytest.param(command, options, id=Path(command.split()[0]).stem) for command, options in pairs]


def scripts_in(runs):
    return {case.values[0].split()[0] for case in cases(runs)}
