"""The tables of concepts at their places in docs/results.md."""

from collections import Counter

from common import load

from .rows import Rows, cell, table

_VERDICTS = ("yes", "weakly", "no", "cannot tell")
_VERDICTS_HEADING = "Verdicts: yes, weakly, no, cannot tell"


def _verdicts(counts: dict[str, int]) -> str:
    return ", ".join(str(counts.get(verdict, 0)) for verdict in _VERDICTS) if counts else ""


@table
def places_birds() -> Rows:
    measures = ["Species", "Follow rate", "Maps on the part", "Own part matters more", "Seen when in sight"]
    measures += ["Guessed when out of sight", "Guessed when painted out"]
    rows: Rows = [["Model, and images with points", *(f"{measure}, %" for measure in measures), _VERDICTS_HEADING]]
    for name, run in load("places_birds").items():
        shares = [run.get(key) for key in ("class_accuracy", "follow_rate", "located_rate")]
        shares += map(run.get("located_overall", {}).get, ("hiding", "seen", "guessed", "guessed_hidden"))
        rows.append([name[0].upper() + name[1:], *map(cell, shares), _verdicts(run.get("verdicts", {}))])
    controls = load("places_birds")["faithful CADNN, 20"]["located_overall"]
    for name, key in (("the bird's centre", "centre"), ("an even map", "even_map")):
        rows.append([f"Control: {name}", "", "", cell(controls[key]), *[""] * 5])
    return rows


@table
def places_trains() -> Rows:
    results = load("places_trains")
    rows: Rows = [["Concepts read", _VERDICTS_HEADING, "Maps on the boxes, %", "Own boxes matter more, %"]]
    for name, key in (("Honestly, from the whole picture", "whole picture"), ("At their places", "at places")):
        run = results[key]
        rows.append(
            [name, _verdicts(run["verdicts"]), cell(run["located_rate"]), cell(run["located_overall"]["hiding"])]
        )
    wrong = results["wrong wagon"].values()
    most = (f"at most {cell(max(run[key]['value'] for run in wrong if run[key]))}" for key in ("peak", "hiding"))
    return [*rows, ["From the wrong wagon", _verdicts(Counter(run["verdict"] for run in wrong)), *most]]


@table
def places_ultrasound() -> Rows:
    results = load("places_ultrasound")
    sides = [results[name] for name in ("with masks", "without")]
    headings = ["With masks", "Lesion matters more, %", "Maps on it, %"]
    rows: Rows = [["Descriptor", *headings, "Without masks", *headings[1:]]]
    for name in sorted(sides[0]["descriptors"], key="all".__eq__):
        tests = [side["descriptors"][name] for side in sides]
        cells = [text for test in tests for text in (test["verdict"], cell(test["hiding"], 0), cell(test["peak"], 0))]
        rows.append([name[0].upper() + name[1:], *cells])
    areas = [f"{side['auc']['value']:.2f}, then {side['auc_lesion_hidden']['value']:.2f}" for side in sides]
    return [*rows, ["AUC for malignancy, then with the lesion hidden", areas[0], "", "", areas[1], "", ""]]


@table
def place_maps() -> Rows:
    rows: Rows = [["CPU ms an image", "Without maps", "With maps", "With cards drawn too", "Maps by occlusion"]]
    for name, times in load("benchmark_place_maps").items():
        plain = times["without maps"]
        others = (f"{times[key]:,.1f} ({times[key] / plain:.2f}×)" for key in ("with maps", "with cards"))
        rows.append([name.capitalize(), f"{plain:.1f}", *others, f"{times['by occlusion']:,.0f}"])
    return rows
