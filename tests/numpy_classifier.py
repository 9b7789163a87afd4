"""A classifier of the lamps in NumPy alone, as a user of another framework would write one."""

import numpy as np

import cadnn_xai as cx


class Lamps(cx.Classifier):
    """A feature map of each pixel's brightness, then a unit for each lamp and five of noise, then a logit."""

    def __init__(self, use=(10, 10, 0), kernel=None):
        self.image_shape, self.layers = (8, 8, 3), {"bright": (8, 8, 1), "lamps": (8,)}
        self.use, self.kernel = np.array([*use, 0, 0, 0, 0, 0]), kernel
        if kernel is None:
            regions = np.zeros((8, 8, 8))
            regions[1:, :4, 0] = regions[1:, 4:, 1] = 1 / 28
            regions[0, :, 2] = 1 / 8
            regions[range(3, 8), 0, range(3, 8)], regions[range(3, 8), 1, range(3, 8)] = 1, -1
            self.kernel = regions.reshape(64, 8)

    def run(self, images, layers=()):
        bright = np.maximum(images.mean(axis=3, keepdims=True) / 180, 0)
        return self.finish("bright", bright), {"bright": bright, "lamps": self.lamps(bright)}

    def lamps(self, bright):
        return np.maximum(bright.reshape(-1, 64) @ self.kernel + 1, 0)

    def finish(self, layer, activations):
        lamps = self.lamps(activations) if layer == "bright" else activations
        return (lamps - 2.164) @ self.use[:, None] + 5

    def untrained(self, seed):
        return Lamps(self.use[:3], np.random.default_rng(seed).normal(0, 0.2, (64, 8)))
