"""The tables of docs/which-method.md."""

from common import load

from .rows import Rows, cell, table

COMPARED = {
    "Class accuracy": "Classes",
    "Concept balanced accuracy": "Concepts, balanced",
    "Follow rate": "Follow rate",
    "All justifications correct": "All justifications correct",
}


def methods(data: str, measures: dict[str, str]) -> Rows:
    def shown(method: str, own: dict, key: str) -> str:
        return "cannot respond" if (method, key) == ("post-hoc", "Follow rate") else cell(own[key])

    rows = [
        [budget, method, *(shown(method, own, key) for key in measures)]
        for budget, found in load(f"method_comparison_{data}").items()
        for method, own in found.items()
    ]
    return [["Labelled images", "Method", *measures.values()], *rows]


@table
def methods_fashion() -> Rows:
    return methods("fashion_mnist", COMPARED | {"Concept choice accuracy": "Ten-way concepts"})


@table
def methods_trains() -> Rows:
    return methods("trains", COMPARED | {"aligned": "Aligned"})


@table
def error_detection() -> Rows:
    keys = ("Errors not justified", "Errors of low confidence")
    rows = [
        [f"{title}, {method}", *(cell(own[key]) for key in keys)]
        for data, title in (("fashion_mnist", "Fashion-MNIST"), ("trains", "Trains"))
        for method, own in load(f"method_comparison_{data}")["all"].items()
    ]
    return [["Data and method", *keys], *rows]
