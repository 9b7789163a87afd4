"""Do conceptual neurons help the classes when training images are few?"""

import fashion
from common import flags, over_seeds, save, sized


def run(seed: int, count: int, architecture: str) -> dict:
    train = fashion.data()[0]
    few = train.split(count / len(train), seed=seed)[1]
    return fashion.scores(fashion.fit(seed, architecture, train=few, epochs=sized(40, 1), batch_size=32))


if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, counts=[100, 500, 2_000])
    results = {}
    for count in settings.counts:
        results[count] = {
            name: over_seeds(settings.seeds, lambda seed, c=count, n=name: run(seed, c, n))
            for name in ("plain", "cadnn")
        }
        save("cadnn_small_sets", settings, results)
