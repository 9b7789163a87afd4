"""How often each kind of 95% interval holds the truth, in simulations where the truth is known."""

from collections.abc import Callable

import numpy as np
from common import flags, save
from scipy import stats

from cadnn_xai import estimates

Rng = np.random.Generator
NORMAL_AUC = float(stats.norm.cdf(2 / np.sqrt(2)))


def sides(positives: int) -> np.ndarray:
    return np.repeat([0.0, 1.0], [200, positives])


def noisy(labels: np.ndarray, rng: Rng) -> np.ndarray:
    return 2 * labels + rng.normal(size=len(labels))


def all_or_nothing(labels: np.ndarray, rng: Rng) -> np.ndarray:
    """As a classifier errs: four positives in five outscore every negative, and the fifth looks like one."""
    return rng.random(len(labels)) + labels * (rng.random(len(labels)) < 0.8)


def within_classes(rng: Rng) -> estimates.Estimate | None:
    labels, groups = np.tile(np.repeat([0.0, 1.0], [40, 2]), 5), np.repeat(np.arange(5), 42)
    return estimates.auc(noisy(labels, rng) + 3 * groups, labels, groups)


def shared_images(rng: Rng) -> estimates.Estimate | None:
    """Each of 60 images is in five pairs, which succeed or fail much alike."""
    images = np.repeat(np.arange(60), 5)
    return estimates.share(rng.random(300) < rng.beta(0.8, 0.2, 60)[images], images)


def on_videos(rng: Rng, grouped: bool = True) -> estimates.Estimate | None:
    """Each of 40 videos has 1 to 30 frames, with one label and nearly one score."""
    video = np.repeat(np.arange(40), rng.integers(1, 31, 40))
    noise = np.sqrt(0.9) * rng.normal(size=40)[video] + np.sqrt(0.1) * rng.normal(size=len(video))
    return estimates.auc(2 * (video % 2) + noise, video % 2, None, video if grouped else None)


def on_patients(rng: Rng) -> estimates.Estimate | None:
    """Each of 30 patients has 20 images with either label, and a chance of error that is the same for both."""
    patient, labels = np.repeat(np.arange(30), 20), 1.0 * rng.integers(2, size=600)
    right = rng.random(600) < rng.beta(1.6, 0.4, 30)[patient]
    return estimates.balanced_accuracy((labels == 1) == right, labels, patient)


def seeds(rng: Rng) -> estimates.Estimate | None:
    """Three models of about 90% accuracy, which find the same test images hard."""
    hardness = rng.random(500)
    return estimates.over_seeds([estimates.share(hardness < skill) for skill in rng.normal(0.9, 0.005, 3)])


def completeness(rng: Rng) -> estimates.Estimate | None:
    hardness, chance = rng.random(300), 1.0 * (rng.random(300) < 0.25)
    return estimates.ratio((hardness < 0.85) - chance, (hardness < 0.95) - chance)


def f1(positives: int, rng: Rng) -> estimates.Estimate | None:
    labels = 1.0 * (rng.random(200) < positives / 200)
    return estimates.f1(rng.random(200) < np.where(labels, 0.8, 0.2 * positives / (200 - positives)), labels)


CASES: dict[str, tuple[float, Callable[[Rng], estimates.Estimate | None]]] = {
    "A share, of 500 images": (0.9, lambda rng: estimates.share(rng.random(500) < 0.9)),
    "A share, of 5 images": (0.8, lambda rng: estimates.share(rng.random(5) < 0.8)),
    "A share of pairs that have images in common": (0.8, shared_images),
    "A Brier score with rare, large errors": (0.02, lambda rng: estimates.share(rng.beta(0.02, 0.98, 200))),
    "A shift between pairs": (0.6, lambda rng: estimates.mean(2 * rng.beta(0.8, 0.2, 100) - 1, -1, 1)),
    "A slope, of 20 images": (0.0, lambda rng: estimates.unbounded_mean(rng.normal(size=20))),
    **{
        f"Balanced accuracy, {count} positives": (
            float(stats.norm.cdf(1)),
            lambda rng, n=count: estimates.balanced_accuracy(noisy(sides(n), rng) > 1, sides(n)),
        )
        for count in (100, 5)
    },
    **{f"F1, about {count} positives": (0.8, lambda rng, count=count: f1(count, rng)) for count in (100, 5)},
    **{
        f"AUC, {count} positives": (NORMAL_AUC, lambda rng, n=count: estimates.auc(noisy(sides(n), rng), sides(n)))
        for count in (100, 5)
    },
    "AUC, 5 positives, each plain or missed": (0.9, lambda rng: estimates.auc(all_or_nothing(sides(5), rng), sides(5))),
    "AUC within 5 classes, 2 positives in each": (NORMAL_AUC, within_classes),
    "AUC, 40 videos, with `--group`": (NORMAL_AUC, on_videos),
    "Balanced accuracy, 30 patients, with `--group`": (0.8, on_patients),
    "Completeness, of 300 images": (0.6 / 0.7, completeness),
    "The mean of 3 seeds on one test set": (0.9, seeds),
}
MISUSED = {"AUC, 40 videos, with no `--group`": (NORMAL_AUC, lambda rng: on_videos(rng, grouped=False))}


def coverage(name: str, trials: int, seed: int) -> dict[str, float]:
    truth, draw = (CASES | MISUSED)[name]
    rng = np.random.default_rng(seed)
    intervals = [interval for _ in range(trials) if (interval := draw(rng))]
    return {
        "covered": float(np.mean([interval["low"] <= truth <= interval["high"] for interval in intervals])),
        "width": float(np.mean([interval["high"] - interval["low"] for interval in intervals])),
    }


if __name__ == "__main__":
    settings = flags(__doc__, trials=2_000, seed=0)
    save(
        "interval_coverage",
        settings,
        {name: coverage(name, settings.trials, settings.seed) for name in CASES | MISUSED},
    )
