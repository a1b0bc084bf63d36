"""Exported models of objects and of several values in ONNX Runtime, against nas-predict."""

import numpy as np
import onnx
import onnxruntime
from harness import nas
from models import predictions, train_on_blends
from scenes import HEIGHT, WIDTH, assert_same_centres, centres_in, centres_of_maps, sample_with_scenes


def outputs_of(model, path, inputs):
    nas("export", model, "--onnx", path)
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path).run(None, {"input": np.float32(inputs)})


def test_onnx_gives_the_centres(tmp_path):
    pixels = np.frombuffer(b"".join(b"".join(rows) for _, rows, _ in sample_with_scenes(tmp_path)), np.uint8)
    scores, offsets = outputs_of(tmp_path, tmp_path / "m.onnx", pixels.reshape(-1, HEIGHT, WIDTH, 3))
    for *maps, line in zip(scores, offsets, predictions(tmp_path, tmp_path / "data/test"), strict=True):
        assert_same_centres(centres_of_maps(*maps), centres_in(line), 1e-3, 1e-4)


def test_onnx_gives_each_value_in_its_unit(tmp_path):
    model, features, labels = train_on_blends(tmp_path)
    (theirs,) = outputs_of(model, tmp_path / "m.onnx", features)
    ours = [line["values"] for line in predictions(model, tmp_path / "blends.csv")]
    assert (np.abs(theirs - ours) < 1e-4 * np.std(labels, axis=0)).all()
