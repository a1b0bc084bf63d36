"""Exported models of anomalies in ONNX Runtime, against nas-predict."""

import numpy as np
import onnx
import onnxruntime
from alarms import search, write_readings
from harness import nas
from models import predictions


def test_onnx_gives_the_score_of_an_anomaly(tmp_path, out):
    data, path = write_readings(tmp_path / "data"), tmp_path / "model.onnx"
    search("anomaly", data, out)
    nas("export", out, "--onnx", path)
    onnx.checker.check_model(path, full_check=True)
    rows = np.loadtxt(data / "test.csv", np.float32, delimiter=",", skiprows=1)[:, :3]
    theirs = onnxruntime.InferenceSession(path).run(None, {"input": rows})[0].ravel()
    assert np.allclose(theirs, [line["score"] for line in predictions(out, data / "test.csv")], rtol=1e-2, atol=1e-2)
