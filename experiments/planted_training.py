"""Train the small networks of `planted_faults.py` in PyTorch, on a GPU if there is one, and keep Keras's weights."""

from pathlib import Path

import numpy as np
import torch
from planted import WIDTHS_AND_STRIDES, Part, Run
from torch import nn

_BATCH_SIZE = 64


def _network(run: Run, part: Part) -> nn.Sequential:
    layers, (_, side, _, channels) = list[nn.Module](), part.images.shape
    for width, stride in WIDTHS_AND_STRIDES:
        padding = nn.ZeroPad2d((2 - stride, 1, 2 - stride, 1))  # Keras's "same"
        layers += [padding, nn.Conv2d(channels, width, 3, stride), nn.BatchNorm2d(width), nn.ReLU()]
        channels = width
    pooling = {"mean": nn.AvgPool2d(side // 8), "max": nn.MaxPool2d(side // 8), "none": nn.MaxPool2d(side // 32)}
    hidden = nn.Linear(channels * (16 if run.pooling == "none" else 1), 64)
    return nn.Sequential(
        *layers, pooling[run.pooling], nn.Flatten(), hidden, nn.ReLU(), nn.Linear(64, len(part.classes))
    )


def _as_keras_weights(network: nn.Sequential) -> list[np.ndarray]:
    """Each normalisation is folded into its convolution, and channels are put last."""
    weights = []
    for first in range(1, 4 * len(WIDTHS_AND_STRIDES), 4):
        folded = nn.utils.fuse_conv_bn_eval(network[first], network[first + 1])
        weights += [folded.weight.permute(2, 3, 1, 0), folded.bias]
    hidden, last = network[-3], network[-1]
    by_place = hidden.weight.reshape(64, WIDTHS_AND_STRIDES[-1][0], -1).permute(2, 1, 0).reshape(-1, 64)
    return [weight.detach().cpu().numpy() for weight in (*weights, by_place, hidden.bias, last.weight.T, last.bias)]


def train(run: Run, part: Part, steps: int, path: Path) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(run.seed)
    network = _network(run, part).to(device)
    images, labels = torch.tensor(part.images).to(device).permute(0, 3, 1, 2), torch.tensor(part.labels).to(device)
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=steps)
    for step, rows in enumerate(torch.randint(len(images), (steps, _BATCH_SIZE)).to(device)):
        batch = images[rows] / 64 - 2
        loss = nn.functional.cross_entropy(network(batch.flip(3) if run.seed % 2 and step % 2 else batch), labels[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    hardware = f"{torch.cuda.get_device_name() if device == 'cuda' else 'CPU'}, PyTorch {torch.__version__}"
    np.savez_compressed(
        path, *(weight.astype(np.float16) for weight in _as_keras_weights(network.eval())), trained_on=hardware
    )
