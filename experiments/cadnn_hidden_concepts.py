"""Hide ankle boot, or a concept from each of three classes. Does accuracy hold, and does a free neuron find them?

A neuron is chosen on validation images and scored on test images, among images of one class where the class has other
members. It counts as found at an AUC of 0.95. The control is the same network with no concept loss.
"""

import fashion
from common import FIGURES, flags, over_seeds, save

from cadnn_xai.audit.free_neurons import free_neurons
from cadnn_xai.causes.sample import Sample
from cadnn_xai.report.figures import free_neuron_figure

HIDDEN = {"ankle boot": ["AnkleBoot"], "three classes": ["Trouser", "BagItem", "AnkleBoot"]}
NETWORKS = {
    "no free neurons": {"architecture": "incomplete"},
    "free neurons": {"architecture": "incomplete-free"},
    "free neurons, faithful": {"architecture": "incomplete-free", "faithful": True},
    "free neurons, no concept loss": {"architecture": "incomplete-free", "weight": 0.0},
}
FOUND = 0.95


def run(seed: int, hidden: str, network: str) -> dict:
    train, test = fashion.data()
    explainer = fashion.fit(seed, hide=HIDDEN[hidden], **NETWORKS[network])
    scores = fashion.scores(explainer)
    samples = [Sample.of(explainer, part) for part in (train.split(0.1, seed=seed)[1], test)]
    for concept, neuron in free_neurons(explainer, *samples, None).items():
        area = (neuron["auc_within_class"] or neuron["auc"])["value"]
        scores |= {
            f"{concept} auc": area,
            f"{concept} overall auc": neuron["auc"]["value"],
            f"{concept} found": float(area >= FOUND),
        }
        if (seed, hidden, network) == (0, "ankle boot", "free neurons"):
            free_neuron_figure(concept, neuron, test.images).savefig(FIGURES / "free-neuron.png", dpi=110)
    return scores


if __name__ == "__main__":
    settings = flags(__doc__, seeds=3)
    results: dict = {hidden: {} for hidden in HIDDEN}
    for hidden in reversed(HIDDEN):
        for network in NETWORKS:
            results[hidden][network] = over_seeds(settings.seeds, lambda seed, h=hidden, n=network: run(seed, h, n))
            save("cadnn_hidden_concepts", settings, results)
