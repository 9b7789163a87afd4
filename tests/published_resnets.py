"""Tiny ResNets in the files that a model hub holds, and their arithmetic in NumPy, channels first as in PyTorch."""

import json

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file

MEAN, DEVIATION = (0.4, 0.5, 0.6), (0.2, 0.3, 0.25)
BLOCKS = (1, 2, 1, 1)


def write_resnet(folder, bottleneck=False, **config):
    rng, tensors = np.random.default_rng(0), {}

    def add(convolution, norm, inputs, outputs, size):
        tensors[f"{convolution}.weight"] = rng.normal(0, 1 / size / inputs**0.5, (outputs, inputs, size, size))
        for part, centre in (("weight", 1), ("bias", 0.2), ("running_mean", 0), ("running_var", 1)):
            tensors[f"{norm}.{part}"] = centre + rng.uniform(-0.4, 0.4, outputs)

    add("conv1", "bn1", 3, width := 6, 7)
    for stage, blocks in enumerate(BLOCKS, 1):
        for key in (f"layer{stage}.{block}" for block in range(blocks)):
            wider = 4 + 2 * stage + bottleneck
            shapes = [(width, 4, 1), (4, 4, 3), (4, wider, 1)] if bottleneck else [(width, wider, 3), (wider, wider, 3)]
            for number, shape in enumerate(shapes, 1):
                add(f"{key}.conv{number}", f"{key}.bn{number}", *shape)
            if wider != width:
                add(f"{key}.downsample.0", f"{key}.downsample.1", width, wider, 1)
            width = wider
    folder.mkdir(exist_ok=True)
    save_file({key: tensor.astype(np.float32) for key, tensor in tensors.items()}, folder / "model.safetensors")
    stated = {"architecture": "resnet18", "pretrained_cfg": {"mean": MEAN, "std": DEVIATION}, **config}
    (folder / "config.json").write_text(json.dumps(stated))
    return tensors


def _windows(x, size, stride, fill=0.0):
    padded = np.pad(x, [(0, 0), *[(size // 2, size // 2)] * 2], constant_values=fill)
    return sliding_window_view(padded, (size, size), (1, 2))[:, ::stride, ::stride]


def stages_by_numpy(tensors, image):
    def layer(x, convolution, norm, stride):
        kernel = tensors[f"{convolution}.weight"]
        x = np.einsum("chwij,ocij->hwo", _windows(x, kernel.shape[-1], stride), kernel)
        x = (x - tensors[f"{norm}.running_mean"]) / np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
        return (x * tensors[f"{norm}.weight"] + tensors[f"{norm}.bias"]).transpose(2, 0, 1)

    x = layer(((image / 255 - MEAN) / DEVIATION).transpose(2, 0, 1), "conv1", "bn1", 2).clip(0)
    x = _windows(x, 3, 2, -np.inf).max((3, 4))
    for stage, blocks in enumerate(BLOCKS, 1):
        for block in range(blocks):
            key, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            strides = (1, stride, 1) if f"{key}.conv3.weight" in tensors else (stride, 1)
            y = x
            for number, conv_stride in enumerate(strides, 1):
                y = layer(y.clip(0), f"{key}.conv{number}", f"{key}.bn{number}", conv_stride)
            if f"{key}.downsample.0.weight" in tensors:
                x = layer(x, f"{key}.downsample.0", f"{key}.downsample.1", stride)
            x = (x + y).clip(0)
        yield x.transpose(1, 2, 0)
