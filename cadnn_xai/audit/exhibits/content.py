"""All that the page's scripts show, as plain data: images with their labels, and each method's cards and views."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from ...data.copies.search import pixel_digests
from ...data.dataset import ConceptDataset
from ...data.edits.edit import Edits
from ...data.edits.pairs import Pairs
from ...data.readers.chosen import CHOSEN_BY
from ...data.readers.corrections import checksum, short_names
from ...explainer.explainer import Explainer
from ...explainer.occlusion import all_log_odds
from ...explainer.plain import PLAIN
from ...io.files import PathLike
from ...io.pictures import MOST_PIXELS, Album
from ...io.progress import track
from ...logic.justify.explanation import Explanation
from ...scores import Scores
from ..results import Audit, Comparison, Exhibits
from ..suspect_labels import SuspectLabel, is_exhaustive, suspect_labels
from . import changes
from .cards import Deck
from .of_data import data_exhibits
from .originals import Originals
from .suspects import patch_exhibits, spread_exhibits
from .to_label import including, worth_labelling
from .views import ScoredColumns, class_views, commonest_reasons, concept_views

Content = dict[str, Any]
MOST_BROWSED, MOST_SHOWN, MOST_SUSPECT_LABELS = 20_000, 4_000, 500
_PICTURE_CHARACTERS, _ORIGINAL_CHARACTERS = 9_000_000, 2_000_000
# Cards times names, over all methods, and pixels under the maps of one method. They bound the time taken.
_CARD_BUDGET, _FEWEST_SHOWN = 1_200_000, 300
_MAP_BUDGET, _FEWEST_MAPPED, _MOST_MAPPED = 250_000, 8, 60
_SECONDS_A_CARD, _MOST_QUESTIONS = 5, 100
_IMAGES_A_MAP = 400  # in a check, which is meant to be quick: one map costs as much as 150 images
_MORE_MAPS = " `cadnn-xai explain --html` draws them for any other."


def frame(explainers: Sequence[Explainer]) -> Content:
    """The names that any explainer has, classes first, and those that are one choice."""
    classes = dict.fromkeys(name for explainer in explainers for name in explainer.classes)
    names = list(dict.fromkeys([*classes, *(name for explainer in explainers for name in explainer.concepts)]))
    groups: list[list[int]] = []
    for explainer in explainers:
        for group in ([explainer.classes] if explainer.schema.exclusive else []) + list(explainer.schema.groups):
            if not {*(members := list(map(names.index, group)))} & {member for other in groups for member in other}:
                groups.append(members)
    height, width = explainers[0].image_shape[:2]
    return {"names": names, "classCount": len(classes), "groups": groups, "size": [width, height]}


def _in_turns(*rankings: Sequence[int]) -> list[int]:
    """The first of each ranking, then the second of each, and so on, with no row twice."""
    return list(dict.fromkeys(row for turn in zip_longest(*rankings) for row in turn if row is not None))


class _Method:
    def __init__(
        self, explainer: Explainer, audit: Audit, data: ConceptDataset, names: list[str], scores: Scores | None
    ) -> None:
        self.explainer, self.audit, self.data = explainer, audit, data
        self.scores, self.is_plain = scores or explainer.predict(data.images), explainer.network.kind == PLAIN
        outputs = (*explainer.classes, *explainer.concepts)
        read = explainer.justifier.read(self.scores, reading=audit["reading"], time_limit=_SECONDS_A_CARD)
        unseen = np.isnan(np.hstack([self.scores["classes"], self.scores["concepts"]]))
        self.reading = ScoredColumns(
            outputs,
            list(map(names.index, outputs)),
            len(explainer.classes),
            explainer.schema.exclusive,
            all_log_odds(self.scores),
            np.hstack([self.scores.predicted, read]),
            np.where(unseen, np.nan, data.labels(outputs)),
        )
        self.classes, self.concepts = class_views(self.reading, audit), concept_views(self.reading)

    def least_sure(self) -> list[int]:
        return list(np.argsort(np.abs(self.reading.odds[:, : self.reading.class_count]).min(axis=1)).tolist())

    def examples(self) -> list[int]:
        views = [
            *self.classes,
            *(confusion for view in self.classes for confusion in view["confusions"]),
            *self.concepts,
        ]
        return _in_turns(*(strip["rows"] for view in views for strip in view["strips"]))

    def _explained(self, rows: Sequence[int]) -> Iterator[Explanation]:
        justifier = self.explainer.justifier
        return justifier.stream(self.scores.subset(rows), justifier.rules(self.audit["reading"], 3, _SECONDS_A_CARD))

    def cards(self, rows: list[int], suspects: Sequence[SuspectLabel], names: list[str], album: Album) -> Content:
        deck, predicted = Deck(self.explainer, names, album), self.scores.predicted
        explained = [None] * len(rows) if self.is_plain else track(self._explained(rows), "Writing cards", len(rows))
        explanations, probabilities = dict(zip(rows, explained, strict=True)), self.scores.class_probabilities
        for row, explanation in explanations.items():
            if explanation is None:
                distances = self.scores.unfamiliarity
                deck.add_plain(row, probabilities[row], predicted[row], distances is not None and distances[row] > 1)
            else:
                deck.add(row, explanation, predicted[row])
            # What the explainer was saved knowing gives way to this audit's findings, which the card repeats.
            deck.cards[row]["caveat"] = None
        accused = {suspect.row: [names[column] for column in suspect.suggested] for suspect in reversed(suspects)}
        doubtful = sorted(rows, key=lambda row: -deck.cards[row]["doubt"])
        first = _in_turns(doubtful, [suspect.row for suspect in suspects], self.examples())
        count = int(np.clip(_MAP_BUDGET // np.prod(self.explainer.image_shape[:2]), _FEWEST_MAPPED, _MOST_MAPPED))
        count = min(count, max(_FEWEST_MAPPED, len(self.data) // _IMAGES_A_MAP)) if self.is_plain else count
        for row in track([row for row in first if row in explanations][:count], "Mapping"):
            deck.add_maps(row, self.data.images[row], explanations[row], accused.get(row, ()))
        asking = {row: answer for row in doubtful if (answer := explanations[row]) and answer.review}
        deck.add_questions(self.data.images, dict(islice(asking.items(), _MOST_QUESTIONS)))
        for view in self.classes:
            view |= commonest_reasons(deck.cards, names[view["name"]])
        return deck.content() | {"classes": self.classes, "concepts": self.concepts}

    def changes(self, pairs: Sequence[Pairs], scored: ConceptDataset, album: Album) -> Content:
        explainer, edits = self.explainer, list(self.audit["edits"])
        for number, (name, view) in enumerate(zip(explainer.concepts, self.concepts, strict=True)):
            view["pairs"], view["edits"] = changes.concept_pairs(explainer, pairs, name, album), []
            if number < changes.MOST_EDITED_CONCEPTS and album.size < _PICTURE_CHARACTERS / 4:
                strongest = self.data.subset(view["strips"][0]["rows"][:1])
                view["edits"] = changes.concept_edits(explainer, edits, strongest, name, album)
        return {
            "edits": changes.edit_exhibits(explainer, self.audit, self.data, album),
            "spread": spread_exhibits(explainer, self.audit["spread"] or (), scored, album),
            "patches": patch_exhibits(explainer, self.audit["patches"] or (), scored, album),
        }


def _suspects(methods: Sequence[_Method], labels: np.ndarray, groups: list[list[int]]) -> list[SuspectLabel]:
    """The methods vote, by their mean log odds."""
    total, votes = np.zeros(labels.shape), np.zeros(labels.shape[1])
    for method in methods:
        total[:, method.reading.positions] += method.reading.odds
        votes[method.reading.positions] += 1
    labels = np.where(total == 0, np.nan, labels)  # what no method saw is no ground against its label
    return suspect_labels(total / votes, labels, groups, MOST_SUSPECT_LABELS)


def _add_originals(images: Mapping[int, Content], data: ConceptDataset, album: Album) -> None:
    """For the first images."""
    originals, limit = Originals(data), album.size + _ORIGINAL_CHARACTERS
    for row, image in images.items():
        if album.size > limit or (pixels := originals.read(row, MOST_PIXELS)) is None:
            break
        image["original"] = album.add(pixels)


def _images(data: ConceptDataset, labels: np.ndarray, wanted: Sequence[int], rows: np.ndarray, album: Album) -> Content:
    """As many of `wanted` as there is room for. `rows` has each image's row in the user's data."""
    names = [f"image {row}" for row in rows] if data.files is None else short_names(list(data.files))
    texts, images = np.array(list("01?"))[np.nan_to_num(labels, nan=2).astype(int)], {}
    for row in track(wanted, "Packing images"):
        if album.size > _PICTURE_CHARACTERS:
            break
        images[row] = {"name": names[row], "picture": album.add(data.images[row]), "labels": "".join(texts[row])}
        if data.files is not None and Path(data.files[row]).is_file():
            images[row]["checksum"] = checksum(data.files[row])
    _add_originals(images, data, album)
    return {"images": images, "hasFiles": data.files is not None}


def _left_out(content: Content, total: int, browsed: int, is_searched: bool) -> list[str]:
    shown, first, notes = len(content["images"]), content["methods"][0], []
    if browsed < total:
        notes.append(f"Classes, concepts and the queue draw on a random {browsed:,} of the {total:,} images.")
    if shown < browsed:
        notes.append(
            f"The page holds {shown:,} of {browsed:,} images: the most doubtful, those with suspect labels, and the "
            "first examples of each class. Search finds only these."
            + " Counts of reasons are among them too."
            * (not content["isPlain"])
        )
    if (mapped := sum(bool(card["maps"]) for card in first["cards"].values())) < shown:
        notes.append(f"Maps are drawn for {mapped:,} images.{_MORE_MAPS * (not content['isPlain'])}")
    if sum(bool(card["review"]) for card in first["cards"].values()) > _MOST_QUESTIONS:
        notes.append(f"Only the {_MOST_QUESTIONS} most doubtful answers have a question to answer on their card.")
    if len(content["suspects"]) == MOST_SUSPECT_LABELS:
        notes.append(f"The queue stops at {MOST_SUSPECT_LABELS} suspect labels.")
    if (edited := sum(bool(view["edits"]) for view in first["concepts"])) < len(first["concepts"]):
        notes.append(f"The built-in edits are pictured for the first {edited} of {len(first['concepts'])} concepts.")
    if is_searched:
        notes.append("The search for patches tried a few images of each class. `cadnn-xai shortcuts` searches further.")
    return notes


def _content(
    audits: Mapping[str, Audit],
    explainers: Mapping[str, Explainer],
    scored: ConceptDataset,
    data: ConceptDataset,
    pairs: Mapping[str, Sequence[Pairs]],
    seed: int,
    scores: Mapping[str, Scores],
    album: Album,
    to_label: list[int],
) -> Content:
    content, total = frame([explainers[name] for name in audits]), len(data)
    names, rows = content["names"], np.union1d(np.random.default_rng(seed).permutation(total)[:MOST_BROWSED], to_label)
    rows = rows.astype(int)
    content["toLabel"] = np.searchsorted(rows, to_label).tolist()
    data = data if len(rows) == total else data.subset(rows)
    labels, known = data.labels(names), scores if len(rows) == total else {}
    methods = [_Method(explainers[name], audits[name], data, names, known.get(name)) for name in audits]
    content["isPlain"] = methods[0].is_plain
    suspects = _suspects(methods, labels, content["groups"])
    shown = [method.changes(pairs[name], scored, album) for name, method in zip(audits, methods, strict=True)]
    rankings = [ranking for method in methods for ranking in (method.least_sure(), method.examples())]
    most = int(np.clip(_CARD_BUDGET // len(names) // len(methods), _FEWEST_SHOWN, MOST_SHOWN))
    wanted = dict.fromkeys([*content["toLabel"], *_in_turns([suspect.row for suspect in suspects], *rankings)])
    content |= _images(data, labels, list(wanted)[:most], rows, album)
    suspects = [suspect for suspect in suspects if suspect.row in content["images"]]
    content["suspects"] = [{"row": suspect.row, "suggested": list(suspect.suggested.items())} for suspect in suspects]
    content["methods"] = [
        changed | method.cards(sorted(content["images"]), suspects, names, album)
        for method, changed in zip(methods, shown, strict=True)
    ]
    # A new report on the same images finds the corrections that the browser kept for an earlier one.
    identity = hashlib.sha256(json.dumps([names, total]).encode() + np.asarray(data.images[:8]).tobytes())
    return content | {
        "key": identity.hexdigest()[:16],
        "chosenBy": CHOSEN_BY,
        "total": total,
        "browsed": len(data),
        "exhaustive": [group[0] for group in content["groups"] if is_exhaustive(labels[:, group])],
        "leftOut": _left_out(content, total, len(data), methods[0].audit["patches"] is not None),
        "pictures": album.uris,
    }


def choose_exhibits(
    results: Comparison,
    explainers: Mapping[str, Explainer],
    scored: ConceptDataset,
    *,
    browsed: ConceptDataset | None = None,
    given: ConceptDataset | None = None,
    train: ConceptDataset | None = None,
    to_label_from: ConceptDataset | None = None,
    scores: Mapping[str, Scores] | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
) -> Exhibits:
    """For the first seed. `scored` is the images that the audits scored, and `browsed` any others to show.

    `given` and `train` are the data as the audits got them. `scores` has any that are known for the browsed images.
    The queue offers those of `to_label_from` that are worth labelling.
    """
    seed, audits = results["seeds"][0], {name: runs[0] for name, runs in results["methods"].items()}
    paired = {name: changes.sample_pairs(explainers[name], scored, edit, pairs, seed) for name in audits}
    browsed = scored if browsed is None else browsed
    album, scores, to_label = Album(), scores or {}, list[int]()
    if to_label_from:
        first = explainers[next(iter(audits))]
        browsed, to_label = including(browsed, to_label_from, worth_labelling(first, to_label_from, seed))
    of_data = [given and data_exhibits(explainers[name], audits[name], given, train, album) for name in audits]
    content = _content(audits, explainers, scored, browsed, paired, seed, scores, album, to_label)
    content["methods"] = [method | {"data": shown} for method, shown in zip(content["methods"], of_data, strict=True)]
    content["holdsScored"] = bool(np.isin(pixel_digests(scored.images), pixel_digests(browsed.images)).all())
    histories = [audit.get("history") or explainers[name].settings.get("history", []) for name, audit in audits.items()]
    return Exhibits(content, histories, scored.images)
