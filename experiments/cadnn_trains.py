"""A faithful two-level CADNN on trains: wagons first, then kinds of train. --losses joint trains the paper's."""

import fashion
from common import flags, over_seeds, save, sized

import cadnn_xai as cx

if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, images=8_000, epochs=6, losses=["faithful"])
    train, test = cx.make_trains(settings.images, seed=1), cx.make_trains(sized(2_000, 100), seed=3)
    results = {}
    for loss in settings.losses:

        def run(seed: int, faithful: bool = loss == "faithful") -> dict:
            return fashion.scores(
                cx.fit_cadnn(train, faithful=faithful, epochs=settings.epochs, batch_size=32, risk=None, seed=seed),
                test,
            )

        results[loss] = over_seeds(settings.seeds, run)
        save("cadnn_trains", settings, results)
