import json

import huggingface_hub
import keras
import numpy as np
import pytest
from published_resnets import DEVIATION, MEAN, stages_by_numpy, write_resnet
from safetensors.numpy import save_file

import cadnn_xai as cx
from cadnn_xai.training.backbones import Backbone
from cadnn_xai.training.pretrained import read_pretrained
from cadnn_xai.training.resnet import resnet_stages


def stages_by_keras(name, image, frozen=0):
    images = keras.Input(image.shape)
    model = keras.Model(images, resnet_stages(images, read_pretrained(str(name)), 4, frozen))
    return [np.asarray(stage[0]) for stage in model(image[None].astype(np.float32), training=False)]


@pytest.mark.parametrize(("bottleneck", "shape"), [(False, (38, 45, 3)), (True, (40, 33, 1))])
def test_each_stage_computes_what_numpy_does_whether_frozen_or_not(tmp_path, bottleneck, shape):
    tensors, image = write_resnet(tmp_path, bottleneck), np.random.default_rng(0).integers(0, 256, shape)
    for stage, expected in zip(stages_by_keras(tmp_path, image, 2), stages_by_numpy(tensors, image), strict=True):
        assert expected.std() > 0.1
        np.testing.assert_allclose(stage, expected, atol=1e-4)


@pytest.mark.parametrize(
    "stated",
    [
        {"image_mean": MEAN, "image_std": DEVIATION},
        {
            "image_mean": [255 * part for part in MEAN],
            "image_std": [255 * part for part in DEVIATION],
            "do_rescale": False,
        },
    ],
)
def test_the_preprocessors_own_statistics_are_used(tmp_path, stated):
    tensors, image = write_resnet(tmp_path, pretrained_cfg={}), np.random.default_rng(0).integers(0, 256, (32, 32, 3))
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(stated))
    np.testing.assert_allclose(stages_by_keras(tmp_path, image)[0], next(stages_by_numpy(tensors, image)), atol=1e-4)


# The mean and the maximum of each stage, from timm 1.0.32 and transformers 5.27.1 on PyTorch 2.13.
BY_PYTORCH = {
    "timm/resnet18.a1_in1k": [[2.82847, 31.97017], [1.604654, 24.03267], [1.153624, 21.78741], [0.187756, 8.27347]],
    "microsoft/resnet-50": [[0.841984, 13.84466], [1.613258, 40.54914], [1.017736, 49.00842], [0.106699, 9.22179]],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BY_PYTORCH)
def test_published_resnets_compute_what_they_do_in_pytorch(name):
    try:
        huggingface_hub.hf_hub_download(name, "model.safetensors")
    except Exception as error:
        pytest.skip(f"Hugging Face cannot be reached: {error}")
    y, x, channel = np.indices((75, 90, 3))
    stages = stages_by_keras(f"hf://{name}", (y * y + 3 * x * (channel + 1) + x * y // 5) % 256, frozen=1)
    np.testing.assert_allclose([[stage.mean(), stage.max()] for stage in stages], BY_PYTORCH[name], rtol=1e-4)


def test_a_name_goes_to_the_hubs_client_with_its_revision(tmp_path, monkeypatch):
    def download(repository, file, revision):
        if (repository, revision) != ("owner/tiny", "v2"):
            raise OSError("404 Not Found")
        return tmp_path / file

    write_resnet(tmp_path)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert read_pretrained("hf://owner/tiny@v2").sha256 == read_pretrained(str(tmp_path)).sha256
    with pytest.raises(cx.InputError, match=r"hf://owner/tiny: .* give a folder .*404"):
        read_pretrained("hf://owner/tiny")


def without(folder, tensors, key):
    save_file({name: tensor for name, tensor in tensors.items() if name != key}, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder, _: (folder / "model.safetensors").unlink(), "has no model.safetensors"),
        (lambda folder, _: (folder / "model.safetensors").write_text("version https://git-lfs"), "git lfs pull"),
        (lambda folder, _: (folder / "config.json").write_text("{"), "config.json: is cut short"),
        (lambda folder, _: write_resnet(folder, architecture="resnetblur18"), r"\(resnetblur18\) is not a plain"),
        (lambda folder, _: write_resnet(folder, model_type="resnet", downsample_in_bottleneck=True), "not a plain"),
        (lambda folder, tensors: without(folder, tensors, "layer2.1.bn2.bias"), "lack layer2.1.bn2.bias"),
        (lambda folder, tensors: without(folder, tensors, "layer2.1.conv1.weight"), "lack layer2.1.conv1.weight"),
    ],
)
def test_a_folder_that_is_not_a_whole_plain_resnet_is_refused(tmp_path, damage, cause):
    damage(tmp_path, write_resnet(tmp_path))
    with pytest.raises(cx.InputError, match=cause):
        cx.build_classifier((32, 32, 3), 2, backbone=str(tmp_path))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"source": "timm/resnet18.a1_in1k"}, "Unknown backbone .* hf://"),
        ({"source": "cnn", "freeze": 2}, "need a pretrained backbone"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, cause):
    with pytest.raises(cx.InputError, match=cause):
        Backbone(**options)
