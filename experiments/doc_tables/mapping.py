"""The tables on the mapping paper in docs/results.md, with the paper's figures."""

from statistics import mean

from common import load

from .rows import Rows, cell, table, with_deviation

# For each concept: its accuracy on all features, its accuracy after Input Reduce, and the features kept.
PAPER_TABLE_1 = {
    "TypeA": [(93.67, 92.63, 453), (97.19, 99.30, 4), (99.37, 99.42, 2), (99.50, 99.28, 4)],
    "TypeB": [(96.76, 96.29, 2374), (94.85, 94.33, 1107), (96.70, 97.01, 534), (95.23, 94.93, 1247)],
    "TypeC": [(94.59, 95.00, 519), (98.20, 99.16, 7), (94.84, 97.50, 14), (98.13, 98.14, 12)],
}
PAPER_TABLE_2 = {"TypeA": (85.5, 14.3, 0.2, 0.0), "TypeB": (94.2, 2.1, 0.7, 3.0), "TypeC": (90.6, 8.9, 0.1, 0.4)}
CATEGORIES = ("all_correct", "some_correct", "none_correct", "no_justification")
NETWORKS = ("A", "B", "C")


@table
def main_networks() -> Rows:
    networks = load("trains_main_networks").values()
    rows: Rows = [
        [title, *(cell(network[key]["balanced_accuracy"], 2) if key in network else "not run" for network in networks)]
        for key, title in (("saved", "As saved in `models/`"), ("again", "Trained again"))
    ]
    return [["Accuracy", *NETWORKS], *rows]


@table
def relevance() -> Rows:
    networks = load("mapping_relevance").values()
    rows: Rows = [["Mean accuracy", *NETWORKS]]
    for title, relevant in (("Relevant concepts", True), ("Other concepts", False)):
        accuracies = ([c["mean"] for c in concepts.values() if c["relevant"] is relevant] for concepts in networks)
        rows.append([title, *(cell(mean(values)) for values in accuracies)])
    return rows


@table
def label_efficiency() -> Rows:
    networks = load("mapping_label_efficiency")
    rows: Rows = [
        [f"{title}, {int(count):,} labels", *(cell(by_count[count][kind]) for by_count in networks.values())]
        for kind, title in (("mapping", "Mappings"), ("cnn", "CNN"))
        for count in networks["TypeA"]
    ]
    return [["Mean accuracy", *NETWORKS], *rows]


@table
def occlusion() -> Rows:
    networks = load("mapping_occlusion").values()
    rows: Rows = [
        [title, *(with_deviation(scores[key]) for scores in networks)]
        for key, title in (("hit", "Our maps"), ("random wagon", "A random wagon"), ("chance", "A random pixel"))
    ]
    return [["Peak on a right wagon", *NETWORKS], *rows]


@table
def input_reduce() -> Rows:
    rows: Rows = [["Network", "All features", "After Input Reduce", "Features kept"]]
    for name, scores in load("mapping_input_reduce").items():
        full, reduced, kept = (
            mean(score["mean"] for key, score in scores.items() if key.endswith(measure))
            for measure in (": all accuracy", ": reduced accuracy", ": reduced features")
        )
        rows.append([name[-1], cell(full), cell(reduced), f"{kept:.0f}"])
        full, reduced, kept = map(mean, zip(*PAPER_TABLE_1[name], strict=True))
        rows.append([f"{name[-1]}, the paper", f"{full:.1f}", f"{reduced:.1f}", f"{kept:,.0f}"])
    return rows


@table
def justifications() -> Rows:
    rows: Rows = [["Network", "All correct", "Some correct", "None correct", "No justification"]]
    for name, shares in load("mapping_justifications").items():
        all_correct, *others = (shares[f"positive {category}"] for category in CATEGORIES)
        rows.append([name[-1], with_deviation(all_correct), *map(cell, others)])
        rows.append([f"{name[-1]}, the paper", *PAPER_TABLE_2[name]])
    return rows
