"""Networks built by hand that see colour, or only seem to, because each colour goes with one shape."""

import json

import keras
import numpy as np
import pytest
from helpers import ontology_of
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.data.edits.edit import as_edits
from cadnn_xai.data.edits.pairs import Editing

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")

FLAGS = """DisjointClasses(:Red :Blue) DisjointClasses(:High :Low) DisjointClasses(:Stop :Go) SubClassOf(:Red :Warm)
SubClassOf(:Red :Stop) SubClassOf(:High :Stop) SubClassOf(:Blue :Go) SubClassOf(:Low :Go)"""
GREY = "grey: Red=false, Blue=false"
LUMA = np.array([0.299, 0.587, 0.114])


def flags(ontology, count, seed, mislabelled=0.0):
    """Stop is a red bar at the top, and Go a blue one at the bottom."""
    rng = np.random.default_rng(seed)
    stop = rng.random(count) < 0.5
    images = rng.integers(0, 40, (count, 8, 8, 3))
    images[stop, :3] += (200, 20, 20)
    images[~stop, 5:] += (20, 70, 200)
    red = stop ^ (rng.random(count) < mislabelled)
    names = {"classes": ["Stop", "Go"], "concepts": ["Red", "Blue", "High", "Low"], "ontology": ontology}
    labels = {"class_labels": np.c_[stop, ~stop], "concept_labels": np.c_[red, ~red, stop, ~stop]}
    return cx.ConceptDataset(images.astype(np.uint8), **names, **labels)


def network(sees_colour, uses_colour=False):
    """Hidden units for the brightness of the top and of the bottom, and for redness and blueness."""
    kernel = np.zeros((8, 8, 3, 4))
    kernel[:3, :, :, 0] = kernel[5:, :, :, 1] = LUMA / (24 * 90)
    kernel[..., 2] = sees_colour * np.array([1, 0, -1]) / (24 * 180)
    kernel[..., 3] = -kernel[..., 2]
    last = np.zeros((4, 2))
    last[slice(2, 4) if uses_colour else slice(2)] = 10 * np.eye(2)
    layers = [keras.layers.Flatten(), keras.layers.Dense(4, "relu"), keras.layers.Dense(2, "softmax")]
    model = keras.Sequential([keras.Input((8, 8, 3)), *layers])
    model.set_weights([kernel.reshape(-1, 4), np.zeros(4), last, np.zeros(2)])
    return model


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    return ontology_of(tmp_path_factory.mktemp("flags"), FLAGS)


@pytest.fixture(scope="module")
def sets(ontology):
    return flags(ontology, 1_000, 0), flags(ontology, 400, 1)


@pytest.fixture(scope="module")
def blind(sets):
    return cx.fit_mappings(network(False), sets[0], shapes=[()])


def verdicts(audit, concept):
    return [audit["concepts"][concept][test]["verdict"] for test in ("aligned", "used")]


def test_a_concept_that_the_class_fixes_is_never_called_used(blind, sets):
    audit = cx.evaluate(blind, sets[1], train=sets[0])
    assert audit["concept_balanced_accuracy"]["value"] == 1
    assert verdicts(audit, "Red") == verdicts(audit, "High") == ["cannot tell", "cannot tell"]
    assert "--edit" in audit["concepts"]["Red"]["used"]["advice"]
    assert audit["edited_follow_rate"] is None and "fixes every concept" in audit["activation_edits"]["advice"]
    edits = {name: sensitivity["verdict"] for name, sensitivity in audit["edits"].items()}
    assert [edits[name] for name in ("grey", "hue", "flip", "flip-vertical")] == [*["ignores"] * 3, "breaks"]


def test_stray_labels_do_not_pass_for_variation_within_a_class(blind, ontology):
    audit = cx.evaluate(blind, flags(ontology, 400, 1, 0.1), train=flags(ontology, 600, 2, 0.1))
    assert audit["concepts"]["Red"]["used"]["tcav"]["p_value"] < 0.05
    assert verdicts(audit, "Red")[1] == "cannot tell"


@pytest.mark.parametrize(
    ("sees", "uses", "expected"),
    [(False, False, ["no", "no"]), (True, False, ["yes", "no"]), (True, True, ["yes", "yes"])],
)
def test_an_edit_tells_seen_from_unseen_and_used_from_unused(sets, sees, uses, expected):
    explainer = cx.fit_mappings(network(sees, uses), sets[0], shapes=[()], edit=GREY)
    audit = cx.evaluate(explainer, sets[1], train=sets[0], edit=GREY)
    assert verdicts(audit, "Red") == verdicts(audit, "Blue") == expected
    assert verdicts(audit, "High") == ["cannot tell", "cannot tell"]
    fitted, audited = (
        version.explain(sets[1].images[:1])[0].evidence for version in (explainer, explainer.with_evidence(audit))
    )
    assert fitted["refuted"] == ({} if sees else {"Red": "aligned", "Blue": "aligned"})
    assert audited["refuted"] == ({} if uses else dict.fromkeys(["Red", "Blue"], "used" if sees else "aligned"))


@pytest.mark.parametrize("fit", [cx.fit_mappings, cx.fit_graft])
@pytest.mark.parametrize("sees", [False, True])
def test_training_pairs_refute_what_too_few_validation_groups_cannot(sets, fit, sees):
    held = sets[1].subset(slice(None))
    held.group = np.arange(len(held)) % 2
    explainer = fit(network(sees), sets[0], validation=held, shapes=[()], edit=GREY)
    assert set(explainer.justifier.evidence["refuted"]) == (set() if sees else {"Red", "Blue"})


def test_a_concept_that_all_the_pairs_leave_in_doubt_is_named(sets):
    few = sets[0].subset(slice(None))
    few.group = np.arange(len(few)) % 10
    with pytest.warns(cx.InputWarning, match="cannot tell whether the network sees these.*Red, Blue"):
        explainer = cx.fit_mappings(network(False), few, shapes=[()], edit=GREY)
    assert not explainer.justifier.evidence["refuted"]


def test_a_refuted_concept_is_cited_last_and_marked_also_once_saved(blind, sets, tmp_path):
    image = sets[1].images[sets[1].class_labels[:, 0] == 1][:1]
    (before,) = blind.explain(image, reasons="all")
    assert "refuted" not in str(before) and "No test has shown that they caused it" in str(before)
    audited = blind.with_evidence(cx.evaluate(blind, sets[1], edit=GREY))
    audited.with_evidence(cx.evaluate(blind, sets[1])).save(tmp_path / "kept")  # which could not test them again
    audited.export(tmp_path / "served")
    for (explanation,) in (
        cx.Explainer.load(tmp_path / "kept").explain(image, reasons="all"),
        cx.Justifier.load(tmp_path / "served").explain(blind.predict(image), reasons=20),
    ):
        colours = [
            bool({"Red", "Blue"} & set(argument.justification.observations)) for argument in explanation.arguments
        ]
        assert colours == sorted(colours) and any(colours) and not all(colours)
        assert colours == [
            "refuted: the network does not see it" in argument.text for argument in explanation.arguments
        ]
    assert [reason.observations for reason in audited.explain(image, reasons=2)[0].justifications] == [
        ("High",),
        ("Red",),
    ]
    assert blind.explain(image, reasons="all") == [before]


@pytest.mark.slow
def test_a_cadnn_learns_from_edited_copies(sets):
    explainer = cx.fit_cadnn(sets[0], backbone="mlp", faithful=True, edit=GREY, epochs=10)
    assert verdicts(cx.evaluate(explainer, sets[1], edit=GREY), "Red")[0] == "yes"
    assert explainer.predict(sets[1].images.mean(axis=3, keepdims=True).repeat(3, 3))["concepts"][:, :2].mean() < 0.1


def labels_after(data, edit):
    (pairs,) = Editing(data, edit, None).to_test(data, 0)
    stop = pairs.before.class_labels[:, 0] == 1
    return [np.nan_to_num(pairs.after.concept_labels[side][0], nan=-1).tolist() for side in (stop, ~stop)], pairs


def test_labels_follow_inclusions_and_groups_and_are_never_guessed(sets):
    data = sets[1].select(concepts=["Red", "Blue", "High", "Low", "Warm"])
    data.concept_labels[:, 4] = data.concept_labels[:, 0]
    assert labels_after(data, "grey: Red=false")[0] == [[0, 0, 1, 0, -1], [0, -1, 0, 1, 0]]
    assert labels_after(data, "Gray: Warm = No")[0] == [[0, 0, 1, 0, 0], [0, 1, 0, 1, 0]]
    assert labels_after(data, cx.Edit(np.sqrt, {"Red": True}))[0] == [[1, 0, 1, 0, 1], [1, 0, 0, 1, 1]]
    kept, changed = (labels_after(data, edit)[1] for edit in ("flip", GREY))
    assert (kept.after.class_labels == data.class_labels).all() and np.isnan(changed.after.class_labels).all()
    assert (kept.after.images == data.images[:, :, ::-1]).all()
    expected = np.asarray(Image.fromarray(data.images[0]).convert("L"))
    assert np.abs(changed.after.images[0].astype(int) - expected[..., None]).max() <= 1


def test_hiding_covers_the_labelled_boxes_alone():
    data = cx.make_trains(12, seed=3)
    (pairs,) = Editing(data, "hide: has some PassengerCar=false", None).to_test(data, 0)
    assert len(pairs.before) == data.labels(["has some PassengerCar"]).sum() > 0
    inside = np.zeros(data.images.shape[1:3], bool)
    for left, top, right, bottom in np.array(pairs.before.boxes(0, "has some PassengerCar")):
        inside[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = True
    differs = (pairs.before.images[0] != pairs.after.images[0]).any(axis=2)
    assert differs[inside].mean() > 0.5 and not differs[~inside].any()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ("grye: Red=false", "grey"),
        ("grey: Red", "NAME=true"),
        ("grey: Red=0.5", "NAME=true"),
        ("grey: Red=false Blue=false", "NAME=true"),
        ("grey: Red=false, Red=true", "twice"),
        ("grey: Rde=false", "Rde"),
        ("hide: Red=false", "no image has such a box"),
        ("nowhere.py:fade: Red=false", "does not exist"),
        (cx.Edit(lambda images: images[:, :4]), "same shape"),
        (3, "a list of those"),
    ],
)
def test_a_wrong_edit_is_refused_with_its_cause(sets, edit, cause):
    with pytest.raises(cx.InputError, match=cause):
        Editing(sets[1], edit, None)


def test_the_value_of_a_categorical_column_can_be_named():
    assert as_edits("grey: skin: green=false; stem: dark red=?")[0].effects == {
        "skin: green": False,
        "stem: dark red": None,
    }


@pytest.mark.slow
def test_functions_and_tables_of_pairs_work_from_the_command_line(cli, sets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(sets[1], tmp_path)
    network(True).save("sees.keras")
    rows = ["Pairs that we made", "Before;After;Change"]
    for index, (image, labels) in enumerate(zip(sets[0].images[:600], sets[0].concept_labels, strict=False)):
        Image.fromarray(image).save(f"{index}.png")
        Image.fromarray(image).convert("L").save(f"{index}-grey.png")
        rows.append(f"{index}.png;{index}-grey.png;{'Red' if labels[0] else 'Blue'}=false")
    (tmp_path / "pairs.csv").write_text("\n".join(rows[:302]))
    (tmp_path / "edits.py").write_text("def fade(images):\n    return images.mean(axis=3, keepdims=True).repeat(3, 3)")
    (tmp_path / "fitted").mkdir()
    write_dataset(flags(sets[0].ontology, 400, 2), tmp_path / "fitted")
    (tmp_path / "learnt.csv").write_text("\n".join([*rows[:2], *rows[302:]]))
    assert (
        cli("map", "sees.keras", "--data", "fitted", "--classes", "Stop,Go", "--pairs", "learnt.csv", "-o", "e")[0] == 0
    )
    for given in (("--pairs", "pairs.csv"), ("--edit", "edits.py:fade: Red=false, Blue=false")):
        code, printed, _ = cli(
            "evaluate", "e", "--data", "labels.csv", *given, "--json", "--keep-evidence", "k", "--force"
        )
        assert code == 0 and verdicts(json.loads(printed), "Red") == ["yes", "no"]
    assert "refuted: the class does not depend on it" in cli("explain", "k", "0.png", "--reasons", "all")[1]
    (tmp_path / "pairs.csv").write_text("\n".join([*rows[:4], "0.png;gone.png;Red=false", "1.png;1-grey.png;Red"]))
    code, _, error = cli("evaluate", "e", "--data", "labels.csv", "--pairs", "pairs.csv")
    assert code == 2 and "line 5: 'gone.png' is no file" in error and "line 6: cannot read 'Red'" in error


def test_pairs_that_change_nothing_are_refused(sets, tmp_path):
    Image.fromarray(sets[1].images[0]).save(tmp_path / "a.png")
    (tmp_path / "pairs.csv").write_text("before,after,change\na.png,a.png,\n")
    with pytest.raises(cx.InputError, match="'change' is empty"):
        Editing(sets[1], None, tmp_path / "pairs.csv")
