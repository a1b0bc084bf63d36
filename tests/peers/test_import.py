"""Files that PyTorch and we exported come back with their answers, and bad ones are refused."""

import numpy as np
import onnx
import pytest
import torch
from firmware import answers
from harness import nas
from models import EVERY_LAYER, predictions, train, train_on_values, train_on_whistles
from torch import nn


class Sum(nn.ModuleList):
    def forward(self, x):
        return self[0](x) + self[1](x)


def unit(inputs, outputs, kernel, stride=1, groups=1, activation=nn.ReLU6):
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), activation())


def networks():
    torch.manual_seed(1)
    pooled = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5)]
    inverted = nn.Sequential(unit(8, 24, 1), unit(24, 24, 3, groups=24), unit(24, 8, 1, activation=nn.Identity))
    resnet = [unit(3, 4, 7, 2, activation=nn.ReLU), nn.MaxPool2d(3, 2, 1), Sum([unit(4, 8, 3, 2), unit(4, 8, 1, 2)])]
    mobilenet = [unit(3, 8, 3, 2, activation=nn.Hardswish), unit(8, 8, 3, 2, 8), Sum([nn.Identity(), inverted])]
    series = [nn.ConstantPad1d((4, 0), 0), nn.Conv1d(2, 6, 3, dilation=2), nn.LeakyReLU(), nn.BatchNorm1d(6)]
    series += [nn.MaxPool1d(2), nn.Conv1d(6, 4, 3, groups=2), nn.Flatten(), nn.Linear(72, 5), nn.Tanh()]
    return {
        "resnet": (nn.Sequential(*resnet, *pooled), (3, 32, 28)),
        "mobilenet": (nn.Sequential(*mobilenet, *pooled), (3, 16, 16)),
        "series": (nn.Sequential(*series), (2, 40)),
        "flat": (nn.Sequential(nn.Unflatten(1, (2, 6, 5)), unit(2, 3, 3), nn.Flatten(), nn.Linear(90, 5)), (60,)),
    }


def export(network, shape, path):
    torch.onnx.export(network.eval(), (torch.zeros(1, *shape),), path, dynamo=False)
    return path


def values(model, inputs):
    return np.array([line["values"] for line in predictions(model, inputs)])


@pytest.mark.parametrize("name", networks())
def test_pytorch_networks_answer_alike_in_every_form(tmp_path, name):
    network, shape = networks()[name]
    x, inputs = 4 * torch.randn(20, *shape), tmp_path / "x.npy"
    np.save(inputs, x.numpy())
    nas("import", export(network, shape, tmp_path / "n.onnx"), "--out", tmp_path, "--data", inputs)
    expected = network(x).detach().numpy()
    np.testing.assert_allclose(values(tmp_path, inputs), expected, atol=1e-4)
    nas("export", tmp_path, "--c", tmp_path, "--onnx", tmp_path / "m.onnx", "--tflite", tmp_path / "m.tflite")
    last = (x.reshape(-1, 2, 6, 5) if name == "flat" else x).movedim(1, -1).flatten(1).tolist()
    in_int8 = np.array([scores for _, scores in answers(tmp_path, last)])
    np.testing.assert_allclose(in_int8, expected, atol=0.05 * np.ptp(expected))
    nas("import", tmp_path / "m.onnx", "--out", tmp_path / "again")
    np.testing.assert_allclose(values(tmp_path / "again", inputs), expected, atol=1e-4)
    assert "own scales" in nas("import", tmp_path / "m.tflite", "--out", tmp_path / "again").stdout
    nas("export", tmp_path / "again", "--c", tmp_path)
    again = np.array([scores for _, scores in answers(tmp_path, last)])
    np.testing.assert_allclose(again, in_int8, atol=0.03 * np.ptp(expected))


def test_our_exports_come_back_with_their_front_ends(tmp_path, bars):
    pictures = np.frombuffer((bars / "t10k-images-idx3-ubyte").read_bytes()[16:], np.uint8).reshape(-1, 16, 16)
    np.save(tmp_path / "bars.npy", pictures)
    for model, inputs, key, formats in [
        (train(tmp_path / "p", bars, [16, 16, 1], EVERY_LAYER), "bars.npy", "class", ["onnx", "tflite"]),
        (train_on_whistles(tmp_path / "s"), "s/whistles", "class", ["onnx"]),
        (train_on_values(tmp_path, 1000)[0], "values.csv", "value", ["onnx"]),
    ]:
        before = [line[key] for line in predictions(model, tmp_path / inputs)]
        for kind in formats:
            nas("export", model, f"--{kind}", tmp_path / "file")
            nas("import", tmp_path / "file", "--out", tmp_path / "back")
            after = [line[key] for line in predictions(tmp_path / "back", tmp_path / inputs)]
            same = np.isclose(before, after, atol=1e-3) if key == "value" else np.equal(before, after)
            assert same.mean() >= (1 if kind == "onnx" else 0.97)


def test_all_ops_that_we_lack_are_named(tmp_path):
    network = nn.Sequential(nn.Conv2d(1, 2, 3), nn.ELU(), nn.ConvTranspose2d(2, 2, 2), nn.Softplus())
    said = nas("import", export(network, (1, 8, 8), tmp_path / "n.onnx"), "--out", tmp_path, status=2).stderr
    assert all(f"{name}: we have no such op, at node" in said for name in ("Elu", "ConvTranspose", "Softplus"))


def test_weights_lie_in_the_folder_and_files_are_whole(tmp_path):
    path = export(nn.Linear(40, 30), (40,), tmp_path / "n.onnx")
    (tmp_path / "cut").write_bytes(path.read_bytes()[:999])
    assert "cut short" in nas("import", tmp_path / "cut", "--out", tmp_path, status=2).stderr
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(1 << 30)
    assert "the limit is 256 MiB" in nas("import", tmp_path / "huge", "--out", tmp_path, status=2).stderr
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights")
    nas("import", path, "--out", tmp_path / "read")
    model = onnx.load(path, load_external_data=False)
    (tmp_path / "read/link").symlink_to(tmp_path / "weights")
    for location in ("../weights", str(tmp_path / "weights"), "link"):
        model.graph.initializer[0].external_data[0].value = location
        (tmp_path / "read/n.onnx").write_bytes(model.SerializeToString())
        assert "own folder" in nas("import", tmp_path / "read/n.onnx", "--out", tmp_path, status=2).stderr
