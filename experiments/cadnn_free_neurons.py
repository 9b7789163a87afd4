"""The follow rate against the number of free neurons, with and without the counterfactual loss."""

import fashion
from common import flags, over_seeds, save

if __name__ == "__main__":
    settings = flags(__doc__, seeds=3, free=[0, 1, 3, 10, 100])
    results: dict = {}
    for free in settings.free:
        for name, faithful in (("joint loss", False), ("faithful", True)):
            options = {"free": free, "faithful": faithful}
            scores = over_seeds(settings.seeds, lambda seed, o=options: fashion.scores(fashion.fit(seed, **o)))
            results.setdefault(name, {})[free] = scores
            save("cadnn_free_neurons", settings, results)
