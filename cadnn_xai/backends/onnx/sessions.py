"""Run an ONNX model on arrays. This needs no `onnx` package, whose import is a quarter of explaining one image."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import onnxruntime

Arrays = dict[str, np.ndarray]
_FATAL_ONLY = 4  # each error is raised too
_GRAPH_OF_MODEL, _OUTPUT_OF_GRAPH, _NAME_OF_OUTPUT = 7, 12, 1


def in_fixed_batches(function: Callable[..., Arrays], size: int | None, *arrays: np.ndarray) -> Arrays:
    """For a model that was exported for `size` images at a time. The last batch is filled up with repeats."""

    def run(*batch: np.ndarray) -> Arrays:
        outputs = function(*batch)
        if len(batch[0]) > 1:
            return outputs
        # A `squeeze` takes away the axis of a batch of one.
        return outputs | {name: a.reshape(1, -1) for name, a in outputs.items() if getattr(a, "ndim", 2) < 2}

    count = len(arrays[0])
    if size is None or size == count:
        return run(*arrays)
    rows = np.resize(np.arange(count), (-(-count // size), size))
    parts = [run(*(array[batch] for array in arrays)) for batch in rows]
    batched = [name for name, array in parts[0].items() if np.shape(array)[:1] == (size,)]
    return parts[0] | {name: np.concatenate([part[name] for part in parts])[:count] for name in batched}


def _field(number: int, content: bytes) -> bytes:
    """As protocol buffers write it: a tag, a length in groups of seven bits, and the content."""
    *lower, highest = (len(content) >> shift & 127 for shift in range(0, len(content).bit_length() or 1, 7))
    return bytes([number << 3 | 2, *(group | 128 for group in lower), highest]) + content


def _with_outputs(model: bytes, tensors: Sequence[str]) -> bytes:
    """Two messages in a row are read as one."""
    outputs = (_field(_OUTPUT_OF_GRAPH, _field(_NAME_OF_OUTPUT, name.encode())) for name in tensors)
    return model + _field(_GRAPH_OF_MODEL, b"".join(outputs))


class Session:
    """Gives the model's outputs, and any `further` tensors. One that runs `once` is not worth optimising."""

    def __init__(self, model: bytes, further: Sequence[str] = (), once: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)  # a Ray worker has one core
        # Idle threads would otherwise spin, and take the cores from reading images and from reasoning.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if once:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        with tempfile.TemporaryDirectory() as empty:  # or a model could name files of the working folder as weights
            options.add_session_config_entry("session.model_external_initializers_file_folder_path", empty)
            content = _with_outputs(model, further)
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=0)
        self.output_shapes = {entry.name: entry.shape for entry in self._session.get_outputs()}
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        size = next((entry.shape[0] for entry in self._session.get_inputs() if entry.shape), None)
        self._batch_size = size if isinstance(size, int) and size > 0 else None

    def _run(self, *arrays: np.ndarray) -> Arrays:
        feeds = dict(zip(self._inputs, map(np.ascontiguousarray, arrays), strict=True))
        return dict(zip(self.output_shapes, self._session.run(None, feeds), strict=True))

    def __call__(self, feeds: Mapping[str, np.ndarray]) -> Arrays:
        """What the model has no use for may be among the `feeds`."""
        arrays = [feeds[name] for name in self._inputs]
        return in_fixed_batches(self._run, self._batch_size, *arrays) if arrays else self._run()
