"""A Keras 3 layer for each of Keras 2's. Nothing that a file names is imported, and its code runs only if allowed."""

import base64
import marshal
import pkgutil
import re
from collections.abc import Callable, Mapping
from typing import Any

import keras

# Those that compute what they did in Keras 2, and open no file.
_UNCHANGED = re.compile(
    r"(Depthwise|Separable)?Conv\dD(Transpose)?|(Global)?(Max|Average)Pooling\dD|(ZeroPadding|Cropping|UpSampling)\dD"
    r"|(Batch|Layer|Group|Unit)?Normalization|(Einsum)?Dense|Activation|(Leaky|P)?ReLU|ELU|Softmax|Identity"
    r"|Add|Subtract|Multiply|Average|Maximum|Minimum|Concatenate|Dot|Flatten|Reshape|Permute|RepeatVector"
    r"|(Spatial|Gaussian|Alpha)?Dropout(\dD)?|GaussianNoise|ActivityRegularization|Masking|Embedding"
    r"|Rescaling|Resizing|CenterCrop|Random(Flip|Rotation|Zoom|Translation|Contrast|Brightness)"
    r"|(MultiHead|Additive)?Attention|LSTM|GRU|SimpleRNN|ConvLSTM\dD|Bidirectional|TimeDistributed"
)
_ONLY_IN_TRAINING = ("RandomHeight", "RandomWidth")
_OF_APPLICATIONS = {"LayerScale": "convnext", "StochasticDepth": "convnext", "CustomScaleLayer": "inception_resnet_v2"}
_NO_BEARING_ON_SCORES = re.compile(
    r"batch_input_shape|\w+_(initializer|regularizer|constraint)|(query|key|value)_shape|implementation|rng_type|noise_shape|trainable"
)
_ACTIVATIONS = {"softmax_v2": "softmax", "_swish": "silu"}
_APPLICATION = re.compile(r"(?:tensorflow\.python\.|tf_)?keras(?:\.src)?\.applications\.(\w+)")

# A lambda, so that Keras saves it whole and guards it as it does any other. It gives the file's function the names
# that Keras 2 gave it, which Keras 3 would not.
_RUN_SAVED_FUNCTION = lambda x, saved, arguments: (  # noqa: E731
    __import__("pkgutil").resolve_name("keras.src.utils.python_utils:func_load")(
        saved[0],
        *(part and tuple(part) for part in saved[1:]),
        {"tf": (tf := __import__("tensorflow")), "tensorflow": tf, "keras": tf.keras, "np": __import__("numpy"),
         "K": tf.keras.backend, "backend": tf.keras.backend},
    )(x, **arguments)
)  # fmt: skip


class HoldsCode(Exception):
    """The file has a function of its own, and running it was not allowed."""


def _renamed(kind: str, config: dict[str, Any]) -> dict[str, Any]:
    """The arguments as Keras 3 takes them. One that is dropped here has its default, or was never used."""
    if kind.startswith(("Depthwise", "Separable")) or kind.endswith("Transpose"):
        config.pop("groups", None)
    if not config.get("time_major"):
        config.pop("time_major", None)
    if kind == "LeakyReLU":
        config["negative_slope"] = config.pop("alpha")
    if kind == "BatchNormalization" and isinstance(config["axis"], list):
        (config["axis"],) = config["axis"]
    return config


class LayerMaker:
    """Each method raises TypeError or ValueError, with the cause, for a layer that has no equal here."""

    def __init__(self, custom_objects: Mapping[str, Any], safe_mode: bool) -> None:
        self._objects, self._safe_mode = {**keras.saving.get_custom_objects(), **custom_objects}, safe_mode

    def replacement(self, name: str) -> keras.Layer | None:
        given = self._objects.get(name)
        return given if isinstance(given, keras.Layer) else None

    def _activation(self, saved: Any) -> Any:
        if isinstance(saved, dict) and saved["class_name"] != "function":
            if saved["class_name"] == "PReLU":
                raise ValueError("its activation has weights")
            return self.layer(saved)
        name = saved["config"] if isinstance(saved, dict) else saved
        if name in self._objects:
            return self._objects[name]
        if name == "hard_sigmoid":
            raise ValueError("hard_sigmoid has another slope in Keras 3")
        return keras.activations.get(name and _ACTIVATIONS.get(name, str(name)))

    def _lambda(self, config: dict[str, Any]) -> Callable[[Any], Any]:
        function, arguments, name = config["function"], config.get("arguments") or {}, config["name"]
        if isinstance(function, str):
            if function not in self._objects:
                raise ValueError(f"its function {function!r} is not in the file")
            return keras.layers.Lambda(self._objects[function], arguments=arguments, name=name)
        code, application = base64.b64decode(function[0]), _APPLICATION.fullmatch(config.get("module") or "")
        if application and b"preprocess_input" in code:  # Keras's own, so ours can stand in for it
            return lambda x: getattr(keras.applications, application[1]).preprocess_input(x, **arguments)
        if application and application[1] == "inception_resnet_v2":
            return lambda pair: pair[0] + pair[1] * arguments["scale"]
        if self._safe_mode:
            raise HoldsCode
        try:
            marshal.loads(code)
        except (EOFError, ValueError, TypeError, SystemError):
            raise ValueError("its code was compiled by another version of Python") from None
        return keras.layers.Lambda(
            _RUN_SAVED_FUNCTION, arguments={"saved": function, "arguments": arguments}, name=name
        )

    def layer(self, saved: Mapping[str, Any]) -> Any:
        kind = saved["class_name"]
        config = {key: value for key, value in saved["config"].items() if key != "batch_input_shape"}
        if "name" in config:
            config["name"] = config["name"].replace("/", "_")
        if isinstance(config.get("dtype"), dict):
            config["dtype"] = config["dtype"]["config"]["name"]
        if custom := self._objects.get(saved.get("registered_name") or kind, self._objects.get(kind)):
            with keras.saving.custom_object_scope(self._objects):
                return custom.from_config(config)
        if kind == "Lambda":
            return self._lambda(config)
        if kind in _ONLY_IN_TRAINING:
            return keras.layers.Identity(name=config["name"])
        if kind == "RandomCrop":  # outside training Keras 2 resized, where Keras 3 crops
            size = config["height"], config["width"]
            return keras.layers.Resizing(*size, crop_to_aspect_ratio=True, name=config["name"])
        if (short := kind.rpartition(">")[2]) in _OF_APPLICATIONS:
            maker = pkgutil.resolve_name(f"keras.src.applications.{_OF_APPLICATIONS[short]}:{short}")
        elif _UNCHANGED.fullmatch(kind):
            maker = getattr(keras.layers, kind)
        else:
            raise ValueError(f"{kind} is not a layer that Keras 2 and Keras 3 share")
        config = {key: value for key, value in config.items() if not _NO_BEARING_ON_SCORES.fullmatch(key)}
        for key, value in config.items():
            if key.endswith("activation"):
                config[key] = self._activation(value)
            elif key in ("layer", "backward_layer"):
                config[key] = self.layer(value)
            elif isinstance(value, dict):
                raise ValueError(f"its {key} is an object")
        layer = maker(**_renamed(kind, config))
        layer.trainable = saved["config"].get("trainable", True)
        return layer
