"""Cross-validation: the dealing of folds, the paired intervals by simulation, and one whole study."""

import csv
import json
import shutil

import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of
from PIL import Image
from promised import OF_FOLDS, assert_promised, keys
from sklearn.metrics import roc_auc_score

import cadnn_xai as cx
from cadnn_xai.drafting.of_data import has_learnt_rules, has_names_alone
from cadnn_xai.estimates import auc_shares
from cadnn_xai.study.folds.dealing import as_one, fold_of, fold_rows
from cadnn_xai.study.folds.pooling import Pooled, gaps
from cadnn_xai.study.folds.scoring import REGRESSION, RULES
from cadnn_xai.study.folds.study import write_predictions
from cadnn_xai.study.trials import Bench

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
READING = {"class_column": "class", "group": "patient"}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Each patient has two images. One is ill if both lamps are lit."""
    folder = tmp_path_factory.mktemp("lamps")
    data, rows = lamps(ontology_of(folder, LAMPS), 120), [["image", "patient", "class", "left", "right"]]
    for number, (image, (left, right, _)) in enumerate(zip(data.images, data.concept_labels, strict=True)):
        Image.fromarray(image).save(folder / f"{number}.png")
        rows.append([f"{number}.png", number // 2, "ill" if left and right else "well", int(left), int(right)])
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "labels.csv"


def loaded(table, folder, rules):
    cx.draft_ontology(table, output=folder / "o.ttl", rules=rules, force=True, **READING)
    return cx.load_dataset(table, ontology=folder / "o.ttl", **READING)


def test_each_image_is_in_one_fold_with_its_group_and_its_copies(table, tmp_path):
    data = loaded(table, tmp_path, False)
    data.images[100], data.class_labels[100] = data.images[0], data.class_labels[0]
    for seed in range(5):
        folds = fold_rows(as_one([data]), 4, seed)
        assert sorted(np.concatenate(folds)) == list(range(120))
        assert all(set(rows ^ 1) == set(rows) and (0 in rows) == (100 in rows) for rows in folds)
        assert np.ptp([data.class_labels[rows, 0].sum() for rows in folds]) <= 2


def test_predictions_name_a_file_that_is_no_text_or_looks_like_a_formula(table, tmp_path):
    data = loaded(table, tmp_path, False).subset(np.arange(2)).replaced(files=np.array(["caf\udce9.png", "=1.png"]))
    arrays = {"predicted": data.class_labels, "classes": data.class_labels, "status": np.array(["justified"] * 2)}
    write_predictions(tmp_path / "p.csv", {"graft": [Pooled(data, [np.arange(2)], [arrays])]}, [0])
    rows = csv.DictReader((tmp_path / "p.csv").read_text("utf-8-sig").splitlines())
    assert [row["image"] for row in rows] == [r"caf\udce9.png", "'=1.png"]


def test_a_folds_rules_come_from_its_other_images_alone(table, tmp_path):
    data = as_one([loaded(table, tmp_path, False)])
    rows = fold_rows(data, 3, 0)[0]
    flipped = data.replaced(concept_labels=data.concept_labels.copy())
    flipped.concept_labels[rows] = 1 - flipped.concept_labels[rows]
    fold, other = (fold_of(one, rows, 0, 1, None) for one in (data, flipped))
    assert fold.draft["turtle"] == other.draft["turtle"] and fold.draft["rows"] == 120 - len(rows)
    assert fold.test.ontology.justify("ill", {"left": True, "right": True}).status == "justified"
    assert fold_of(data, rows, 0, 1, 30).draft["rows"] == 30


def test_drafts_with_and_without_rules_are_told_apart(table, tmp_path):
    kinds = [loaded(table, tmp_path, False), loaded(table, tmp_path, True), lamps(ontology_of(tmp_path, LAMPS))]
    assert [(has_names_alone(d), has_learnt_rules(d)) for d in kinds] == [(True, False), (False, True), (False, False)]


@pytest.mark.parametrize(
    ("folds", "message"), [(None, "no test images"), (1, "from 2 up"), (30, "Ask for fewer folds"), (3, r"well \(1\)")]
)
def test_a_study_that_cannot_run_is_refused_before_any_training(table, tmp_path, folds, message):
    data = loaded(table, tmp_path, False)
    ill = data.class_labels[:, 0] == 1
    with pytest.raises(cx.InputError, match=message):
        cx.compare(data.subset(ill | (np.arange(120) == ill.argmin())), None, tmp_path / "out", folds=folds)
    assert not (tmp_path / "out").exists()


def test_paired_intervals_cover_the_truth_and_are_narrower_than_unpaired_ones(tmp_path):
    """Scores are normal, a class apart by 1.5 or by 1.2, and share most of their noise."""
    from scipy.stats import norm

    rng, data, covered, widths = np.random.default_rng(0), lamps(ontology_of(tmp_path, LAMPS), 200), [], []
    data = data.replaced(copy_group=np.arange(200))
    sides = data.class_labels - 0.5
    truths = {
        "class_accuracy": norm.cdf(1.2 / 2) - norm.cdf(1.5 / 2),
        "auc": norm.cdf(1.2 / 2**0.5) - norm.cdf(1.5 / 2**0.5),
    }
    for _ in range(150):
        shared, pooled = rng.normal(size=(200, 1)), {}
        for name, apart in ((REGRESSION, 1.5), (RULES, 1.2)):
            scores = apart * sides + 0.96 * shared + 0.28 * rng.normal(size=(200, 1))
            pooled[name] = [Pooled(data, [np.arange(200)], [{"classes": scores, "predicted": scores > 0}])]
        (gap,) = gaps(pooled)
        covered.append([gap[key]["low"] <= truth <= gap[key]["high"] for key, truth in truths.items()])
        alone = pooled[RULES][0].classes()["by_class"]["Alarm"]["auc"]
        widths.append((gap["auc"]["high"] - gap["auc"]["low"]) / (alone["high"] - alone["low"]))
    assert np.mean(covered, axis=0).min() >= 0.91 and np.mean(widths) < 0.6
    assert auc_shares(scores[:, 0], data.class_labels[:, 0]).mean() == pytest.approx(roc_auc_score(sides > 0, scores))


@pytest.mark.slow
def test_a_study_runs_from_a_bare_table_and_goes_on_after_it_is_cut_off(table, tmp_path, cli, monkeypatch):
    out, fitted, fit = tmp_path / "out", [], Bench.fit
    command = ["compare", "--data", table, "--class-column", "class", "--group", "patient", "--folds", 2, "-o", out]
    command += ["--backbone", "mlp", "--epochs", 30, "--sensitivity", "ill=80%"]

    def cut_off(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Bench, "run", cut_off)
        code, printed, _ = cli(*command)
    early = json.loads((out / "results.json").read_text())
    assert code == 1 and "Differences on the same images" in printed and "Sensitivity" in printed
    assert all(audit["trust"] != "yes" for (audit,) in early["methods"].values())

    shutil.copy(out / "predictions.csv", tmp_path)
    (out / "runs/seed-0_fold-2_cadnn.run.npz").write_text("cut short")
    monkeypatch.setattr(Bench, "fit", lambda bench, trial, path: (fitted.append(path.name), fit(bench, trial, path))[1])
    results = json.loads(cli(*command, "--json")[1])
    assert [name for name in fitted if "fold" in name] == ["seed-0_fold-2_cadnn.checkpoints"]
    assert (out / "predictions.csv").read_text() == (tmp_path / "predictions.csv").read_text()

    rows = list(csv.DictReader((out / "predictions.csv").open(encoding="utf-8-sig")))
    for method, (audit,) in results["methods"].items():
        own = [row for row in rows if row["method"] == method]
        assert len({row["image"] for row in own}) == len(own) == audit["images"] == 120
        right = np.mean([row["label"] == row["predicted"] for row in own])
        assert 0.85 < audit["class_accuracy"]["value"] == pytest.approx(right, abs=1e-5)
        assert audit["concepts"]["left"]["decodable"]["controls"]["pixels"]["auc"]["value"] > 0.99
        assert any(finding["text"].startswith("First fold") for finding in audit["findings"])
    folds = results["cross_validation"]
    assert folds["controls"][RULES][0]["class_accuracy"]["value"] == 1 and len(folds["differences"]) == 7
    saved = cx.Explainer.load(out / "first-fold/graft")
    assert saved.schema.thresholds["ill"] == folds["folds"][0]["thresholds"]["graft"]["ill"] != 0.5
    assert len(list(out.glob("rules/*.ttl"))) == 2 and "first-fold/report.html" in (out / "report.html").read_text()
    assert "another folds" in cli(*command, "--folds", 3)[2].replace("data set, ", "")
    assert_promised("json.txt", {OF_FOLDS, *keys(folds, OF_FOLDS)}, lambda line: line.startswith(OF_FOLDS))
