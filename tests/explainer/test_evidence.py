"""What an explainer knows of itself: its follow rate, its audit, and the images that it was fitted on."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from helpers import LAMPS, ROOT, lamps, ontology_of
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.audit.evaluate import subject_of
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.logic.justify.evidence import caveat

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    return ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS)


@pytest.fixture(scope="module")
def lamp(ontology):
    return cx.fit_cadnn(lamps(ontology, 200), backbone="mlp", epochs=10)


def test_every_fit_measures_its_follow_rate_and_says_it(cadnn, faithful, fashion):
    for explainer, follows in ((cadnn, False), (faithful, True)):
        audited = cx.evaluate(explainer, fashion[1])["follow_rate"]["value"]
        for explanation in explainer.explain(fashion[1].images[:20]):
            assert explanation.evidence["follow_rate"] == pytest.approx(audited, abs=0.1)
            assert ("does not follow its concepts" in str(explanation)) != follows
            assert "No test has shown" not in str(explanation)


@pytest.mark.parametrize(("fit", "method"), [(cx.fit_mappings, "edited"), (cx.fit_graft, "set")])
def test_so_do_those_that_start_from_a_classifier(ontology, fit, method):
    data = lamps(ontology, 600)
    (explanation,) = fit(cx.fit_classifier(data, backbone="mlp", epochs=10), data).explain(data.images[:1])
    assert explanation.follow_test["method"] == method and explanation.evidence["follow_rate"] > 0.8


@pytest.mark.parametrize(
    ("rate", "low", "high", "ending"),
    [
        (1.0, 0.62, 1.0, "(62% to 100%), so it may have other causes too."),
        (1.0, 0.95, 1.0, "100% of the time (95% to 100%)."),
        (0.4, 0.2, 0.6, "so these reasons may not be its cause."),
        (0.0, 0.0, 0.1, "so these reasons are not its cause."),
    ],
)
def test_an_explanation_claims_only_what_holds_of_the_whole_interval(rate, low, high, ending):
    assert caveat(rate, {"method": "set", "low": low, "high": high}).endswith(ending)


@pytest.mark.slow
def test_compare_saves_each_explainer_with_its_audit_and_prints_no_training_figure(cli, ontology, tmp_path):
    write_dataset(lamps(ontology, 300), tmp_path)
    code, printed, error = cli("compare", "--data", tmp_path, "--backbone", "mlp", "-o", tmp_path / "out", "--json")
    assert code == 0 and "balanced accuracy on" not in error
    for method, (audit,) in json.loads(printed)["methods"].items():
        rate = audit["follow_rate"] or audit["edited_follow_rate"]
        for folder in (tmp_path / "out" / method, tmp_path / "out" / method / "saved_model"):
            evidence = cx.Justifier.load(folder).evidence
            assert (evidence["follow_rate"], evidence["trust"]) == (rate["value"], audit["trust"])


def test_another_explainers_audit_is_refused(lamp, ontology, tmp_path):
    audit = json.loads(json.dumps(cx.evaluate(lamp, lamps(ontology, 60, seed=1))))
    with pytest.raises(cx.InputError, match="no audit of this explainer"):
        cx.fit_cadnn(lamps(ontology, 200), backbone="mlp", epochs=1, seed=1).with_evidence(audit)
    lamp.save(tmp_path / "e")
    informed = cx.Explainer.load(tmp_path / "e").with_evidence(audit).with_evidence(audit)
    assert informed.justifier.evidence["follow_rate"] == audit["follow_rate"]["value"]


def test_kept_findings_are_told_by_inspect_as_evaluate_told_them(cli, lamp, ontology, tmp_path):
    write_dataset(lamps(ontology, 100, seed=1), tmp_path)
    lamp.save(tmp_path / "e")
    printed = cli("evaluate", tmp_path / "e", "--data", tmp_path, "--keep-evidence", tmp_path / "kept")[1]
    told = cli("inspect", tmp_path / "kept")[1].split("\n\n")[-1]
    kept = cx.Explainer.load(tmp_path / "kept")
    evidence = kept.justifier.evidence
    assert told in printed and evidence["findings"][0]["text"] in told
    assert any(finding["kind"] == "patch" for finding in evidence["findings"]) and ".png" not in json.dumps(evidence)
    carried = kept.explain(lamps(ontology, 1).images)[0].evidence
    assert carried == {key: evidence[key] for key in ("follow_rate", "refuted", "trust")}


@pytest.mark.parametrize("saved", ["format-1/cadnn", "format-2/graft"])
def test_an_older_explainer_has_no_findings_until_it_is_audited(cli, saved):
    folder = ROOT / "tests/promises" / saved
    assert "keeps no audit's findings" in cli("inspect", folder)[1]
    explainer = cx.Explainer.load(folder)
    audit = cx.evaluate(explainer, lamps(explainer.ontology, 60, seed=1))
    assert "no record" in [finding["kind"] for finding in audit["findings"]] and audit["trust"] != "yes"
    assert explainer.with_evidence(audit).justifier.evidence["trust"] == audit["trust"]


def test_fitted_images_are_known_by_their_content_left_out_and_counted(cli, lamp, ontology, tmp_path):
    fitted, mixed = lamps(ontology, 200), lamps(ontology, 100, seed=1)
    mixed.images[:40], mixed.concept_labels[:40] = fitted.images[:40], fitted.concept_labels[:40]
    mixed.class_labels[:40] = fitted.class_labels[:40]
    write_dataset(mixed, tmp_path)
    lamp.save(tmp_path / "e")
    audit = json.loads(cli("evaluate", tmp_path / "e", "--data", tmp_path, "--json")[1])
    assert (audit["left_out"], audit["images"]) == (40, 30)
    mixed.images = mixed.images.astype(np.float32)
    assert [cx.evaluate(lamp, mixed, train=fitted)[key] for key in ("left_out", "images")] == [40, 60]
    with pytest.raises(cx.InputError, match="200 of the 200 images to score are also used in fitting"):
        cx.evaluate(lamp, fitted)


@pytest.mark.slow
def test_training_images_can_be_shown_without_being_scored(cli, lamp, ontology, tmp_path):
    for name, data in (("train", lamps(ontology, 200)), ("new", lamps(ontology, 40, seed=1))):
        (tmp_path / name).mkdir()
        write_dataset(data, tmp_path / name)
    lamp.save(tmp_path / "e")
    options = ("--data", tmp_path / "new", "--show", tmp_path / "train", "-o", tmp_path / "out", "--json")
    code, printed, error = cli("evaluate", tmp_path / "e", *options)
    assert code == 0, error
    assert json.loads(printed)["images"] == 20 and "200" in (tmp_path / "out/report.html").read_text()


@pytest.mark.slow
def test_the_report_draws_the_images_that_the_audit_scored(cli, lamp, ontology, tmp_path, monkeypatch):
    """The audit drops labels that only follow from the class, which can change the half that it scores."""
    write_dataset(lamps(ontology, 120, seed=1), tmp_path)
    lines, drawn = (table := tmp_path / "labels.csv").read_text().splitlines(), []
    lines[6] = lines[6].replace(",1,1,1,", ",1,0,1,")  # a drafted rule has such exceptions
    table.write_text("\n".join([*lines[:21], *(",".join(line.split(",")[:2]) + ",,," for line in lines[21:])]))
    lamp.save(tmp_path / "e")
    monkeypatch.setattr("cadnn_xai.report.page.write_report", lambda *given: drawn.append(given[2].scored_images))
    code, _, error = cli("evaluate", tmp_path / "e", "--data", table, "-o", tmp_path / "out")
    assert code == 0, error
    given = cx.load_dataset(table, ontology=ontology, classes=lamp.classes)
    assert np.array_equal(drawn[0], subject_of(lamp, given, None).scored.data.images)


def test_pairs_that_were_learnt_from_do_not_test_a_concept(ontology, tmp_path):
    data, rows = lamps(ontology, 200), ["before,after,change"]
    for number in np.flatnonzero(data.concept_labels[:, 2])[:40]:
        Image.fromarray(image := data.images[number].copy()).save(tmp_path / f"{number}.png")
        image[:1] -= 180
        Image.fromarray(image).save(tmp_path / f"{number}-dark.png")
        rows.append(f"{number}.png,{number}-dark.png,Spare=false")
    (table := tmp_path / "pairs.csv").write_text("\n".join(rows))
    for given, tested in ((None, True), (table, False)):
        explainer = cx.fit_cadnn(data, pairs=given, backbone="mlp", epochs=5)
        audit = cx.evaluate(explainer, lamps(ontology, 40, seed=1), pairs=table)
        assert bool(audit["concepts"]["Spare"]["aligned"]["shift"]) == tested


KILLED_BEFORE_THE_REPORT_IS_IN_PLACE = """
import os, pathlib
from cadnn_xai.cli import main
rename = pathlib.Path.rename
pathlib.Path.rename = lambda draft, folder: os._exit(9) if folder.name == "out" else rename(draft, folder)
main()
"""


@pytest.mark.slow
def test_a_killed_evaluate_is_finished_by_the_same_command(cli, ontology, tmp_path):
    write_dataset(lamps(ontology, 40, seed=1), tmp_path)
    (work := tmp_path / "work").mkdir()
    saved = ROOT / "tests/promises/format-2/cadnn"
    command = ["evaluate", saved, "--data", tmp_path, "--keep-evidence", work / "kept", "-o", work / "out"]
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_REPORT_IS_IN_PLACE, *command]).returncode == 9
    assert list(work.glob(".*.draft"))
    code, _, error = cli(*command)
    assert code == 0, error
    assert sorted(os.listdir(work)) == ["kept", "out"] and (work / "out/report.html").is_file()
    assert "already holds" in cli(*command)[2]


def test_every_independent_class_that_holds_is_explained(ontology):
    justifier = cx.Justifier(
        ontology, classes=["Alarm", "Spare", "Left or Right"], concepts=["Left", "Right"], class_scores="sigmoid"
    )
    both, one = justifier.explain({"classes": [[0.8, 0.1, 0.9], [0.1, 0.1, 0.9]], "concepts": [[1, 1], [1, 0]]})
    assert [(answer.target, answer.status) for answer in (both, *both.also)] == [
        ("Left or Right", "justified"),
        ("Alarm", "justified"),
    ]
    assert "Alarm (80%): justified" in str(both) and not one.also and one.observations == {"Left": True, "Right": False}
