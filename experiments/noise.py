"""Pictures of nothing, from plain noise to noise that has the colours of some real images."""

import numpy as np
from scipy import ndimage

import cadnn_xai as cx


def noise_like(images: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    mean, deviation = images.mean(axis=(0, 1, 2)), images.std(axis=(0, 1, 2))
    smooth = ndimage.gaussian_filter(rng.normal(size=images.shape), (0, 3, 3, 0))
    kinds = {
        "uniform": rng.integers(256, size=images.shape),
        "normal": mean + deviation * rng.normal(size=images.shape),
        "smooth": mean + deviation * smooth / smooth.std(),
        "smooth, in one hue": mean + deviation * smooth[..., :1] / smooth.std(),
        "shuffled pixels": rng.permutation(images.reshape(len(images), -1, images.shape[3]), axis=1),
    }
    return {name: np.clip(pixels, 0, 255).astype(np.uint8).reshape(images.shape) for name, pixels in kinds.items()}


def noise_passed(explainer: cx.Explainer, images: np.ndarray, seed: int) -> dict[str, object]:
    """How many pictures of noise were tried, and how many of each kind need no review."""
    kinds = noise_like(np.asarray(images), np.random.default_rng(seed))
    passed = {name: sum(not a.review for a in explainer.explain(pixels, reasons=1)) for name, pixels in kinds.items()}
    return {"noise": len(kinds) * len(images), "noise_passed": passed}
