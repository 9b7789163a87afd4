"""Every script in experiments/benchmarks/ still runs. Nothing here depends on how long it takes."""

import shutil

import pytest
from toy_runs import BENCHMARK_MODULES, EXPERIMENTS, cases, check_toy_run, scripts_in

PROGRAMS = {"against_konclude.py": "Konclude", "report_size.py": "chromium"}
RUNS = [
    "against_konclude.py --ontologies 5",
    "animals.py --folder {shared}/data/animals --rows 5",
    "check_cost.py --backbone {resnet} --counts 100",
    "default_compare.py",
    "justify_against_peer.py --jar {jar} --ontology {shared}/ontologies/XTRAINS.owl --rows 20 --peer-rows 2",
    "justify_many_concepts.py --concepts 20 --images 5",
    "large_tables.py --classes 5 --rows 200",
    "many_classes.py --classes 8 --compared 8 --compared-rows 2 --images 20",
    "many_classes.py --part commands --images 40 --forms 'with values'",
    "many_images.py --counts 100",
    "mapping_signs.py --data {shared}/data/signs --repeats 1",
    "mapping_training.py --epochs 2",
    "onnx_explain.py --data {shared}/data/birds --model {vit} --images 4 --rounds 1",
    "place_maps.py --data {shared}/data/birds --backbone {vit} --size 32 --images 2 --rounds 1",
    "overheads.py",
    "published_ontologies.py --folder {shared}/ontologies --files plant.obo --questions 2",
    "report_size.py --data {shared}/data/signs --images 60",
    "streaming.py --part overhead --rounds 1",
    "streaming.py --part growth --counts 40",
    "streaming.py --part stages",
    "w3c_conformance.py --cases {shared}/conformance/owl2-tests.rdf --only New-Feature-Object",
]


def test_no_benchmark_is_left_out():
    accounted_for = scripts_in(RUNS) | {f"{name}.py" for name in BENCHMARK_MODULES}
    assert {path.name for path in (EXPERIMENTS / "benchmarks").glob("*.py")} == accounted_for


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
@pytest.mark.parametrize(("command", "options"), cases(RUNS))
def test_the_benchmark_runs_at_a_toy_size(command, options, request):
    if (program := PROGRAMS.get(command.split()[0])) and not shutil.which(program):
        pytest.skip(f"{program} is not on the PATH")
    check_toy_run(request, f"benchmarks/{command}", **options)
