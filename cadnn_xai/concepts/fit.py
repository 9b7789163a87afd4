"""The post-hoc method: fit mapping networks to a frozen classifier's activations."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..backends.classifier import Classifier
from ..backends.opening.settling import open_classifier
from ..causes.on_fitting import tested_explainer
from ..causes.reserve import RISK, hold_back
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..explainer.explainer import Explainer
from ..explainer.familiarity import Familiarity
from ..explainer.thresholds import Sensitivities, require_fresh_images, wanted_sensitivities, with_thresholds
from ..io.files import PathLike
from .mapped import MappingOptions, map_concepts, mappable
from .mapping import PAPER_SHAPES

if TYPE_CHECKING:
    import keras


def fit_mappings(
    model: "keras.Model | Classifier | PathLike",
    data: ConceptDataset,
    *,
    validation: ConceptDataset | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
    layers: Sequence[str] | None = None,
    pooling: str = "auto",
    shapes: Sequence[Sequence[int]] = PAPER_SHAPES,
    procedure: str = "fast",
    reduce: bool = False,
    max_features: int | None = None,
    located: bool | None = None,
    sensitivity: Sensitivities = None,
    risk: float | None = RISK,
    preprocessing: str | None = None,
    class_scores: str | None = None,
    model_output: str | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
    ray: str | None = None,
    seed: int = 0,
) -> Explainer:
    """Explain a trained classifier by mapping its activations to concepts (de Sousa Ribeiro and Leite, 2021).

    The order of the model's outputs, its pixel scale, and the size and the way in which files are read are worked out
    from the model and the class labels, unless they were stated. What the labels refute is refused.

    Args:
        model: a Keras model or its file, which is copied and never modified. Or any `Classifier`.
        validation: images for early stopping, choices and calibration. By default a fifth of the labelled ones.
            Up to 100 labelled images among many others are all learnt from, and cross-validated.
        edit, pairs: as in `evaluate`. The edited copies are learnt from, and a concept that still does not respond
            to them is refuted.
        layers: the paths of the layers to read. By default the last few feature maps and dense layers.
        pooling: `global` reduces a feature map to each channel's maximum and mean; `auto` does so above 4,096 values;
            `none` flattens it.
        shapes: the hidden layer sizes to try.
        procedure: `fast` fits single neurons all at once, with a softmax for each exclusive group, and tries the other
            shapes only where those read poorly. `paper` trains every shape for every concept apart, by Adam.
        reduce: run the paper's procedure with Input Reduce, so that each concept reads only a few neurons, and at most
            `max_features`.
        located: whether each concept is read at its place. By default it is, if the data has parts, masks or boxes of
            your own. See `docs/places.md`.
        sensitivity: a class and the share of its images to find, such as `{"malignant": 0.9}`. The class gets a
            threshold, chosen on `validation`, which it needs, and is predicted whenever its score reaches that.
        risk: the share of bad answers to promise, among those that need no review. Images are held back to prove it:
            half of `validation`, or some of `data`. With None, or with too few labels, none are.
        preprocessing: what the model needs done to 0..255 pixels: `none`, `unit` (0..1), `symmetric` (-1..1),
            `imagenet` (PyTorch's mean and deviation) or `caffe` (BGR, mean removed). For a model that was trained on
            OpenCV's pixels, they are `bgr`, `unit-bgr`, `symmetric-bgr`, `imagenet-bgr` and `caffe-rgb`.
        class_scores: as in `Justifier`. By default it is told from the model and the labels.
        model_output: for a model with several outputs, the key, layer name or position of the one with the classes.
        custom_objects, safe_mode: as in `keras.saving.load_model`.
        ray: `local` or a cluster's address, to read the activations on Ray.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> model = cx.fit_classifier(train, backbone="mlp", epochs=1)
    >>> cx.fit_mappings(model, train.with_label_budget(200), shapes=[()])
    <Explainer (post-hoc): Top, Bottom, Shoe, Bag; 10 concepts>
    """
    options = MappingOptions(edit, pairs, layers, pooling, shapes, procedure, reduce, max_features, ray, seed, located)
    data = mappable(data, validation, seed)
    wanted = wanted_sensitivities(sensitivity, data)
    require_fresh_images(wanted, validation)
    data, validation, reserve = hold_back(data, validation, risk, seed, is_trained=True)
    opened, data, validation = open_classifier(
        model, data, validation, preprocessing=preprocessing, class_scores=class_scores, model_output=model_output,
        custom_objects=custom_objects, safe_mode=safe_mode, layers=layers,
    )  # fmt: skip
    mapped = map_concepts(opened, data, validation, options)
    _, _, schema, settings, provenance, train, held, edit_tests, features, _ = mapped
    network = mapped.network(opened.classifier)
    if wanted:  # the user's validation images serve even without concept labels
        schema, settings["sensitivity"] = with_thresholds(schema, network, validation or held, wanted), wanted
        provenance = provenance.including(validation or held)
    # With validation images of the user's own, all the others show what is familiar, labelled or not.
    familiar, known = (data, []) if validation is not None and len(data) > len(train) else (train, features)
    familiarity = Familiarity.of(network, familiar, held, seed, known)
    return tested_explainer(network, schema, settings, provenance, familiarity, train, held, edit_tests, reserve)
