"""A PyTorch module or exported program, and its conversion by PyTorch's own exporter."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import _pytree as pytree

from ...errors import InputError, said
from ...io.progress import log
from ..onnx.files import require_room
from ..onnx.graph import EXAMPLES
from ..onnx.sessions import Arrays, in_fixed_batches
from ..original import Original, image_layout
from .archives import read_program


@contextmanager
def quietly(*libraries: str) -> Iterator[None]:
    """They warn of their own internals, and what goes wrong is raised too."""
    levels = {logger: logger.level for logger in map(logging.getLogger, libraries)}
    try:
        for logger in levels:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


def _outputs(module: torch.nn.Module, inputs: np.ndarray) -> Arrays:
    """By their keys or positions, in the order in which the exporter lists them."""
    # NumPy's strides for one channel read as channels last, on which a `view` fails.
    batch = torch.tensor(inputs.ravel()).reshape(inputs.shape)
    with torch.no_grad():
        leaves = pytree.tree_flatten_with_path(module(batch))[0]
    named = {pytree.keystr(path).strip("[].'") or "output": leaf for path, leaf in leaves}
    return {name: leaf.numpy() for name, leaf in named.items() if isinstance(leaf, torch.Tensor)}


def _copied(name: str, module: torch.nn.Module) -> torch.nn.Module:
    """Pruning, weight normalisation and kept activations leave computed tensors, which PyTorch will not copy itself."""
    kept = (value for part in module.modules() for value in pytree.tree_leaves(vars(part)))
    computed = {id(value): value.detach().clone() for value in kept if torch.is_tensor(value) and not value.is_leaf}
    try:
        return copy.deepcopy(module, computed)
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"{name}: cannot be copied ({said(error)}). Build it afresh, and load its state_dict."
        ) from error


def _plain_attention() -> Any:
    """The fused kernel gives other strides than its ONNX form, and a later `view` then fails, as in a Swin."""
    return sdpa_kernel(SDPBackend.MATH)


def _with_plain_casts(model: onnx.ModelProto) -> onnx.ModelProto:
    """ONNX Runtime warns of each `CastLike`, and would do so in every server that loads an export."""
    kinds = {entry.name: entry.type.tensor_type.elem_type for entry in (*model.graph.input, *model.graph.value_info)}
    for node in model.graph.node:
        if node.op_type == "CastLike" and kinds.get(node.input[1]):
            node.op_type = "Cast"
            node.attribute.append(onnx.helper.make_attribute("to", kinds[node.input.pop()]))
    return model


def _exported(name: str, model: Any, *examples: Any, **options: Any) -> onnx.ModelProto:
    log.info("Converting %s to ONNX", name)
    try:
        with (
            quietly("torch", "torch.onnx", "torch.export", "torch._dynamo", "onnxscript", "onnx_ir"),
            _plain_attention(),
        ):
            # Optimising would fold a normalisation into the layer before it, which could then not be read.
            program = torch.onnx.export(model, *examples, dynamo=True, optimize=False, verbose=False, **options)
    except torch.onnx.OnnxExporterError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise InputError(
            f"{name}: PyTorch cannot convert it to ONNX. Rewrite the step that it names with standard operators, and "
            f"without an `if` on a tensor. Or wrap the model as a cadnn_xai.Classifier. (PyTorch said: {said(cause)})"
        ) from error
    assert program is not None
    return _with_plain_casts(program.model_proto)


class TorchModule(Original):
    """It works on a copy, in `eval()` mode and on the CPU."""

    def __init__(self, module: torch.nn.Module) -> None:
        self.name = type(module).__name__
        require_room(self.name, 4 * sum(weight.numel() for weight in module.parameters()))
        self._module = _copied(self.name, module).cpu().float().eval()
        if isinstance(self._module, torch.nn.DataParallel):
            self._module = self._module.module
        first = next((part for part in self._module.modules() if isinstance(part, torch.nn.Conv2d)), None)
        self.image_shape = (None, None, first.in_channels if first else None)

    def outputs(self, inputs: np.ndarray) -> Arrays | None:
        try:
            return in_fixed_batches(partial(_outputs, self._module), None, inputs)
        except (RuntimeError, ValueError, AssertionError, IndexError):
            return None  # a module states no size, and may still take only some
        except TypeError as error:
            raise InputError(
                f"{self.name}: cannot be called with a batch of images alone ({said(error)}). Wrap it."
            ) from error

    def as_onnx(self, input_shape: tuple[int, ...]) -> onnx.ModelProto:
        any_batch = ({0: torch.export.Dim.AUTO},)
        return _exported(self.name, self._module, (torch.zeros(EXAMPLES, *input_shape),), dynamic_shapes=any_batch)


class ExportedFile(Original):
    """A `.pt2` file, from `torch.export.save`."""

    def __init__(self, path: Path) -> None:
        with quietly("torch", "torch.export"):
            self.name, self._program = str(path), read_program(path)
            self._module = self._program.module()
        (name,) = self._program.graph_signature.user_inputs
        example = next(node.meta["val"] for node in self._program.graph.nodes if node.name == name)
        shape = [side if isinstance(side, int) else None for side in example.shape]
        (self.layout, self.image_shape), self._batch_size = image_layout(path, shape), shape[0]
        self.dtype = np.dtype(str(example.dtype).removeprefix("torch."))

    def outputs(self, inputs: np.ndarray) -> Arrays | None:
        try:
            return in_fixed_batches(partial(_outputs, self._module), self._batch_size, inputs)
        except (RuntimeError, AssertionError) as error:
            if None in self.image_shape:
                return None
            raise InputError(
                f"{self.name}: fails on images of its own size. Export it again. ({said(error)})"
            ) from error

    def as_onnx(self, input_shape: tuple[int, ...]) -> onnx.ModelProto:
        return _exported(self.name, self._program)
