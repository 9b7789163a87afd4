"""Run an ONNX model on arrays."""

import os
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import onnxruntime
from onnx import GraphProto, ModelProto, ValueInfoProto

from .structure import declared_shape, fed_inputs

Arrays = dict[str, np.ndarray]
_FATAL_ONLY = 4  # each error is raised too


def in_fixed_batches(function: Callable[..., Arrays], size: int | None, *arrays: np.ndarray) -> Arrays:
    """For a model that was exported for `size` images at a time. The last batch is filled up with repeats."""
    count = len(arrays[0])
    if size in (None, count):
        return function(*arrays)
    rows = np.resize(np.arange(count), (-(-count // size), size))
    parts = [function(*(array[batch] for array in arrays)) for batch in rows]
    batched = [name for name, array in parts[0].items() if np.shape(array)[:1] == (size,)]
    return parts[0] | {name: np.concatenate([part[name] for part in parts])[:count] for name in batched}


class Session:
    """Gives the model's outputs, and any `further` tensors. One that runs `once` is not worth optimising."""

    def __init__(self, model: ModelProto, further: Sequence[str] = (), once: bool = False) -> None:
        declared = [entry.name for entry in model.graph.output]
        self._outputs = list(dict.fromkeys([*declared, *further]))
        inputs = fed_inputs(model)
        self._inputs = [entry.name for entry in inputs]
        self.batch_size = next((shape[0] for shape in map(declared_shape, inputs) if shape), None)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)  # a Ray worker has one core
        # Idle threads would otherwise spin, and take the cores from reading images and from reasoning.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if once:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        # Two messages in a row are read as one, which adds the outputs with no copy of the weights.
        added = GraphProto(output=[ValueInfoProto(name=name) for name in self._outputs if name not in declared])
        content = model.SerializeToString() + ModelProto(graph=added).SerializeToString()
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])

    def _run(self, *arrays: np.ndarray) -> Arrays:
        feeds = dict(zip(self._inputs, map(np.ascontiguousarray, arrays), strict=True))
        return dict(zip(self._outputs, self._session.run(self._outputs, feeds), strict=True))

    def __call__(self, feeds: Mapping[str, np.ndarray]) -> Arrays:
        """What the model has no use for may be among the `feeds`."""
        arrays = [feeds[name] for name in self._inputs]
        return in_fixed_batches(self._run, self.batch_size, *arrays) if arrays else self._run()
