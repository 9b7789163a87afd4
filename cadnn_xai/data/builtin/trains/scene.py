"""What a train consists of, how one is sampled, and which labels it has."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

WIDTH, HEIGHT = 192, 48
LOCOMOTIVE_LENGTH = 20
BODIES = ("box", "trapezoid", "hexagon", "ellipse", "rounded", "reinforced")
ROOFS = ("open", "flat", "peaked", "saw")
FREIGHT = ("triangle", "inverted triangle", "diamond", "square", "rectangle", "hexagon", "cross")
_SHORT, _LONG = (25.0, 28.0), (37.0, 39.0)


@dataclass(frozen=True)
class Wagon:
    left: float
    length: float
    height: float
    body: str
    roof: str
    wheels: int
    coupler_height: float
    cargo: str | None
    cargo_count: int
    cargo_size: float
    cargo_offset: tuple[float, float]

    @property
    def long(self) -> bool:
        return self.length >= _LONG[0]

    @property
    def passenger(self) -> bool:
        return self.cargo == "circle"

    @property
    def freight(self) -> bool:
        return self.cargo in FREIGHT

    @property
    def empty(self) -> bool:
        return self.cargo is None

    @property
    def reinforced(self) -> bool:
        return self.body == "reinforced"


Wagons = tuple[Wagon, ...]


@dataclass(frozen=True)
class Train:
    """A whole picture. Lengths are in pixels of the default canvas; `style` seeds colours, texture and noise."""

    wagons: Wagons
    left: float
    rail: float
    tilt: float
    wall: float
    wheel_radius: float
    mirrored: bool
    style: int


def _some(wagons: Wagons, kind: str, at_least: int = 1) -> Wagons:
    matching = tuple(wagon for wagon in wagons if getattr(wagon, kind))
    return matching if len(matching) >= at_least else ()


def _every(*parts: Wagons) -> Wagons:
    return sum(parts, ()) if all(parts) else ()


def _rural(wagons: Wagons) -> Wagons:
    loaded = _some(wagons, "passenger") + _some(wagons, "freight")
    return () if _some(wagons, "long") else _every(_some(wagons, "empty"), loaded)


# Each rule returns the wagons that make its concept true. As in the paper's data, the ontology's sufficient
# conditions are read as definitions.
EVIDENCE: dict[str, Callable[[Wagons], Wagons]] = {
    "has some PassengerCar": lambda w: _some(w, "passenger"),
    "has some FreightWagon": lambda w: _some(w, "freight"),
    "has some EmptyWagon": lambda w: _some(w, "empty"),
    "has some LongWagon": lambda w: _some(w, "long"),
    "has some ReinforcedCar": lambda w: _some(w, "reinforced"),
    "has some OpenRoofCar": lambda w: tuple(wagon for wagon in w if wagon.roof == "open"),
    "WarTrain": lambda w: _every(_some(w, "reinforced"), _some(w, "passenger")),
    "EmptyTrain": lambda w: _some(w, "empty", len(w)),
    "PassengerTrain": lambda w: _some(w, "passenger", 2) or _some(_some(w, "long"), "passenger"),
    "FreightTrain": lambda w: _some(w, "freight", 2),
    "LongTrain": lambda w: w if len(w) >= 3 else _some(w, "long", 2),
    "RuralTrain": _rural,
    "MixedTrain": lambda w: _every(_some(w, "passenger"), _some(w, "freight"), _some(w, "empty")),
}
CONCEPTS = tuple(EVIDENCE)
CLASSES = ("TypeA", "TypeB", "TypeC")


def labels_of(wagons: Wagons) -> dict[str, bool]:
    holds = {name: bool(rule(wagons)) for name, rule in EVIDENCE.items()}
    return {
        "TypeA": holds["WarTrain"] or holds["EmptyTrain"],
        "TypeB": holds["PassengerTrain"] or (holds["LongTrain"] and holds["FreightTrain"]),
        "TypeC": holds["RuralTrain"] or holds["MixedTrain"],
        **holds,
    }


def sample_wagons(rng: random.Random) -> Wagons:
    wagons = []
    left = float(LOCOMOTIVE_LENGTH)
    for _ in range(rng.randint(1, 4)):
        wagon = Wagon(
            left=left + rng.uniform(2.5, 6),
            length=rng.uniform(*(_LONG if rng.random() < 1 / 3 else _SHORT)),
            height=rng.uniform(17, 21),
            body=rng.choice(BODIES),
            roof=rng.choice(ROOFS),
            wheels=rng.randint(2, 4),
            coupler_height=rng.uniform(1, 8),
            cargo=rng.choice((None, "circle", rng.choice(FREIGHT))),
            cargo_count=rng.randint(1, 3),
            cargo_size=rng.uniform(7.5, 11),
            cargo_offset=(rng.uniform(-1, 1), rng.uniform(-1, 1)),
        )
        wagons.append(wagon)
        left = wagon.left + wagon.length
    return tuple(wagons) if left <= WIDTH - 4 else sample_wagons(rng)


def place(wagons: Wagons, rng: random.Random) -> Train:
    """Everything that no label depends on is drawn here, apart from the wagons."""
    return Train(
        wagons,
        left=rng.uniform(2, WIDTH - 2 - wagons[-1].left - wagons[-1].length),
        rail=rng.uniform(35, 43),
        tilt=rng.uniform(-2.5, 2.5),
        wall=rng.uniform(1, 1.7),
        wheel_radius=rng.uniform(1.7, 2.6),
        mirrored=rng.random() < 0.5,
        style=rng.getrandbits(48),
    )


def single_changes(train: Train, rng: random.Random) -> Iterator[Train]:
    """The same picture with one thing changed: a wagon's cargo, body, roof or length, or the last wagon gone."""
    wagons = train.wagons
    for index, wagon in enumerate(wagons):
        options = [replace(wagon, cargo=cargo) for cargo in (None, "circle", rng.choice(FREIGHT))]
        options.append(replace(wagon, body="box" if wagon.reinforced else "reinforced"))
        options.append(replace(wagon, roof="flat" if wagon.roof == "open" else "open"))
        if wagon.long:
            options.append(replace(wagon, length=rng.uniform(*_SHORT)))
        for changed in options:
            if changed != wagon:
                yield replace(train, wagons=(*wagons[:index], changed, *wagons[index + 1 :]))
    if len(wagons) > 1:
        yield replace(train, wagons=wagons[:-1])
