"""The one place that chooses an adapter. Each is imported only when its kind of model turns up."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from ..errors import InputError, require_extra
from ..fitting.mappings import Mappings
from ..io.embedded import ONNX_SUFFIX
from .classifier import Classifier
from .features import LayerFeatures
from .hub import CONFIG, HUB, is_published
from .network import Network, PostHocNetwork, TappedNetwork
from .opening.unopened import Unopened
from .original import Original
from .supplied import Supplied, UnopenedSupplied

if TYPE_CHECKING:
    from .keras.classifier import KerasClassifier

_ONNX, _TORCH = ("onnx", "onnxruntime"), ("onnx", "onnxruntime", "torch", "onnxscript")
_PICKLED = (".pt", ".pth", ".ckpt", ".bin")


def _is_from(model: Any, library: str, kind: str) -> bool:
    """Nothing can be of a library that has not been imported."""
    module = sys.modules.get(library)
    return module is not None and isinstance(model, getattr(module, kind))


def is_keras(classifier: Classifier) -> "TypeGuard[KerasClassifier]":
    return getattr(classifier, "adapter", None) == "keras"


def _is_onnx(classifier: Classifier) -> bool:
    return getattr(classifier, "adapter", None) == "onnx"


def published_model(name: str, with_head: bool = True) -> Original:
    require_extra(name, "torch", *_TORCH, "transformers")
    from .torch.pretrained import PublishedModel

    return PublishedModel(name, with_head)


def _original_in(name: str) -> Original | None:
    path = Path(name)
    if name.startswith(HUB) or (is_published(name) and not (path / "model.weights.h5").is_file()):
        return published_model(name)
    suffix = path.suffix.lower()
    if suffix in (ONNX_SUFFIX, ".pt2", *_PICKLED) and not path.is_file():
        raise InputError(f"{name}: is not a file. Check the path.")
    if suffix in _PICKLED:
        raise InputError(
            f"{name}: is a pickled PyTorch file, which can run code when it is opened. Load it yourself, and export "
            "the model with an image of its own size:\n"
            "    program = torch.export.export(model.eval(), (torch.zeros(1, 3, 224, 224),))\n"
            "    torch.export.save(program, 'model.pt2')"
        )
    if suffix == ".safetensors":
        raise InputError(f"{name}: is a safetensors file, of weights only. Give the folder that has its {CONFIG}.")
    if suffix == ONNX_SUFFIX:
        require_extra(name, "onnx", *_ONNX)
        from .onnx.original_file import OnnxFile

        return OnnxFile(path)
    if suffix == ".pt2":
        require_extra(name, "torch", *_TORCH)
        from .torch.modules import ExportedFile

        return ExportedFile(path)
    return None


def original_of(model: Any) -> Original | None:
    """For a model that runs on ONNX Runtime. None for any other."""
    if isinstance(model, str | os.PathLike):
        return _original_in(os.fspath(model))
    if isinstance(model, Original):
        return model
    if not _is_from(model, "torch.nn", "Module"):
        return None
    require_extra(type(model).__name__, "torch", *_TORCH)
    if _is_from(model, "transformers.modeling_utils", "PreTrainedModel"):
        from .torch.pretrained import TransformersModule

        return TransformersModule(model)
    from .torch.modules import TorchModule

    return TorchModule(model)


def unopened(
    model: Any, preprocessing: str, output: str | None, custom_objects: Mapping[str, Any] | None, safe_mode: bool
) -> Unopened:
    if Classifier in type(model).__mro__:
        return UnopenedSupplied(model)
    if hasattr(model, "finish") and hasattr(model, "run"):
        raise InputError(f"{type(model).__name__} must be a subclass of cadnn_xai.Classifier, which adds the rest.")
    if original := original_of(model):
        from .onnx.unopened import UnopenedOnnx

        return UnopenedOnnx(original, preprocessing, output)
    from .keras.unopened import UnopenedKeras

    return UnopenedKeras(model, preprocessing, output, custom_objects, safe_mode)


def post_hoc_network(classifier: Classifier, mappings: Mappings, readings: Sequence[LayerFeatures]) -> Network:
    if isinstance(classifier, Supplied):
        return PostHocNetwork(classifier, mappings, readings)
    if _is_onnx(classifier):
        from .onnx import building

        return building.with_mappings(classifier, mappings, readings)
    from .keras.networks import with_mappings

    return with_mappings(classifier, mappings, readings)


def tapped_network(classifier: Classifier, layers: Sequence[str]) -> Network:
    if is_keras(classifier):
        from .keras.networks import KerasTappedNetwork

        return KerasTappedNetwork(classifier, layers)
    if _is_onnx(classifier):
        from .onnx.networks import OnnxTappedNetwork

        return OnnxTappedNetwork(classifier, layers)
    return TappedNetwork(classifier, layers)


def write_with_head(classifier: Classifier, layers: Sequence[str], head: Callable[..., Any], file: Path) -> None:
    """`head` gives new scores, from these layers' activations and a module of array functions."""
    if not _is_onnx(classifier):
        raise InputError("A Classifier of your own cannot be written to a file. Keep the new `kernel` and `bias`.")
    from .onnx import building

    building.write_with_head(classifier, layers, head, file)


def load_network(
    files: Mapping[str, Path],
    image_shape: Sequence[int],
    arguments: Mapping[str, Any],
    custom_objects: Mapping[str, Any] | None,
    safe_mode: bool,
) -> Network:
    """From the files that a network wrote, by their stems, and what it gave as `describe`."""
    if (first := min(files.values())).suffix == ONNX_SUFFIX:
        require_extra(first, "onnx", *_ONNX)
        from .onnx import networks as on_onnx

        return on_onnx.load_network(files, arguments)
    from .keras.networks import load_network

    return load_network(files, image_shape, arguments, custom_objects, safe_mode)
