import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import cadnn_xai as cx
from cadnn_xai.data.builtin.trains import scene


@pytest.fixture(scope="module")
def trains():
    return cx.make_trains(1_500, seed=5)


def test_a_seed_fixes_the_pictures(trains):
    assert (cx.make_trains(5, seed=5).images == trains.images[:5]).all()
    assert (cx.make_trains(5, seed=6).images != trains.images[:5]).any()


def test_labels_are_what_the_ontology_entails_from_the_wagons(trains):
    """Sufficient conditions are read as definitions, so a label is true exactly when the wagons entail it."""
    for train, labels in zip(trains.trains[:60], np.hstack([trains.class_labels, trains.concept_labels]), strict=False):
        wagons = train.wagons
        kinds = {
            "PassengerCar": [w.cargo == "circle" for w in wagons],
            "FreightWagon": [w.cargo not in (None, "circle") for w in wagons],
            "EmptyWagon": [w.cargo is None for w in wagons],
            "LongWagon": [w.length > 32 for w in wagons],
            "ReinforcedCar": [w.body == "reinforced" for w in wagons],
            "OpenRoofCar": [w.roof == "open" for w in wagons],
            "(LongWagon and PassengerCar)": [w.length > 32 and w.cargo == "circle" for w in wagons],
        }
        facts = {f"has some {name}": any(flags) for name, flags in kinds.items()}
        facts |= {f"has min 2 {name}": sum(kinds[name]) >= 2 for name in ("PassengerCar", "FreightWagon", "LongWagon")}
        facts["has min 3 Wagon"] = len(wagons) >= 3
        entailed = trains.ontology.consequences(facts, [*trains.classes, *trains.concepts])
        assert [value is True for value in entailed] == list(labels == 1)


def test_the_papers_variety_is_there(trains):
    wagons = [wagon for train in trains.trains for wagon in train.wagons]
    assert {len(train.wagons) for train in trains.trains} == {1, 2, 3, 4}
    assert [len({getattr(w, name) for w in wagons}) for name in ("body", "roof", "cargo", "wheels", "cargo_count")] == [
        6,
        4,
        9,
        3,
        3,
    ]


def test_colour_and_position_give_no_wagon_kind_away(trains):
    """Among trains of three wagons, since a longer train has more of everything."""
    part = trains.subset([n for n, train in enumerate(trains.trains) if len(train.wagons) == 3])
    colours = part.images.mean(axis=(1, 2)) - part.images.mean(axis=(1, 2, 3))[:, None]
    cues = np.hstack([colours, [[train.rail, train.tilt, train.mirrored, train.wall] for train in part.trains]])
    for labels in part.concept_labels.T[:6]:
        scores = LogisticRegression(max_iter=500).fit(cues[::2], labels[::2]).decision_function(cues[1::2])
        assert roc_auc_score(labels[1::2], scores) < 0.65


@pytest.mark.parametrize("concept", scene.CONCEPTS)
def test_a_pair_differs_in_its_concept_and_near_one_wagon_only(trains, concept):
    present, absent = trains.pairs(concept, 10, seed=0)
    assert (present.labels([concept]) == 1).all() and (absent.labels([concept]) == 0).all()
    for index in range(10):
        rows, columns = np.nonzero((present.images[index] != absent.images[index]).any(axis=2))
        assert len(rows) and any(
            left - 7 <= columns.min()
            and columns.max() <= right + 7
            and top - 1 <= rows.min()
            and rows.max() <= bottom + 1
            for left, top, right, bottom in present.boxes(index) + absent.boxes(index)
        )


def test_balance_and_the_papers_canvas():
    data = cx.make_trains(20, balance="EmptyTrain", canvas=(152, 152))
    assert data.images.shape == (20, 152, 152, 3) and data.labels(["EmptyTrain"]).sum() == 10
    boxes = np.array([box for index in range(20) for box in data.boxes(index)])
    assert boxes.min() >= -1 and boxes.max() <= 153


def test_a_concept_has_its_pairs_and_boxes_under_any_name():
    trains = cx.make_trains(20, balance="WarTrain")
    by_label, by_name = (trains.pairs(name, 5) for name in ("war train", "WarTrain"))
    assert len(by_label[0]) == 5 and np.array_equal(by_label[1].images, by_name[1].images)
    assert trains.boxes(1, "war train") == trains.boxes(1, "WarTrain") != []
