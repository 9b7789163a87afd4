"""An explainer's folder, and its export."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..backends.doors import load_network
from ..backends.network import Network
from ..errors import InputError
from ..io.files import PathLike, staged
from ..logic.engine.diagram_rows import DiagramRow
from ..logic.justify.justifier import Justifier
from ..manifest import MANIFEST, SavedExplainer, SavedNetwork, Settings, read_manifest, write_manifest
from ..places import MAPS
from ..scores import UNFAMILIARITY
from . import familiarity, located, proof
from .familiarity import Familiarity
from .graft import GraftNetwork
from .graft_head import GraftHead
from .proof import PromiseProof
from .provenance import Provenance

if TYPE_CHECKING:
    from .explainer import Explainer


def _manifest(explainer: "Explainer", folder: Path) -> SavedExplainer:
    return {
        **explainer.justifier.write(folder),
        "image_shape": explainer.image_shape,
        **explainer.provenance.describe(),
        "seed": explainer.settings["seed"],
        "settings": explainer.settings,
        "versions": {name: version(name) for name in ("cadnn-xai", "numpy")} | explainer.network.versions(),
    }


def save(explainer: "Explainer", path: PathLike, force: bool) -> None:
    network = explainer.network
    with staged(path, force) as draft:
        saved = SavedNetwork(kind=network.kind, models=network.write(draft), arguments=network.describe())
        if explainer.familiarity:
            explainer.familiarity.write(draft)
        if explainer.proof:
            explainer.proof.write(draft)
        explainer.provenance.write(draft)
        write_manifest(draft, {"network": saved, **_manifest(explainer, draft)})


def load(
    folder: Path, custom_objects: Mapping[str, Any] | None, safe_mode: bool
) -> tuple[Network, Justifier, Settings, Provenance, Familiarity | None, PromiseProof | None]:
    """The fields of an `Explainer`."""
    manifest = read_manifest(folder)
    if "network" not in manifest:
        raise InputError(f"{folder}: is an export, for serving. Give the explainer that it was exported from.")
    files = {
        stem: folder / name for name in manifest["files"] if (stem := Path(name).stem) in manifest["network"]["models"]
    }
    arguments, justifier = manifest["network"]["arguments"], Justifier.from_manifest(folder, manifest)
    places = files.pop(located.STEM, None)
    network = load_network(files, manifest["image_shape"], arguments, custom_objects, safe_mode)
    if places:
        network = located.LocatedNetwork.read(network.classifier, places, arguments)
    if "steps" in arguments:
        schema = replace(justifier.schema, class_scores=arguments["class_scores"])
        network = GraftNetwork(network, GraftHead([DiagramRow(*row) for row in arguments["steps"]], schema))
    familiar = Familiarity.read(folder) if familiarity.FILE in manifest["files"] else None
    proved = PromiseProof.read(folder) if proof.FILE in manifest["files"] else None
    return network, justifier, manifest["settings"], Provenance.read(folder, manifest), familiar, proved


def export(explainer: "Explainer", path: PathLike, force: bool) -> Path:
    folder = Path(path).parent if Path(path).is_file() else Path(path)
    if (folder / MANIFEST).is_file() and any([*folder.glob("*.keras"), *folder.glob("classifier.onnx")]):
        raise InputError(f"{folder}: holds an explainer, whose files an export would replace. Name another folder.")

    def serve(images: Any, xp: Any) -> dict[str, Any]:
        outputs = explainer.network.traced(images, xp)
        served = {key: outputs[key] for key in ("classes", "concepts")}
        if finder := explainer.network.finder:
            served[MAPS] = finder.by_concept(outputs[MAPS], len(explainer.concepts), xp)
        if explainer.familiarity:
            served[UNFAMILIARITY] = explainer.familiarity.distances(images, outputs["features"], xp)
        if (reviewer := explainer.justifier.reviewer()).rule.rows:
            served["review"] = reviewer.needed(served["classes"], served["concepts"], served.get(UNFAMILIARITY), xp)
        return served

    return explainer.network.export(
        serve, lambda draft: write_manifest(draft, _manifest(explainer, draft)), path, force
    )
