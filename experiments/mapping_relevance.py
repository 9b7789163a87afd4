"""Figure 3: are the concepts that are relevant to a network's class the ones that can be read from it?

The paper's protocol is --repetitions 20.
"""

import trains
from common import flags, over_seeds, save

if __name__ == "__main__":
    settings = flags(__doc__, repetitions=3)
    data, results = trains.pool(trains.LABELLED_SEED), {}
    for name in trains.TABLE_1:
        relevant = data.ontology.relevance(name, data.concepts, background="Train and has some Wagon")
        accuracies = over_seeds(
            settings.repetitions,
            lambda seed, n=name: trains.mapping_accuracies(trains.fit(n, trains.ELEVEN, 1_000, seed), seed),
        )
        results[name] = {concept: {"relevant": relevant[concept], **accuracies[concept]} for concept in trains.ELEVEN}
        save("mapping_relevance", settings, results)
