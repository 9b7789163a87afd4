"""The one thing that both papers produce: a network with named outputs, and the ontology that relates the names."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..backends.batching import in_batches
from ..backends.network import Network
from ..backends.overriding import evened, overridden
from ..data.dataset import ConceptDataset, Images, as_images
from ..data.readers.cropping import cropped_to_masks
from ..data.readers.images import find_images, read_images
from ..data.readers.rereading import read_again
from ..data.requirements import require_full_range
from ..errors import InputError, listing, raise_all
from ..io.files import PathLike
from ..io.progress import track
from ..io.storage import Array
from ..logic.justify.explanation import Explanation
from ..logic.justify.inquiry import TIME_LIMIT
from ..logic.justify.justifier import Justifier
from ..logic.justify.ontology import Ontology
from ..manifest import Promise, Settings
from ..places import GUESSES, MAPS
from ..scores import UNFAMILIARITY, Schema, Scores
from . import answer_files, evidence, saving, streaming
from .familiarity import Familiarity
from .occlusion import object_maps, patch_and_stride
from .overrides import Interventions, overrides_for
from .proof import PromiseProof
from .provenance import Provenance

_OUTPUTS = ("classes", "concepts")
ImageSource = Images | PathLike | Sequence[PathLike]


@dataclass(frozen=True, eq=False, repr=False)
class Explainer:
    """Made by `fit_mappings`, `fit_cadnn` or `Explainer.load`. One can be shared between threads, and pickled.

    Wherever a method takes images, they are (N, H, W, C) or (N, H, W) pixels from 0 to 255, or files and folders.

    Attributes:
        classes, concepts: tuples of names, in column order.
        ontology: the `Ontology`.
        image_shape: (H, W, C).
        settings: how it was fitted, with the seed, the training history, and what each mapping network reads.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> cx.fit_cadnn(train, backbone="mlp", epochs=1).save("garments")
    >>> explainer = cx.Explainer.load("garments")
    >>> explainer.predict(test.images[:5])["concepts"].shape
    (5, 10)
    >>> (explanation,) = explainer.explain(test.images[:1], target="Shoe", intervene={"Sandal": True})
    >>> explanation.status
    'justified'
    """

    network: Network
    justifier: Justifier
    settings: Settings
    provenance: Provenance
    familiarity: Familiarity | None
    proof: PromiseProof | None = None

    @property
    def schema(self) -> Schema:
        return self.justifier.schema

    @property
    def classes(self) -> tuple[str, ...]:
        return self.schema.classes

    @property
    def concepts(self) -> tuple[str, ...]:
        return self.schema.concepts

    @property
    def ontology(self) -> Ontology:
        return self.justifier.ontology

    @property
    def image_shape(self) -> tuple[int, ...]:
        return self.network.classifier.image_shape

    @property
    def promise(self) -> Promise:
        """What is promised of the answers whose `review` is empty. Its `risk` is None if nothing is."""
        return self.justifier.promise

    def proved_anew(self) -> Self:
        """With its promise proved anew, if its thresholds or its doubted concepts have changed."""
        if self.proof is None or self.justifier.is_as_proved:
            return self
        return replace(self, justifier=self.proof.applied(self.justifier))

    @cached_property
    def fingerprint(self) -> str:
        """The same for explainers that give the same scores under the same names, whatever tests they have had."""
        digest = hashlib.sha256(json.dumps([asdict(self.schema), self.network.describe()], sort_keys=True).encode())
        for weights in self.network.weights():
            digest.update(weights.tobytes())
        return digest.hexdigest()[:32]

    def with_evidence(self, audit: Mapping[str, Any]) -> Self:
        """A copy that keeps what `evaluate` found: `trust`, `findings`, the follow rate and the refuted concepts.

        What was known before stands, unless this audit could test it again. Doubted concepts change the first
        reasons, so the promise is proved anew.
        """
        if not isinstance(audit, Mapping) or audit.get("fingerprint") != self.fingerprint:
            raise InputError("This is no audit of this explainer. Give what `evaluate` returned for it.")
        return replace(self, justifier=evidence.after_audit(self.justifier, audit)).proved_anew()

    def as_read(self, data: ConceptDataset) -> ConceptDataset:
        """The data with its files read as the explainer's own were."""
        if not isinstance(data, ConceptDataset):
            raise InputError(f"The data must be a ConceptDataset, but it is a {type(data).__name__}.")
        if self.provenance.cropped_to and data.files is not None and not data.is_cropped:
            data = cropped_to_masks(data.replaced(masks=data.masks or self.provenance.cropped_to))
        resize, white_level = self.provenance.resize, data.white_level and self.provenance.white_level
        if data.files is None or (data.images.shape[1:], data.resize, data.white_level) == (
            self.image_shape,
            resize,
            white_level,
        ):
            return data
        return read_again(data.replaced(white_level=white_level), self.image_shape, resize)

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """For one batch of pixels: what `predict` gives, and any `free` neurons."""
        return self.outputs_and_features(images, overrides)[0]

    def outputs_and_features(
        self, images: np.ndarray, overrides: np.ndarray | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """`outputs`, and a vector that describes each image."""
        outputs = self.network.outputs(images, None if overrides is None else overrides[:, None])
        features = outputs.pop("features")
        unfamiliarity = {UNFAMILIARITY: self.familiarity.distances(images, features)} if self.familiarity else {}
        return outputs | unfamiliarity, features

    def __repr__(self) -> str:
        return f"<Explainer ({self.network.kind}): {listing(self.classes)}; {len(self.concepts)} concepts>"

    def pixels(self, images: ImageSource) -> Array:
        places: Any = [images] if isinstance(images, str | os.PathLike) else images
        if isinstance(places, Sequence) and places and isinstance(places[0], str | os.PathLike):
            files, provenance = find_images(places), self.provenance
            provenance.warn_if_cropped()
            pixels, problems = read_images(files, self.image_shape, provenance.resize, provenance.white_level)
            raise_all("The images", problems[:20])
            return pixels
        if (shape := getattr(images, "shape", None)) in (self.image_shape, self.image_shape[:2]):
            raise InputError(f"This is one image, of shape {shape}. Give a batch, such as image[None].")
        pixels = as_images(places)
        if tuple(pixels.shape[1:]) != self.image_shape:
            raise InputError(f"The images have shape {pixels.shape[1:]}, but this explainer takes {self.image_shape}.")
        if pixels.dtype.kind == "f":
            require_full_range(pixels)
        return pixels

    def overrides(self, intervene: Interventions, count: int) -> np.ndarray:
        return overrides_for(intervene, count, self.schema, self.ontology, self.network)

    def predict(self, images: ImageSource, *, intervene: Interventions | None = None) -> Scores:
        """`{"classes": (N, K), "concepts": (N, M)}`. The class scores are the classifier's own.

        A concept whose place is out of sight scores NaN.

        `intervene` maps a concept to a bool, a probability, or one value per image (NaN leaves it alone), and all that
        follows is recomputed. In an exclusive group, the concepts that are not set share the probability that is left.
        Values that contradict each other are refused.
        """
        if intervene and not self.network.levels:
            raise InputError(
                "This explainer cannot respond to an intervention: its classes are not computed from its concepts. "
                "Post-hoc concepts only watch the classifier. Intervene on a CADNN, or give the value to `explain`."
            )
        pixels = self.pixels(images)
        if not len(pixels):
            return self.schema.scores({key: np.empty((0, len(getattr(self, key))), np.float32) for key in _OUTPUTS})
        outputs = in_batches(self.outputs, pixels, *([self.overrides(intervene, len(pixels))] if intervene else []))
        scores = self.schema.scores({key: outputs[key] for key in outputs if key not in ("free", MAPS, GUESSES)})
        if finder := self.network.finder:
            scores.maps = finder.named(outputs[MAPS], self.concepts)
        return scores

    def observe(self, images: ImageSource, intervene: Interventions | None) -> tuple[Scores, np.ndarray | None]:
        """The scores to explain, and (N, M) booleans for those that were set. Post-hoc class scores stay."""
        pixels = self.pixels(images)
        scores = self.predict(pixels, intervene=intervene if self.network.levels else None)
        if not intervene or not len(pixels):
            return scores, None
        overrides = self.overrides(intervene, len(pixels))
        if not self.network.levels:
            read, groups = scores["concepts"], self.network.groups
            is_unknown = np.isnan(read) & np.isnan(overrides)
            scores["concepts"] = np.where(is_unknown, np.nan, overridden(evened(read, groups), overrides, groups))
        return scores, ~np.isnan(overrides)

    def explain(
        self,
        images: ImageSource,
        *,
        target: str | None = None,
        intervene: Interventions | None = None,
        time_limit: float = TIME_LIMIT,
        reading: str | None = None,
        reasons: int | str | None = None,
        why_not: str | None = None,
    ) -> list[Explanation]:
        """Justify each image's predicted class, or `target`, from its concepts. `time_limit` is in seconds an image.

        The other options are those of `Ontology.justify`. A new explainer reads the concepts jointly, gives three
        reasons, and says why the image is not in the runner-up class. `intervene` is as in `predict`, but a post-hoc
        explainer takes it too: there it replaces what was read, and the class scores stay.
        """
        rules = self.justifier.rules(reading, reasons, time_limit)
        for name in (target, why_not):
            if name is not None:
                self.ontology.expression(name)
        scores, given = self.observe(images, intervene)
        answers = self.justifier.stream(scores, rules, target, why_not, given)
        return list(track(answers, "Justifying", len(scores["classes"])))

    stream = streaming.stream
    write_answers = answer_files.write_answers

    def occlude(
        self, images: ImageSource, *, patch: int | None = None, stride: int | None = None
    ) -> dict[str, np.ndarray]:
        """`{"classes": (N, K, H, W), "concepts": (N, M, H, W)}`: the pixels that each score rests on.

        These are the maps of `explain --occlusion` and of the report: how far the score's log odds fall when a region
        is given the colour of the background. A square of side `patch` (by default, a sixth of the image's mean side)
        moves `stride` pixels at a time (by default, half the patch).
        """
        pixels, (patch, stride) = self.pixels(images), patch_and_stride(self.image_shape, patch, stride)
        maps = np.empty((len(pixels), len(self.classes) + len(self.concepts), *self.image_shape[:2]), np.float32)
        for index in track(range(len(pixels)), "Occluding"):
            maps[index] = object_maps(self.predict, pixels[index], patch, stride)
        return dict(zip(_OUTPUTS, np.split(maps, [len(self.classes)], axis=1), strict=True))

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write a folder that `Explainer.load` reads. `force` allows one that already holds files."""
        saving.save(self, path, force)

    @classmethod
    def load(cls, path: PathLike, *, custom_objects: Mapping[str, Any] | None = None, safe_mode: bool = True) -> Self:
        """Read a saved explainer. The options are Keras's, for a classifier with code of its own."""
        return cls(*saving.load(Path(path), custom_objects, safe_mode))

    def export(self, path: PathLike, *, force: bool = False) -> Path:
        """Write a model from `images` to `classes`, `concepts`, `unfamiliarity` and `review`, and return where it is.

        If concepts are read at their places, it gives their `maps` too.
        `review` is true just where an explanation's has a cause, unless that is the time limit. It is left out if the
        ontology was too intricate to compile, or the explainer was saved by an earlier release.

        A Keras model's is a SavedModel's folder. Any other's is one ONNX file: `path`, or `model.onnx` in that folder.
        `Justifier.load` reads either.
        """
        return saving.export(self, path, force)
