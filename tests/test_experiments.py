"""Every script in experiments/ still runs, and a result says what code it came from. See also test_benchmarks.py."""

import json
import os
import re
import runpy
import shutil
import subprocess
from argparse import Namespace
from importlib import import_module

import pytest
from helpers import ROOT
from toy_runs import (
    BENCHMARK_MODULES,
    EXPERIMENT_MODULES,
    EXPERIMENTS,
    cases,
    check_toy_run,
    run_script,
    scripts_in,
    toy_checkout,
)

SIGNS = "--signs {shared}/data/signs"


def figure(name, **options):
    return {"also_writes": [f"docs/figures/{name}.png"], **options}


RUNS = [
    "blood_cells_ontologies.py --folder {blood}",
    "blood_pretrained.py --data {blood} --backbone {resnet} --image-size 32 --seeds 0 --epochs 1 --classifier-epochs 1",
    ("cadnn_committed_model.py --epochs 1", {"also_writes": ["models/fashion-cadnn-faithful"]}),
    "cadnn_concept_weight.py --seeds 2 --weights 0",
    ("cadnn_curves.py", figure("cadnn-curves", in_a_table=False)),
    "cadnn_free_neurons.py --seeds 1 --free 1",
    ("cadnn_hidden_concepts.py --seeds 1", figure("free-neuron")),
    "cadnn_ontology_loss.py --seeds 1 --shares 0.1 --weights 0.5",
    "cadnn_pretraining.py --seeds 1 --epochs 4",
    "cadnn_small_sets.py --seeds 1 --counts 100",
    "cadnn_trains.py --seeds 1 --images 100 --epochs 1",
    "cadnn_transfer.py --seeds 1 --counts 30",
    "cadnn_variants.py --seeds 1 --cnn-epochs 1",
    f"conventions.py {SIGNS} --epochs 1",
    "drafted_rules.py --folder {shared}/data/ultrasound --folds 2 --seeds 2",
    "discovery.py --data {blood_for_torch} --seeds 1 --draws 1 --steps 30",
    "frozen_backbone.py --cells {blood} --birds {shared}/data/birds --backbone {vit} --images 60 --species 3 --seeds 1",
    "graft_trains.py --images 150",
    "interval_coverage.py --trials 5",
    ("mapping_example.py", figure("explanation", in_a_table=False)),
    "mapping_input_reduce.py --repetitions 1",
    ("mapping_justifications.py --repetitions 1", {"also_writes": [f"models/trains-{letter}" for letter in "abc"]}),
    "mapping_label_efficiency.py --repetitions 1 --counts 20 --steps 1",
    ("mapping_occlusion.py --repetitions 1 --images 6", figure("occlusion")),
    "mapping_relevance.py --repetitions 1",
    "method_comparison.py --data trains --label-budgets 50 all --cadnn-budgets all --methods post-hoc cadnn-faithful",
    "near_copies.py --data {blood} --leaves {leaves} --images 100 --copies 2",
    "published_models.py --data {shared}/data/birds --models {vit} --audited 40",
    "places_birds.py --data {shared}/data/birds --backbone {vit} --size 32 --points 20",
    "places_trains.py --images 150 --scored 20",
    "places_ultrasound.py --data {shared}/data/ultrasound --backbone {vit} --size 32 --folds 2",
    "pattern_repair.py --data {blood_for_torch} --marks 1 --steps 10",
    "planted_faults.py --data {data_for_torch} --runs 3 --images 200 --test-images 150 --steps 40",
    f"promise_splits.py --data {{blood_for_torch}} {SIGNS} --splits 2 --steps 20",
    "report_maps.py --trains 1 1 --garments 3 3",
    ("report_picture.py --report {report}", figure("report", in_a_table=False)),
    "report_queue.py --data {blood} --images 300 --epochs 1",
    f"signs_colour.py {SIGNS} --images 300",
    f"signs_frames.py {SIGNS} --most-signs 40 --drawn 10 --trials 2",
    f"signs_reading.py {SIGNS} --cells {{blood}}",
    ("trains_main_networks.py --networks c --images 40 --epochs 1", {"also_writes": ["data/main-networks/c.keras"]}),
    "trains_truth.py --images 150 --epochs 1",
    "unknown_cells.py --data {blood_for_torch} --seeds 0 --steps 40",
    "ultrasound_study.py --folder {scans} --backbone cnn --image-size 24 --folds 2 --sensitivity 0.5",
    "weak_spots.py --seeds 1 --epochs 1",
]


def test_no_script_is_left_out():
    accounted_for = scripts_in(RUNS) | {"tables.py"} | {f"{name}.py" for name in EXPERIMENT_MODULES}
    assert {path.name for path in EXPERIMENTS.glob("*.py")} == accounted_for


def test_a_page_cites_every_script():
    pages = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    scripts = [*EXPERIMENTS.glob("*.py"), *EXPERIMENTS.glob("benchmarks/*.py"), *ROOT.glob("scripts/*.py")]
    helpers = EXPERIMENT_MODULES | BENCHMARK_MODULES
    assert {path.stem for path in scripts} - helpers - set(re.findall(r"(\w+)\.py", pages)) == set()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
@pytest.mark.parametrize(("command", "options"), cases(RUNS))
def test_the_script_runs_at_a_toy_size(command, options, request):
    if command.startswith("report_picture") and not shutil.which("chromium"):
        pytest.skip("Chromium is not on the PATH")
    check_toy_run(request, command, **options)


def test_the_check_of_the_tables_notices_a_changed_result(tmp_path):
    with toy_checkout(tmp_path):
        run_script("tables.py", "--check")
        saved = json.loads((path := tmp_path / "experiments/results/cadnn_committed_model.json").read_text())
        saved["results"]["faithful"]["class_accuracy"] = 0.5
        path.write_text(json.dumps(saved))
        with pytest.raises(SystemExit, match="differs from the results"):
            run_script("tables.py", "--check")


@pytest.fixture
def common(tmp_path):
    with toy_checkout(tmp_path):
        yield import_module("common")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize(
    ("changed", "dirty"),
    [
        (None, False),
        ("experiments/results/old.json", False),
        ("experiments/results/new.json", False),
        ("docs/figures/old.png", False),
        ("experiments/old.py", True),
        ("experiments/new.py", True),
        ("models/old.keras", True),
    ],
)
def test_a_tree_is_dirty_if_more_than_results_changed(changed, dirty, common, tmp_path_factory, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:  # a git hook sets them to the real repository
        monkeypatch.delenv(name)
    checkout = tmp_path_factory.mktemp("checkout")
    assert common.revision(checkout) == {"commit": None, "dirty": None}

    def git(*arguments):
        author = "-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"
        return subprocess.check_output(["git", *author, *arguments], cwd=checkout, text=True).strip()

    for name in ("experiments/results/old.json", "docs/figures/old.png", "experiments/old.py", "models/old.keras"):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("before")
    for arguments in (["init"], ["add", "."], ["commit", "-m", "First"]):
        git(*arguments)
    if changed:
        (checkout / changed).write_text("after")
    assert common.revision(checkout) == {"commit": git("rev-parse", "--short", "HEAD"), "dirty": dirty}


@pytest.mark.parametrize(
    ("first", "second", "dirty"),
    [
        ({}, {}, False),
        ({"dirty": True}, {}, True),
        ({}, {"dirty": True}, True),
        ({}, {"commit": "later"}, True),
    ],
)
def test_a_resumed_result_is_clean_only_if_one_clean_commit_made_it(first, second, dirty, common, monkeypatch):
    clean = {"commit": "earlier", "dirty": False}
    monkeypatch.setattr("sys.argv", [str(EXPERIMENTS / "trial.py")])
    monkeypatch.setenv("CADNN_XAI_RESUME", "1")
    common._revision.update(clean | first)
    common.save("trial", Namespace(), {"a": 1})
    common._revision.update(clean | second)
    common.save("trial", Namespace(), common.resumed("trial", Namespace()) | {"b": 2})
    saved = json.loads((common.RESULTS / "trial.json").read_text())
    assert (saved["results"], saved["dirty"]) == ({"a": 1, "b": 2}, dirty)


def test_a_toy_run_refuses_to_write_in_the_repository(monkeypatch):
    monkeypatch.setenv("CADNN_XAI_TOY", str(ROOT))
    with pytest.raises(SystemExit, match="names the repository"):
        runpy.run_path(str(EXPERIMENTS / "common.py"))
