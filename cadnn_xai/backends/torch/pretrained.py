"""A Hugging Face model, with its class names and its preprocessing. Only code that Transformers ships is run."""

from typing import Any

import torch
import transformers

from ...errors import InputError, listing, said
from ..hub import CONFIG, PREPROCESSOR, WEIGHTS, optional_file, published_file, read_settings
from ..onnx.files import require_room
from .modules import TorchModule, quietly
from .processors import published_by

_OFFLINE = {"local_files_only": True, "trust_remote_code": False}


def _require_classifier(name: str, config: dict[str, Any]) -> None:
    kinds = [str(kind) for kind in config.get("architectures") or ()]
    if "architecture" in config and not kinds:
        raise InputError(f"{name}: is a timm model. Make it with timm.create_model, and give the module from Python.")
    if any("Detection" in kind or "Segmentation" in kind for kind in kinds):
        raise InputError(
            f"{name}: is a detector or a segmenter ({listing(kinds)}), and only classifiers can be explained. Crop "
            "the objects, and give a classifier of those."
        )
    if kinds and not any("ImageClassification" in kind for kind in kinds):
        raise InputError(
            f"{name}: is no image classifier, but a {listing(kinds)}. If it reads images, train a classifier on it "
            f"with `cadnn-xai train --backbone {name}`."
        )


def _loaded(name: str, with_head: bool) -> tuple[Any, Any]:
    config = published_file(name, CONFIG)
    if with_head:
        _require_classifier(name, read_settings(config))
    if optional_file(name, PREPROCESSOR) is None:
        raise InputError(f"{name}: has no {PREPROCESSOR}. Save its image processor there too, with save_pretrained.")
    require_room(name, published_file(name, WEIGHTS).stat().st_size)
    kind = transformers.AutoModelForImageClassification if with_head else transformers.AutoModel
    options = {"dtype": torch.float32, "attn_implementation": "eager", "use_safetensors": True, **_OFFLINE}
    transformers.utils.logging.disable_progress_bar()
    try:
        with quietly("transformers"):
            processor = transformers.AutoImageProcessor.from_pretrained(config.parent, **_OFFLINE)
            model, loading = kind.from_pretrained(config.parent, output_loading_info=True, **options)
    except Exception as error:  # it raises many types
        raise InputError(
            f"{name}: Transformers {transformers.__version__} cannot load it. Check that it is whole, and that it "
            f"needs no code of its own. (Transformers said: {said(error)})"
        ) from error
    # Transformers fills what is missing with random numbers. A backbone's pooler is never read.
    if missing := sorted(key for key in loading["missing_keys"] if with_head or "pooler" not in key):
        raise InputError(f"{name}: its {WEIGHTS} lacks {listing(missing)}. Save the whole trained model again.")
    return model, processor


class TransformersModule(TorchModule):
    """A model that was loaded in Python, which names its classes but not its preprocessing."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        config = model.config
        self.class_names = [str(name) for _, name in sorted((config.id2label or {}).items())]
        self.is_exclusive = getattr(config, "problem_type", None) != "multi_label_classification"


class PublishedModel(TransformersModule):
    """Without its head, it gives the features that a classifier could be trained on."""

    def __init__(self, name: str, with_head: bool = True) -> None:
        model, processor = _loaded(name, with_head)
        super().__init__(getattr(model, "vision_model", model) if not with_head else model)
        self.name, self.published = name, published_by(name, processor)
        self.image_shape = (*self.published.size, 3)
