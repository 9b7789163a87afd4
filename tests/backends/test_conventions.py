"""Class order, pixel scale, channel order and size are worked out. Each model's truth is how it was trained."""

import json

import keras
import numpy as np
import pytest
from PIL import ExifTags, Image
from swatches import CLASSES, as_dataset, swatches, trained, write_folders

import cadnn_xai as cx

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
TRAINING, GIVEN = swatches(640), swatches(240, seed=1)
QUICK = {"shapes": [()]}
SCALES = {
    "none": lambda x: x,
    "unit": lambda x: x / 255,
    "symmetric": keras.applications.mobilenet.preprocess_input,
    "imagenet": keras.applications.densenet.preprocess_input,
    "caffe": keras.applications.resnet.preprocess_input,
    "bgr": lambda x: x[..., ::-1],
    "unit-bgr": lambda x: x[..., ::-1] / 255,
}


def scaled(name, images):
    return SCALES[name](images.astype(np.float32))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return as_dataset(tmp_path_factory.mktemp("swatches"), *GIVEN)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return write_folders(tmp_path_factory.mktemp("folders"), *GIVEN)


@pytest.fixture(scope="module")
def unit_model():
    return trained(scaled("unit", TRAINING[0]), TRAINING[1])


def mapped(cli, model, folder, *options, verb="map"):
    """The explainer that the command line saves, and what it printed."""
    model.save(folder / "m.keras")
    code, printed, error = cli(verb, folder / "m.keras", "-o", folder / "e", "--force", *options)
    assert code == 0, error
    return cx.Explainer.load(folder / "e"), printed + error


def assert_gives(explainer, images, expected):
    np.testing.assert_allclose(explainer.predict(images)["classes"], expected, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("normalised", [False, True], ids=["plain", "batch-normalised"])
@pytest.mark.parametrize("scale", SCALES)
def test_the_scale_and_channel_order_are_found(data, scale, normalised):
    model = trained(scaled(scale, TRAINING[0]), TRAINING[1], normalised=normalised)
    unstated = data.subset(slice(None))
    unstated.stated -= {"classes"}  # as if read from a table that lists them
    try:
        explainer = cx.fit_mappings(model, unstated, **QUICK)
    except cx.InputError as question:
        # One of these two is all but a multiple of the other, and only stored statistics are sure to tell them apart.
        assert not normalised and scale in ("symmetric", "imagenet") and "symmetric or imagenet fit" in str(question)
        return
    assert explainer.settings["preprocessing"] == scale
    assert_gives(explainer, GIVEN[0], model(scaled(scale, GIVEN[0])))


@pytest.mark.parametrize("scale", ["unit", "caffe"])
def test_no_flags_give_the_explainer_that_the_right_flags_give(cli, folders, tmp_path, scale):
    model = trained(scaled(scale, TRAINING[0]), TRAINING[1])
    inferred, printed = mapped(cli, model, tmp_path, "--data", folders)
    stated, _ = mapped(
        cli, model, tmp_path, "--data", folders, "--preprocessing", scale, "--classes", ",".join(CLASSES)
    )
    assert f"--preprocessing {scale}" in printed and ", ".join(CLASSES) in printed
    assert (inferred.classes, inferred.settings) == (tuple(CLASSES), stated.settings)
    for key, scores in stated.predict(GIVEN[0]).items():
        np.testing.assert_array_equal(inferred.predict(GIVEN[0])[key], scores)


@pytest.mark.parametrize("named_by", ["classes.txt", "--classes"])
@pytest.mark.slow
def test_numbered_folders_take_the_order_that_keras_trained_in(cli, tmp_path, named_by):
    numbers = list(map(str, range(12)))
    folder, fresh = write_folders(tmp_path / "d", *TRAINING, numbers), write_folders(tmp_path / "t", *GIVEN, numbers)
    loaded = keras.utils.image_dataset_from_directory(folder, image_size=(16, 16), batch_size=640, verbose=False)
    images, targets = next(loaded.as_numpy_iterator())
    model, options = trained(images / 255, targets), ["--classes", ",".join(CLASSES)]
    if named_by == "classes.txt":
        options = []
        for place in (folder, fresh):
            (place / "classes.txt").write_text("\n".join(CLASSES))
    explainer, _ = mapped(cli, model, tmp_path, "--data", folder, *options)
    assert explainer.classes == tuple(CLASSES[int(name)] for name in loaded.class_names) != tuple(CLASSES)
    assert json.loads(cli("evaluate", tmp_path / "e", "--data", fresh, "--json")[1])["class_accuracy"]["value"] > 0.9


@pytest.mark.parametrize("fit", [cx.fit_mappings, cx.fit_graft])
def test_two_swapped_classes_are_refused_with_the_order_that_fits(data, unit_model, fit):
    swapped = [*CLASSES[:2], CLASSES[9], *CLASSES[3:9], CLASSES[2], *CLASSES[10:]]
    with pytest.raises(cx.InputError, match=f"refute this order.* {','.join(CLASSES)}\\."):
        fit(unit_model, data.select(classes=swapped))


def test_red_and_blue_that_trade_places_are_not_put_down_to_bgr_unasked(data, unit_model):
    traded = CLASSES[8:] + CLASSES[4:8] + CLASSES[:4]
    with pytest.raises(cx.InputError, match=f"unless the model takes BGR.*--classes {','.join(CLASSES)}"):
        cx.fit_mappings(unit_model, data.select(classes=traded))


def test_a_stated_scale_that_the_labels_refute_is_refused(data, unit_model):
    with pytest.raises(cx.InputError, match=r"refute --preprocessing unit-bgr.* with --preprocessing unit\."):
        cx.fit_mappings(unit_model, data, preprocessing="unit-bgr")


def test_labels_that_fit_no_scale_or_no_order_lead_to_a_question(unit_model, tmp_path):
    shuffled = np.random.default_rng(0).permutation(GIVEN[1])
    with pytest.raises(cx.InputError, match="cannot tell which pixel scale"):
        cx.fit_mappings(unit_model, as_dataset(tmp_path, GIVEN[0], shuffled))
    folder = write_folders(tmp_path / "d", GIVEN[0], shuffled)
    with pytest.raises(cx.InputError, match="cannot tell which of the model's outputs"):
        cx.fit_mappings(unit_model, cx.load_dataset(folder, ontology=folder / "ontology.owl"), preprocessing="unit")


@pytest.mark.slow
def test_two_classes_that_the_model_never_tells_apart_are_asked_for_unless_its_file_names_them(folders, tmp_path):
    """Its last two outputs never win, so nothing in the labels says which is which."""
    seen = TRAINING[1] < 10
    model = trained(scaled("unit", TRAINING[0][seen]), TRAINING[1][seen])
    model.save(tmp_path / "m.keras")
    data = cx.load_dataset(folders, ontology=folders / "ontology.owl")
    with pytest.raises(cx.InputError, match="which of the model's outputs mean CheckedBlue, StripedBlue"):
        cx.fit_mappings(tmp_path / "m.keras", data, preprocessing="unit")
    (tmp_path / "labels.txt").write_text("".join(f"{number} {name.lower()}\n" for number, name in enumerate(CLASSES)))
    assert cx.fit_mappings(tmp_path / "m.keras", data, **QUICK).classes == tuple(CLASSES)


@pytest.mark.parametrize("high", ["PlainRed", "BarredRed"])
@pytest.mark.slow
def test_a_lone_output_is_given_the_class_that_it_means(cli, tmp_path, high):
    (images, kinds), (low,) = TRAINING, {"PlainRed", "BarredRed"} - {high}
    rows = kinds < 2
    options = {"outputs": 1, "activation": "sigmoid", "loss": "binary_crossentropy"}
    model = trained(
        images[rows], kinds[rows] == CLASSES.index(high), first=[keras.layers.Rescaling(1 / 255)], **options
    )
    given = ("--data", write_folders(tmp_path / "d", images[rows], kinds[rows]))
    assert mapped(cli, model, tmp_path, *given)[0].classes == (high,)
    code, _, error = cli("map", tmp_path / "m.keras", *given, "--classes", low, "-o", tmp_path / "wrong")
    assert code == 2 and f"means the absence of {low}" in error


@pytest.mark.slow
def test_a_model_of_any_size_is_run_at_the_size_that_it_was_trained_on(cli, tmp_path):
    model = trained(scaled("unit", TRAINING[0]), TRAINING[1], shape=(None, None, 3))
    given = ("--data", write_folders(tmp_path / "d", GIVEN[0].repeat(4, 1).repeat(4, 2), GIVEN[1]))
    explainer, printed = mapped(cli, model, tmp_path, *given)
    assert explainer.image_shape == (16, 16, 3) and "--image-size 16x16" in printed
    code, _, error = cli("map", tmp_path / "m.keras", *given, "--image-size", 64, "-o", tmp_path / "wrong")
    assert code == 2 and "refute --image-size 64x64" in error and "--image-size 16x16" in error


@pytest.mark.slow
def test_a_model_that_saw_its_files_unturned_gets_them_so(cli, unit_model, tmp_path):
    """Keras's loaders ignore the tag. Turned upright, bars become stripes."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    folder = write_folders(tmp_path / "d", *GIVEN, save=lambda image, path: image.save(path, exif=exif))
    explainer, printed = mapped(cli, unit_model, tmp_path, "--data", folder, "--classes", ",".join(CLASSES))
    assert "--resize keras" in printed
    assert_gives(explainer, folder / CLASSES[1] / "1.png", unit_model(scaled("unit", GIVEN[0][1:2])))
    audit = cx.evaluate(
        explainer,
        cx.load_dataset(
            write_folders(tmp_path / "t", *swatches(60, seed=2), save=lambda image, path: image.save(path, exif=exif)),
            ontology=folder / "ontology.owl",
        ),
    )
    assert audit["class_accuracy"]["value"] > 0.9


@pytest.mark.parametrize("compiled", [True, False])
def test_a_row_with_no_class_leaves_a_softmax_models_logits_exclusive(data, compiled):
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model = trained(scaled("unit", TRAINING[0]), TRAINING[1], activation=None, loss=loss)
    stray = data.subset(np.arange(len(data)))
    stray.class_labels[5] = 0
    explainer = cx.fit_mappings(
        model if compiled else keras.Sequential([keras.Input((16, 16, 3)), *model.layers]), stray, **QUICK
    )
    assert sum(explainer.explain(GIVEN[0][:1])[0].classes.values()) == pytest.approx(1)


@pytest.mark.slow
def test_logits_that_were_trained_one_by_one_stay_independent(data):
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    model = trained(scaled("unit", TRAINING[0]), np.eye(12)[TRAINING[1]], activation=None, loss=loss)
    assert cx.fit_mappings(model, data, **QUICK).schema.class_scores == "sigmoid-logits"
    with pytest.raises(cx.InputError, match="are sigmoid-logits, not softmax"):
        cx.fit_mappings(model, data, class_scores="softmax")


@pytest.mark.slow
def test_a_frozen_backbone_that_needs_scaled_pixels_is_refused(data):
    model = trained(scaled("unit", TRAINING[0]), TRAINING[1], normalised=True)
    model.trainable = False
    start = keras.Input((16, 16, 3))
    with pytest.raises(cx.InputError, match="trained on scaled pixels"):
        cx.fit_cadnn(data, backbone=keras.Sequential([start, *model.layers[:-1]]))
    mended = keras.Sequential([start, keras.layers.Rescaling(1 / 255), *model.layers[:-1]])
    assert cx.fit_cadnn(data, backbone=mended, epochs=1).classes == data.classes


def test_the_kind_of_score_is_never_guessed_from_one_batch(data):
    justifier = cx.Justifier(data.ontology, classes=CLASSES[:2], concepts=["Red"])
    with pytest.raises(cx.InputError, match="class_scores='softmax-logits'"):
        justifier.explain({"classes": [[3.0, -2.0]], "concepts": [[0.9]]})
    with pytest.raises(cx.InputError, match="class_scores='sigmoid'"):
        justifier.explain({"classes": [[0.9, 0.8]], "concepts": [[0.9]]})


@pytest.mark.parametrize("fit", [cx.fit_cadnn, cx.fit_classifier, cx.fit_mappings, cx.fit_graft])
def test_arrays_that_were_divided_by_255_are_refused(unit_model, tmp_path, fit):
    models = [unit_model] * (fit in (cx.fit_mappings, cx.fit_graft))
    with pytest.raises(cx.InputError, match="divided by 255"):
        fit(*models, as_dataset(tmp_path, GIVEN[0] / 255, GIVEN[1]))
