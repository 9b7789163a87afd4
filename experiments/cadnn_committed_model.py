"""Train models/fashion-cadnn-faithful, and score it on the official test images."""

import fashion
from common import OUTPUT, flags, save

if __name__ == "__main__":
    settings = flags(__doc__, epochs=12, seed=0)
    options = {"backbone": "deep-cnn", "epochs": settings.epochs, "batch_size": 64, "learning_rate": 3e-3}
    faithful = fashion.fit(settings.seed, faithful=True, **options)
    faithful.save(OUTPUT / "models" / "fashion-cadnn-faithful", force=True)
    save("cadnn_committed_model", settings, {"faithful": fashion.scores(faithful)})
