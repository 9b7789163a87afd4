"""Small PyTorch and Hugging Face models, trained on the spot."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

torch.set_num_threads(1)  # its threads spin, which is very slow beside another test process


class Garments(nn.Module):
    """Written as people write them: a pooling layer that is used twice, functions between modules, and a shortcut."""

    def __init__(self):
        super().__init__()
        self.conv, self.norm, self.pool = nn.Conv2d(1, 8, 3, padding=1), nn.BatchNorm2d(8), nn.MaxPool2d(2)
        self.block = nn.Sequential(nn.Conv2d(8, 8, 3, padding=1), nn.ReLU())
        self.hidden, self.dropout, self.head = nn.Linear(8 * 7 * 7, 48), nn.Dropout(0.2), nn.Linear(48, 4)

    def forward(self, x):
        x = self.pool(F.relu(self.norm(self.conv(x))))
        x = self.pool(x + self.block(x))
        return self.head(self.dropout(F.relu(self.hidden(x.view(x.size(0), -1)))))


def as_tensor(images, mean=0.0, deviation=1.0):
    pixels = torch.tensor(np.asarray(images), dtype=torch.float32).permute(0, 3, 1, 2)
    return (pixels.clone(memory_format=torch.contiguous_format) / 255 - mean) / deviation


def logits_of(model, inputs):
    outputs = model(inputs)
    return getattr(outputs, "logits", outputs)


def trained(model, inputs, classes, epochs=4, rate=3e-3):
    optimiser, targets = torch.optim.Adam(model.parameters(), rate), torch.tensor(classes)
    for _ in range(epochs):
        for rows in torch.randperm(len(inputs)).split(32):
            optimiser.zero_grad()
            F.cross_entropy(logits_of(model.train(), inputs[rows]), targets[rows]).backward()
            optimiser.step()
    return model.eval()


def own_scores(model, inputs):
    with torch.no_grad():
        return logits_of(model, inputs).numpy()
