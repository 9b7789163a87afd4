"""Write one ONNX file, which any runtime serves without this package."""

import tempfile
from pathlib import Path

from ...io.embedded import EXPORTED_FILE, ONNX_SUFFIX, embed
from ...io.files import check_destination, check_file_destination, drafted
from ..network import Describing, Serving
from . import arrays
from .classifier import IMAGES, OnnxClassifier
from .graph import GraphBuilder


def write_export(classifier: OnnxClassifier, serve: Serving, describe: Describing, file: Path, force: bool) -> Path:
    """One file. Given a folder, it goes in there under the name that model servers look for."""
    if file.suffix.lower() != ONNX_SUFFIX:
        check_destination(file, force)
        file /= EXPORTED_FILE
    check_file_destination(file, force)
    graph = GraphBuilder(classifier.layout["opset"], classifier.layout["batch_size"])
    model = graph.finished(serve(graph.input(IMAGES, classifier.image_shape), arrays))
    with tempfile.TemporaryDirectory() as folder:
        describe(Path(folder))
        embed(Path(folder), model)
    with drafted(file) as draft:
        draft.write_bytes(model.SerializeToString())
    return file
