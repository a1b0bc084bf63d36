"""Uses an installed wheel, with no environment variables, for scripts/install-check."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import tlbo_nas

package = Path(tlbo_nas.__file__).parent
assert package.is_relative_to(sys.prefix)
assert (package / "py.typed").exists() and (package / "configs/mcu.json").exists()

points = pd.DataFrame(np.random.default_rng(1).normal(size=(300, 2)), columns=["x", "y"])
above = points.y > points.x
settings = {"final.epochs": 30, "search.baselines": ["knn"]}
model = tlbo_nas.NasClassifier(trials=2, config="mcu", settings=settings, verbose=False).fit(points, above)
assert model.score(points, above) > 0.8
assert model.model_.result["baselines"][0]["test_accuracy"] > 0.8
model.export(c="python/firmware", onnx="python/model.onnx", tflite="python/model.tflite")
assert all(Path("python", name).stat().st_size for name in ("firmware/model.c", "model.onnx", "model.tflite"))
print("tlbo_nas", tlbo_nas.__version__, model.model_)
