"""What a user's editor and type checker see of each public name."""

import doctest
import re
import subprocess
import sys
from operator import attrgetter

import pytest
from helpers import ROOT

import cadnn_xai as cx

TRAINING = {"Explainer", "compare", "evaluate", "fit_cadnn", "fit_classifier", "fit_mappings", "sweep"}
TRAINING |= {"check", "find_shortcuts", "fit_graft", "repair_classifier"}
METHODS = ("Explainer.stream", "Explainer.write_answers")


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n in {*TRAINING, *METHODS})) for n in (*cx.__all__, *METHODS)]
)
def test_its_docstring_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(attrgetter(name)(cx).__doc__, {}, name, None, None)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


RESULTS = {
    "cx.Explainer.load('x').predict('a.png')['classes']": "ndarray",
    "cx.Explainer.load('x').settings['seed']": "int",
    "cx.Explainer.load('x').explain('a.png')[0].justifications[0].belief": "float",
    "cx.evaluate(cx.Explainer.load('x'), cx.make_trains(9))['concepts']['A']['decodable']['verdict']": "str",
    "cx.compare(*cx.load_fashion_mnist(), 'x')['methods']['cadnn'][0]['images']": "int",
    "cx.sweep('grid.toml', 'x')[0]['seed']": "int",
}


@pytest.mark.slow
def test_mypy_reveals_a_type_for_every_name_and_catches_a_misspelling(tmp_path):
    revealed = [*(f"cx.{name}" for name in cx.__all__), *RESULTS]
    lines = ["import cadnn_xai as cx", *(f"reveal_type({text})" for text in revealed), "cx.fit_mapings"]
    lines += [f"cx.fit_classifier(cx.make_trains(9), {given})" for given in ("epochs=2", "epoch=2", "crop='half'")]
    (tmp_path / "script.py").write_text("\n".join(lines))
    done = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "script.py"], cwd=ROOT, capture_output=True, text=True
    )
    types = re.findall(r'Revealed type is "(.*)"', done.stdout)
    assert len(types) == len(revealed)
    assert all(shown.startswith("def (") for shown in types[: len(cx.__all__)])
    assert all(kind in shown for kind, shown in zip(RESULTS.values(), types[len(cx.__all__) :], strict=True))
    assert done.stdout.count("error:") == 3 and 'no attribute "fit_mapings"' in done.stdout
    assert 'Unexpected keyword argument "epoch"' in done.stdout and 'Argument "crop"' in done.stdout
