"""Cut the bundled sample from the full Fashion-MNIST: python scripts/cut_fashion_sample.py [FOLDER]

Without a folder, the files come from Debian's dataset-fashion-mnist package, if it is installed.
"""

import sys

import numpy as np

from cadnn_xai.data.builtin.fashion import SAMPLE, read_official

PER_LABEL = {"train": 1_000, "test": 200}
SEED = 0

if __name__ == "__main__":
    official = read_official(sys.argv[1] if len(sys.argv) > 1 else None)
    rng = np.random.default_rng(SEED)
    sample = {}
    for split, count in PER_LABEL.items():
        labels = official[f"{split}_labels"]
        rows = np.sort(
            np.concatenate([rng.choice(np.flatnonzero(labels == k), count, replace=False) for k in range(10)])
        )
        sample |= {f"{split}_images": official[f"{split}_images"][rows], f"{split}_labels": labels[rows]}
        sample[f"{split}_official_rows"] = rows.astype(np.int32)
    np.savez_compressed(SAMPLE, **sample)
