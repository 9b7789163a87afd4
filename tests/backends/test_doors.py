"""What is said of other frameworks' models when their extra is missing. These need no extra."""

import pickle
import sys

import pytest
from helpers import python


@pytest.mark.parametrize(
    ("name", "extra"), [("model.onnx", "onnx"), ("model.pt2", "torch"), ("folder", "torch"), ("hf://a/b", "torch")]
)
def test_a_missing_extra_is_named(cli, tmp_path, monkeypatch, name, extra):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "onnx", None)
    (tmp_path / "folder").mkdir()
    for file in ("model.onnx", "model.pt2", "folder/config.json", "folder/model.safetensors"):
        (tmp_path / file).write_text("{}")
    for arguments in (["map", name, "-o", "out"], ["inspect", name]):
        code, _, errors = cli(*arguments)
        assert code == 2 and f"{name}: needs onnx" in errors and f"cadnn-xai[{extra}]" in errors


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


def test_a_pickled_model_is_refused_unopened_with_the_lines_that_export_it(cli, tmp_path):
    (tmp_path / "model.pt").write_bytes(pickle.dumps(Trap(tmp_path / "ran")))
    code, _, errors = cli("map", tmp_path / "model.pt", "-o", tmp_path / "out", "--unsafe")
    assert code == 2 and "torch.export.export(" in errors and "torch.export.save(" in errors
    assert not (tmp_path / "ran").exists()


def test_onnx_runtime_is_told_to_report_nothing(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    assert python("import cadnn_xai, os; print(os.environ['ORT_DISABLE_TELEMETRY'])").strip() == "1"
