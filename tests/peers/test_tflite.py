"""Exported models in TensorFlow's TFLite interpreter, against nas-predict."""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from alarms import search, write_readings
from firmware import prepared_inputs
from graphs import write_graph_model, write_inputs
from harness import nas, read_json, sets
from models import (
    DENSE,
    EVERY_LAYER,
    ODD_NAMES,
    predictions,
    train,
    swings,
    train_on_blends,
    train_on_swings,
    train_on_values,
    train_on_whistles,
    whistle_clips,
    write_hard_numbers,
    write_log,
    write_table,
)
from scenes import assert_same_centres, centres_in, centres_of_maps, sample_with_scenes

PYTHON = Path(f"{sys.prefix}-tensorflow/bin/python")
pytestmark = pytest.mark.skipif(not PYTHON.exists(), reason="needs TensorFlow; run scripts/peers")
# What TFLite Micro's MicroMutableOpResolver offers in int8, of the ops that such networks could use.
MICRO_OPS = {
    *("ADD", "AVERAGE_POOL_2D", "CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "HARD_SWISH", "LOGISTIC"),
    *("MAX_POOL_2D", "MAXIMUM", "MEAN", "MINIMUM", "MUL", "RELU", "RELU6", "RESHAPE", "SOFTMAX", "TANH"),
}
FLOAT_OPS = {"DEQUANTIZE", "REDUCE_MIN", "SUM"}
# With EVERY_LAYER, each op in each of its forms: a lone ReLU, and a dense layer on a picture.
THE_REST = [
    {"type": "conv", "filters": 8, "kernel_h": 2, "kernel_w": 5, "stride_h": 2, "activation": "linear"},
    {"type": "avg_pool", "kernel_h": 2, "kernel_w": 3, "stride_h": 1, "stride_w": 2},
    {"type": "residual", "filters": 8, "stride": 2},
    {"type": "dense", "units": 20, "activation": "tanh"},
]


@pytest.fixture(scope="module")
def interpret():
    command = [PYTHON, Path(__file__).with_name("tflite_server.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def run(path, inputs, ends_in_floats=False):
            path.with_suffix(".inputs").write_bytes(inputs)
            print(json.dumps([str(path), str(path.with_suffix(".inputs"))]), file=server.stdin, flush=True)
            answer = json.loads(server.stdout.readline())
            assert answer["types"] == ["float32"] * ends_in_floats + ["int32", "int8"]
            assert set(answer["ops"]) <= MICRO_OPS | (FLOAT_OPS if ends_in_floats else set())
            return answer

        yield run


def assert_within_a_point(answer, model, file, labels):
    fp32 = np.array([line["probabilities"] for line in predictions(model, file)])
    accuracy = (fp32.argmax(1) == labels).mean()
    assert accuracy > 0.7
    for kernels in ("reference", "default"):
        int8 = np.array(answer[kernels])
        assert (int8.argmax(1) == labels).mean() >= accuracy - 0.01
        assert np.abs(int8 - fp32).mean() < 0.01


@pytest.mark.parametrize("layers", [EVERY_LAYER, THE_REST], ids=["every layer", "the rest twice"])
def test_pictures(interpret, tmp_path, layers):
    generator = np.random.default_rng(1)
    labels = np.arange(600) % 3
    pictures = generator.integers(0, 200, (600, 16, 20, 3)).astype(np.uint8)
    for picture, label in zip(pictures, labels, strict=True):
        picture[generator.integers(8) :, generator.integers(10) :, label] += 25
    np.savez(tmp_path / "data.npz", x=pictures, y=labels)
    model = train(
        tmp_path,
        tmp_path / "data.npz",
        [16, 20, 3],
        layers,
        options=sets(data__layout="nhwc"),
        members=1 + (layers is THE_REST),
    )
    said = nas("export", model, "--tflite", tmp_path / "new/m.tflite").stdout
    answer = interpret(tmp_path / "new/m.tflite", (pictures - 128).tobytes())
    assert answer["input"] == [[1, 16, 20, 3], 1, -128]
    assert all(op in said for op in answer["ops"])
    assert not list(tmp_path.glob("new/*.c"))
    assert_within_a_point(answer, model, tmp_path / "data.npz", labels)


def test_a_graph_without_layers(interpret, tmp_path):
    model = write_graph_model(tmp_path / "m.safetensors")
    write_inputs(tmp_path / "x.npy")
    nas("export", model, "--tflite", tmp_path / "m.tflite")
    answer = interpret(tmp_path / "m.tflite", (np.load(tmp_path / "x.npy") - 128).tobytes())
    fp32 = np.array([line["probabilities"] for line in predictions(model, tmp_path / "x.npy")])
    for kernels in ("reference", "default"):
        assert np.abs(np.array(answer[kernels]) - fp32).max() < 0.06


@pytest.mark.parametrize(("kind", "code", "function"), [("floats", "f", "run"), ("doubles", "d", "run_double")])
def test_numbers_go_through_the_front_end_in_c(interpret, tmp_path, kind, code, function):
    features = write_hard_numbers(tmp_path / "hard.npz", kind)
    layers = [{"type": "batch_norm"}, *DENSE]
    model = train(tmp_path, tmp_path / "hard.npz", [len(features[0])], layers)
    assert (
        "in int8" in nas("export", model, "--tflite", tmp_path / "net.tflite", "--data", tmp_path / "hard.npz").stdout
    )
    answer = interpret(tmp_path / "net.tflite", prepared_inputs(tmp_path, "net_front_end", features, code, function))
    assert_within_a_point(answer, model, tmp_path / "hard.npz", np.load(tmp_path / "hard.npz")["y"])


def test_sound_goes_through_the_front_end_in_c(interpret, tmp_path):
    model = train_on_whistles(tmp_path)
    nas("export", model, "--tflite", tmp_path / "net.tflite", "--prefix", "ear")
    answer = interpret(
        tmp_path / "net.tflite", prepared_inputs(tmp_path, "ear_front_end", whistle_clips(tmp_path), "h")
    )
    assert answer["metadata"]["preprocessing"]["sound"]["rate"] == 8000
    assert_within_a_point(answer, model, tmp_path / "whistles", np.arange(60) // 20)


def test_logs_go_through_the_front_end_in_c(interpret, tmp_path):
    model, labels, generator = train_on_swings(tmp_path), np.arange(150) % 3, random.Random(2)
    nas("export", model, "--tflite", tmp_path / "model.tflite")
    windows = [swings(label, 30, generator) for label in labels]
    for index, rows in enumerate(windows):
        write_log(tmp_path / "new" / f"{index:03}.csv", rows)
    inputs = prepared_inputs(tmp_path, "model_front_end", np.reshape(windows, (150, -1)))
    answer = interpret(tmp_path / "model.tflite", inputs)
    assert answer["metadata"]["preprocessing"]["log"]["hop"] == 14
    assert_within_a_point(answer, model, tmp_path / "new", labels)


@pytest.mark.parametrize("origin", [30, -3000])
def test_a_regression(interpret, tmp_path, origin):
    model, features, labels = train_on_values(tmp_path, origin)
    said = nas("export", model, "--tflite", tmp_path / "model.tflite").stdout
    answer = interpret(tmp_path / "model.tflite", prepared_inputs(tmp_path, "model_front_end", features))
    offset = answer["metadata"]["output_offset"]
    assert (offset != 0) == ("to its output" in said) == (origin == -3000)
    fp32 = np.array([line["value"] for line in predictions(model, tmp_path / "values.csv")])
    for kernels in ("reference", "default"):
        assert np.linalg.norm(np.array(answer[kernels])[:, 0] + offset - labels) <= 1.03 * np.linalg.norm(fp32 - labels)


def test_the_printed_error_of_a_regression_is_the_interpreters(interpret, tmp_path):
    """The labels are so exact that the output's steps count, and too far from zero for a float."""
    features = np.random.default_rng(1).uniform(-1, 1, (600, 2))
    labels = 1e12 + 100 * features[:, 0]
    np.savez(tmp_path / "d.npz", x=features[200:], y=labels[200:], x_test=features[:200], y_test=labels[:200])
    model = train(tmp_path, tmp_path / "d.npz", [2], DENSE, epochs=40, classes=1)
    said = nas("export", model, "--tflite", tmp_path / "model.tflite", "--data", tmp_path / "d.npz").stdout
    answer = interpret(tmp_path / "model.tflite", prepared_inputs(tmp_path, "model_front_end", features[:200]))
    errors = np.float64(answer["reference"])[:, 0] + answer["metadata"]["output_offset"] - labels[:200]
    assert float(said.split()[-3]) == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.02)


def test_the_metadata_has_the_classes_and_the_preprocessing(interpret, tmp_path):
    model = train(tmp_path, write_table(tmp_path / "table.csv"), [5], DENSE, epochs=1)
    nas("export", model, "--tflite", tmp_path / "1 odd name.tflite")
    inputs = prepared_inputs(tmp_path, "model_front_end", [[0] * 5])
    metadata = interpret(tmp_path / "1 odd name.tflite", inputs)["metadata"]
    assert metadata["class_names"] == sorted(ODD_NAMES)
    assert [column["name"] for column in metadata["preprocessing"]["columns"]] == ["length", "colour", "weight"]


def test_the_score_of_an_anomaly(interpret, tmp_path, out):
    data = write_readings(tmp_path / "data")
    search("anomaly", data, out)
    nas("export", out, "--tflite", tmp_path / "m.tflite")
    rows = np.loadtxt(data / "test.csv", delimiter=",", skiprows=1)[:, :3].tolist()
    answer = interpret(tmp_path / "m.tflite", prepared_inputs(tmp_path, "m_front_end", rows), ends_in_floats=True)
    ours = np.array([line["anomalous"] for line in predictions(out, data / "test.csv")])
    for kernels in ("reference", "default"):
        theirs = np.array(answer[kernels]).ravel() > read_json(out, "result.json")["threshold"]
        assert theirs[600:].all()
        assert (theirs == ours).mean() > 0.98


def test_the_centres_of_objects(interpret, tmp_path):
    pixels = np.frombuffer(b"".join(b"".join(rows) for _, rows, _ in sample_with_scenes(tmp_path)), np.uint8)
    nas("export", tmp_path, "--tflite", tmp_path / "m.tflite")
    answer = interpret(tmp_path / "m.tflite", (pixels - 128).tobytes())
    for kernels in ("reference", "default"):
        for maps, line in zip(answer[kernels], predictions(tmp_path, tmp_path / "data/test"), strict=True):
            assert_same_centres(centres_of_maps(*maps), centres_in(line), 0.6, 0.06)


def test_several_values_keep_their_own_scales(interpret, tmp_path):
    model, features, labels = train_on_blends(tmp_path)
    nas("export", model, "--tflite", tmp_path / "m.tflite")
    answer = interpret(tmp_path / "m.tflite", prepared_inputs(tmp_path, "m_front_end", features), ends_in_floats=True)
    fp32 = np.array([line["values"] for line in predictions(model, tmp_path / "blends.csv")])
    for kernels in ("reference", "default"):
        errors = np.linalg.norm(np.array(answer[kernels]) - labels, axis=0)
        assert (errors <= 1.05 * np.linalg.norm(fp32 - labels, axis=0)).all()
