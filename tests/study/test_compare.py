import json
import shutil

import pytest
from helpers import LAMPS, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.data.fingerprint import fingerprint
from cadnn_xai.study.folder import Study
from cadnn_xai.study.trials import Bench

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]
OPTIONS = {"backbone": "mlp", "epochs": 2, "label_budget": 200}


@pytest.fixture(scope="module")
def data(fashion):
    return fashion[0].subset(slice(500)), fashion[1].subset(slice(100))


@pytest.fixture(scope="module")
def finished(tmp_path_factory, data):
    cx.compare(*data, folder := tmp_path_factory.mktemp("compare") / "out", **OPTIONS)
    return folder


def test_it_writes_every_method_with_its_export(finished):
    results = json.loads((finished / "results.json").read_text())
    assert list(results["methods"]) == ["post-hoc", "cadnn", "cadnn-faithful", "graft"]
    for method, (audit,) in results["methods"].items():
        assert cx.Justifier.load(finished / method / "saved_model").concepts == tuple(audit["concepts"])
        assert sum(share["value"] for share in audit["statuses"].values()) == pytest.approx(1)
        assert (audit["follow_rate"] is None) == (method == "post-hoc")
    assert "cannot respond" in (finished / "report.html").read_text() and list(finished.glob("figures/*.pdf"))


def test_it_resumes_and_a_seed_gives_the_same_results(finished, data, tmp_path, monkeypatch):
    folder, ran, run = shutil.copytree(finished, tmp_path / "out"), [], Bench.run
    shutil.rmtree(folder / "post-hoc")
    next(folder.glob("runs/cadnn-faithful*")).unlink()
    monkeypatch.setattr(
        Bench, "run", lambda bench, trial, folder: (ran.append(trial.method), run(bench, trial, folder))[1]
    )
    cx.compare(*data, folder, **OPTIONS)
    assert ran == ["post-hoc", "cadnn-faithful"]
    assert (folder / "results.json").read_text() == (finished / "results.json").read_text()


def test_changed_aliases_do_not_mix_with_finished_runs(tmp_path):
    def study(meaning):
        ontology = ontology_of(tmp_path, f"{LAMPS} Declaration(Class(:Other))", aliases={"Spare": meaning})
        return Study(tmp_path / "out", {"data set": fingerprint([lamps(ontology, 10)])}, force=False)

    study("Other").keep("first", {"seconds": 1})
    assert study("Other").finished("first") == {"seconds": 1}
    with pytest.raises(cx.InputError, match="another data set"):
        study("not Other")


def test_other_settings_or_data_do_not_mix_with_finished_runs(finished, data):
    fewer = data[0].subset(slice(499)), data[1]
    for parts, options, other in (
        (data, {"epochs": 3}, "epochs"),
        (fewer, {}, "data set"),
        (data, {"edit": "flip"}, "edit"),
    ):
        with pytest.raises(cx.InputError, match=f"made with another {other};"):
            cx.compare(*parts, finished, **OPTIONS | options)
