"""Exported models in ONNX Runtime, against nas-predict."""

import json
import random

import numpy as np
import onnx
import onnxruntime
import pytest
import safetensors
from graphs import write_graph_model, write_inputs
from harness import ROOT, nas, sets, write_bars
from models import (
    PLAIN,
    DENSE,
    EVERY_LAYER,
    ODD_NAMES,
    SEQUENCE,
    predictions,
    swings,
    train,
    train_on_swings,
    train_on_values,
    train_on_whistles,
    whistle_clips,
    write_hard_numbers,
    write_log,
    write_table,
)
from sounds import write_whistles
from views import ROWS, TRANSFORMS, hum, train_on_bands, train_on_hums


def assert_agrees(model, inputs, file, dtype=np.float32, within=1e-4):
    path = model.with_suffix(".onnx")
    nas("export", model, "--onnx", path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    ours = np.array([line["probabilities"] for line in predictions(model, file)])
    for batch in (1, len(inputs)):
        assert np.abs(session.run(None, {"input": inputs[:batch].astype(dtype)})[0] - ours[:batch]).max() < within
    with safetensors.safe_open(model, "np") as opened:
        assert opened.metadata()["class_names"] == session.get_modelmeta().custom_metadata_map["class_names"]
        return json.loads(opened.metadata()["class_names"])


def check_on_noise(folder, shape, layers, dtype=np.uint8):
    generator = np.random.default_rng(1)
    labels = np.arange(100) % 10
    inputs = (generator.integers(0, 150, (100, *shape)) + 10 * labels[:, None, None, None]).astype(dtype)
    np.savez(folder / "data.npz", x=inputs, y=labels)
    model = train(folder, folder / "data.npz", shape, layers, epochs=2, classes=10, options=sets(data__layout="nhwc"))
    assert_agrees(model, inputs, folder / "data.npz")


@pytest.mark.parametrize("name", ["paper", "lenet", "odd", "resnet8", "separable"])
def test_the_five(tmp_path, name):
    check_on_noise(tmp_path, [32, 32, 3], json.loads((ROOT / f"networks/{name}.json").read_text())["layers"])


@pytest.mark.parametrize(
    ("config", "shape"), [("paper", [15, 18, 3]), ("default", [17, 14, 1]), ("default", [1, 60, 5])]
)
def test_random_networks(tmp_path, config, shape):
    options = ["--config", config, *sets(space__input=shape, space__seeds=[], limits__macs=1000000)]
    lines = nas("decode", "--json", *options, input=nas("decode", "--start", 6, *options).stdout).stdout.splitlines()
    networks = [network for network in map(json.loads, lines) if network["feasible"]]
    assert len(networks) >= 5
    for network in networks:
        check_on_noise(tmp_path, shape, network["architecture"]["layers"], np.float32 if shape[0] == 1 else np.uint8)


def test_a_graph_without_layers(tmp_path):
    write_inputs(tmp_path / "x.npy")
    assert_agrees(write_graph_model(tmp_path / "m.safetensors"), np.load(tmp_path / "x.npy"), tmp_path / "x.npy")


def test_several_members(tmp_path):
    model = train(tmp_path, write_bars(tmp_path / "bars"), [16, 16, 1], PLAIN, epochs=1, members=3)
    np.save(tmp_path / "x.npy", inputs := np.random.default_rng(1).integers(0, 256, (20, 16, 16, 1), np.uint8))
    assert_agrees(model, inputs, tmp_path / "x.npy")


def test_every_layer(tmp_path):
    check_on_noise(tmp_path, [16, 20, 3], EVERY_LAYER)


def test_a_table(tmp_path):
    model = train(tmp_path, write_table(tmp_path / "table.csv"), [5], DENSE)
    (tmp_path / "new.csv").write_text("weight,length,colour\n800,1.5,green\n950,4.4,purple\n")
    inputs = np.array([[1.5, 0, 1, 0, 800], [4.4, 0, 0, 0, 950]])
    assert assert_agrees(model, inputs, tmp_path / "new.csv") == sorted(ODD_NAMES)


@pytest.mark.parametrize(("kind", "dtype"), [("floats", np.float32), ("doubles", np.float64)])
def test_hard_numbers(tmp_path, kind, dtype):
    inputs = np.array(write_hard_numbers(tmp_path / "hard.npz", kind))
    model = train(tmp_path, tmp_path / "hard.npz", [inputs.shape[1]], DENSE, epochs=2)
    # As a float, 10,000 + x keeps three decimals of x.
    assert_agrees(model, inputs, tmp_path / "hard.npz", dtype, within=5e-3 if kind == "floats" else 1e-4)


def test_sound(tmp_path):
    """A level that lies on a border may round the other way."""
    model = train_on_whistles(tmp_path)
    assert_agrees(model, np.array(whistle_clips(tmp_path)), tmp_path / "whistles", within=2e-3)


def test_logs(tmp_path):
    rows = swings(0, 29, random.Random(2)) + swings(2, 43, random.Random(3))
    windows = np.array([[rows[start : start + 30]] for start in range(0, 43, 14)])
    assert_agrees(train_on_swings(tmp_path), windows, write_log(tmp_path / "new.csv", rows))


def test_a_regression(tmp_path):
    model, features, _ = train_on_values(tmp_path, origin=300)
    nas("export", model, "--onnx", tmp_path / "m.onnx")
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    (values,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["value"], {"input": np.float32(features)})
    assert values[:, 0] == pytest.approx([line["value"] for line in predictions(model, tmp_path / "values.csv")])


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_log_with_a_transform(tmp_path, transform):
    model, rows = train_on_hums(tmp_path, transform), np.array(hum(1, 150, random.Random(2)))
    windows = np.array([rows[None, start : start + ROWS] for start in range(0, 150 - ROWS + 1, 20)])
    assert_agrees(model, windows, write_log(tmp_path / "long.csv", rows.tolist()))


def test_ramps(tmp_path):
    model, features = train_on_bands(tmp_path)
    assert_agrees(model, np.array(features), tmp_path / "bands.csv")


def test_merged_bands(tmp_path):
    network = {"input": [1, 22, 12], "view": {"shape": [1, 22, 12]}, "classes": 3, "layers": SEQUENCE}
    (tmp_path / "network.json").write_text(json.dumps(network))
    data, options = write_whistles(tmp_path / "whistles"), sets(training__epochs=5, data__folds=1)
    nas("train", tmp_path / "network.json", "--data", data, "--out", tmp_path, "--backend", "cpu", *options)
    assert_agrees(tmp_path / "model.safetensors", np.array(whistle_clips(tmp_path)), data, within=5e-3)
