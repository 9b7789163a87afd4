"""Level-by-level pre-training against joint training, on the two-level network, for the same number of epochs."""

import fashion
from common import flags, over_seeds, save

if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, epochs=12)
    results = {}
    for procedure in ("joint", "pretrain"):
        options = {"procedure": procedure, "epochs": settings.epochs}
        results[procedure] = over_seeds(
            settings.seeds, lambda s, o=options: fashion.scores(fashion.fit(s, "deep", **o))
        )
        save("cadnn_pretraining", settings, results)
