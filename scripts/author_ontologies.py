"""Write the bundled ontologies with owlready2: python scripts/author_ontologies.py"""

import types
from pathlib import Path

import owlready2 as owl

BUNDLED = Path(__file__).parent.parent / "cadnn_xai" / "data" / "builtin" / "bundled"


def declare(names: str) -> list[owl.ThingClass]:
    return [types.new_class(name, (owl.Thing,)) for name in names.split()]


def suffices(condition: owl.ClassConstruct, conclusion: owl.ThingClass) -> None:
    owl.GeneralClassAxiom(condition).is_a.append(conclusion)


def fashion(ontology: owl.Ontology) -> None:
    ontology.metadata.comment = [
        "The ten labels of Fashion-MNIST under the four classes of the CADNN paper, with a middle level of our own."
    ]
    items = declare("TShirt Trouser Pullover Dress Coat Sandal Shirt Sneaker BagItem AnkleBoot")
    t_shirt, trouser, pullover, dress, coat, sandal, shirt, sneaker, bag_item, ankle_boot = items
    t_shirt.label = [owl.locstr("T-shirt", "en")]
    trouser.label = [owl.locstr("trousers", "en")]
    owl.AllDisjoint(items)
    light_top, warm_top, closed_shoe = declare("LightTop WarmTop ClosedShoe")
    light_top.equivalent_to = [t_shirt | shirt]
    warm_top.equivalent_to = [pullover | coat]
    closed_shoe.equivalent_to = [sneaker | ankle_boot]
    top, bottom, shoe, bag = declare("Top Bottom Shoe Bag")
    top.equivalent_to = [light_top | warm_top | dress]
    bottom.equivalent_to = [trouser]
    shoe.equivalent_to = [sandal | closed_shoe]
    bag.equivalent_to = [bag_item]


def trains(ontology: owl.Ontology) -> None:
    ontology.metadata.comment = [
        "Trains and their wagons, after Figure 2 and section 3 of de Sousa Ribeiro and Leite (AAAI 2021)."
    ]
    has = types.new_class("has", (owl.ObjectProperty,))
    train, wagon, locomotive = declare("Train Wagon Locomotive")
    train.equivalent_to = [has.some(wagon | locomotive)]
    has.range = [wagon | locomotive]
    owl.AllDisjoint([train, wagon, locomotive])

    kinds = declare("PassengerCar FreightWagon EmptyWagon LongWagon ReinforcedCar OpenRoofCar")
    passenger, freight, empty, long, reinforced, _ = kinds
    for kind in kinds[3:]:
        kind.is_a = [wagon]
    wagon.equivalent_to = [passenger | freight | empty]
    owl.AllDisjoint([passenger, freight, empty])

    war_train, passenger_train, freight_train, long_train = declare("WarTrain PassengerTrain FreightTrain LongTrain")
    rural_train, mixed_train, empty_train, long_freight = declare("RuralTrain MixedTrain EmptyTrain LongFreightTrain")
    suffices(has.some(reinforced) & has.some(passenger), war_train)
    suffices(has.some(passenger & long) | has.min(2, passenger), passenger_train)
    suffices(has.min(2, freight), freight_train)
    suffices(has.min(2, long) | has.min(3, wagon), long_train)
    suffices(has.some(empty) & has.some(passenger | freight) & owl.Not(has.some(long)), rural_train)
    suffices(has.some(freight) & has.some(passenger) & has.some(empty), mixed_train)
    empty_train.equivalent_to = [has.only(empty | locomotive) & has.some(empty)]
    long_freight.equivalent_to = [long_train & freight_train]

    type_a, type_b, type_c = declare("TypeA TypeB TypeC")
    type_a.equivalent_to = [war_train | empty_train]
    type_b.equivalent_to = [passenger_train | long_freight]
    type_c.equivalent_to = [rural_train | mixed_train]


if __name__ == "__main__":
    for author in (fashion, trains):
        written = owl.World().get_ontology(f"https://example.org/cadnn-xai/{author.__name__}#")
        with written:
            author(written)
        written.save(str(BUNDLED / f"{author.__name__}.owl"), filter=lambda graph, s, p, o, d: o != owl.owl_thing)
