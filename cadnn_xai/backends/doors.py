"""The one place that chooses an adapter. Each is imported only when its kind of model turns up."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..fitting.mappings import Mappings
from .classifier import Classifier
from .features import LayerFeatures
from .network import Network, PostHocNetwork
from .opening.unopened import Unopened
from .supplied import Supplied, UnopenedSupplied


def unopened(
    model: Any, preprocessing: str, output: str | None, custom_objects: Mapping[str, Any] | None, safe_mode: bool
) -> Unopened:
    if Classifier in type(model).__mro__:
        return UnopenedSupplied(model)
    if hasattr(model, "finish") and hasattr(model, "run"):
        raise InputError(f"{type(model).__name__} must be a subclass of cadnn_xai.Classifier, which adds the rest.")
    from .keras.unopened import UnopenedKeras

    return UnopenedKeras(model, preprocessing, output, custom_objects, safe_mode)


def post_hoc_network(classifier: Classifier, mappings: Mappings, readings: Sequence[LayerFeatures]) -> Network:
    if isinstance(classifier, Supplied):
        return PostHocNetwork(classifier, mappings, readings)
    from .keras.networks import with_mappings

    return with_mappings(classifier, mappings, readings)


def load_network(
    files: Mapping[str, Path],
    image_shape: Sequence[int],
    arguments: Mapping[str, Any],
    custom_objects: Mapping[str, Any] | None,
    safe_mode: bool,
) -> Network:
    """From the files of a network's `models`, and what it gave as `describe`."""
    from .keras.networks import load_network

    return load_network(files, image_shape, arguments, custom_objects, safe_mode)


def export_graph(graph: Callable[[Any, Any], dict[str, Any]], network: Network, folder: Path) -> None:
    """`graph` takes images and array functions, as `network.traced` does."""
    from .keras.exporting import write_saved_model

    write_saved_model(graph, network.models.values(), network.classifier.image_shape, folder)
