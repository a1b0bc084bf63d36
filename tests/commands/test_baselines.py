"""The classic models that a run scores beside its networks."""

import math
import random
import shutil

import pytest
from harness import BIN, BUILD, events, nas, read_json, sets
from models import write_log, write_npz
from sounds import write_whistles

NAMES = ["linear_svm", "knn", "kmeans", "forest", "boosted_trees"]
QUICK = ["--backend", "cpu", "--trials", 1, *sets(training__epochs=1, final__epochs=1, final__learning_rate=1e-6)]

pytestmark = pytest.mark.skipif(not (BUILD / "libexec/nas-baselines.so").exists(), reason="needs CBLAS and LAPACKE")


def write_points(path, label, rows=500):
    generator = random.Random(1)
    points = [(generator.uniform(-1, 1), generator.uniform(-1, 1)) for _ in range(rows)]
    path.write_text("x,y,label\n" + "".join(f"{x:.4f},{y:.4f},{label(x, y)}\n" for x, y in points))
    return path


def baselines_of(out):
    rows = {row["name"]: row for row in read_json(out, "result.json")["baselines"]}
    assert list(rows) == NAMES
    if any("made without" in row.get("skipped", "") for row in rows.values()):
        pytest.skip("needs LIBLINEAR and XGBoost")
    return rows


@pytest.mark.parametrize("classes", [2, 3])
def test_only_the_linear_model_fails_at_quadrants(classes, tmp_path, out):
    data = write_points(
        tmp_path / "a.csv", lambda x, y: "even" if x * y > 0 else ["odd", "left"][classes > 2 and x < 0]
    )
    printed = nas("run", "--data", data, "--out", out, *QUICK).stdout
    scores = {name: row["test_accuracy"] for name, row in baselines_of(out).items()}
    assert scores.pop("linear_svm") < 0.86 < min(scores.values())
    assert "BETTER than the winner" in printed
    assert "BETTER than the winner" in (out / "report.html").read_text()
    assert read_json(out, "result.json")["test_accuracy"] < 0.86


def test_one_that_ignores_a_rare_class_is_not_better(tmp_path, out):
    data = write_points(tmp_path / "a.csv", lambda x, y: "rare" if x * x + y * y < 0.08 else "usual", rows=1000)
    quick = ["--backend", "cpu", "--trials", 1, *sets(training__epochs=1, search__baselines=["linear_svm"])]
    printed = nas("run", "--data", data, "--out", out, *quick).stdout
    (row,) = read_json(out, "result.json")["baselines"]
    if "skipped" in row:
        pytest.skip("needs LIBLINEAR")
    assert row["test_accuracy"] > 0.9
    assert "does worse than the winner: its balanced test accuracy is 50.00%" in printed


def test_a_regression_is_scored_in_its_own_unit(tmp_path, out):
    data = write_points(tmp_path / "a.csv", lambda x, y: f"{5000 + 300 * x - 100 * y:.3f}")
    nas("run", "--data", data, "--out", out, *QUICK)
    scores = {name: row["test_rmse"] for name, row in baselines_of(out).items()}
    assert scores.pop("linear_svm") < 2 < min(scores.values()) <= max(scores.values()) < 35


def test_wide_inputs_go_through_their_components(tmp_path, out):
    generator = random.Random(1)
    rows = [[generator.gauss(row % 2 * 0.4, 1) for _ in range(1100)] + ["ab"[row % 2]] for row in range(100)]
    header = ",".join([*(f"x{column}" for column in range(1100)), "label"])
    (tmp_path / "a.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    nas("run", "--data", tmp_path / "a.csv", "--out", out, *QUICK, *sets(search__baselines=["linear_svm", "kmeans"]))
    for row in read_json(out, "result.json")["baselines"]:
        assert "made without" in row.get("skipped", "") or (row["components"], row["test_accuracy"]) == (64, 1)


def test_a_resume_scores_only_those_that_are_missing(tmp_path, out):
    words = ["--data", write_points(tmp_path / "a.csv", lambda x, _: x > 0), "--out", out, *QUICK]
    nas("run", *words, *sets(search__baselines=[]))
    assert read_json(out, "result.json")["baselines"] == []
    nas("run", *words, *sets(search__baselines=["knn"]))
    nas("run", *words, *sets(search__baselines=["kmeans", "knn"]), ranks=2)
    assert [event["name"] for event in events(out, "baseline")] == ["knn", "kmeans"]
    assert len(events(out, "final")) == 1
    assert "mixture, got" in nas("run", *words, *sets(search__baselines=["xgboost"]), status=2).stderr


def test_a_plug_in_that_does_not_load_costs_only_its_rows(tmp_path, out):
    shutil.copytree(BIN, tmp_path / "bin")
    shutil.copytree(BUILD / "libexec", tmp_path / "libexec", ignore=shutil.ignore_patterns("*.so"))
    (tmp_path / "libexec/nas-baselines.so").write_text("no library")
    data = write_points(tmp_path / "a.csv", lambda x, _: x > 0)
    printed = nas("run", "--data", data, "--out", out, *QUICK, folder=tmp_path / "bin").stdout
    assert all("nas-baselines.so" in row["skipped"] for row in baselines_of(out).values())
    assert printed.count("skipped: ") == len(NAMES)


def minirocket_on(data, out, *words):
    """With an hour, its share of the time is no bound."""
    printed = nas("run", "--data", data, "--out", out, *QUICK, "--time", "1h", *words).stdout
    return {row["name"]: row for row in read_json(out, "result.json")["baselines"]}, printed


def test_minirocket_is_a_default_for_logs_and_hears_a_pace_in_one_of_their_channels(tmp_path, out):
    generator = random.Random(1)
    for take in range(45):
        pace, phase = 0.5 + 0.4 * (take % 3), generator.uniform(0, 7)
        rows = [[generator.gauss(0, 1), generator.gauss(0, 1), math.sin(pace * i + phase)] for i in range(48)]
        write_log(tmp_path / f"logs/pace{take % 3}/{take}.csv", rows)
    rows, printed = minirocket_on(tmp_path / "logs", out, *sets(final__refit=True, data__window=32))
    assert list(rows) == ["linear_svm", "knn", "forest", "boosted_trees", "minirocket"]
    row = rows["minirocket"]
    assert (row["validation_accuracy"], row["test_accuracy"], row["features"], row["refitted"]) == (1, 1, 9996, True)
    assert "MiniRocket" in printed


ALONE = sets(search__baselines=["minirocket"], data__layout="nl")


def test_minirocket_measures_a_pace(tmp_path, out):
    generator = random.Random(1)
    waves = [(generator.uniform(0.3, 0.9), generator.uniform(0, 7)) for _ in range(80)]
    series = [[math.sin(pace * i + phase) for i in range(40)] for pace, phase in waves]
    write_npz(tmp_path / "a.npz", x=series, y=[5000 + 1000 * pace for pace, _ in waves])
    row = minirocket_on(tmp_path / "a.npz", out, *ALONE, *sets(final__refit=False))[0]["minirocket"]
    assert 0.1 < row["test_rmse"] < 20
    assert not row["refitted"]


def test_minirocket_tells_the_heights_of_spikes_that_the_front_end_compresses(tmp_path, out):
    generator = random.Random(1)
    series = [[generator.gauss(0, 1) for _ in range(64)] for _ in range(100)]
    for index, values in enumerate(series):
        values[generator.randrange(20, 44)] = 3000 * (1 + index % 2)
    write_npz(tmp_path / "a.npz", x=series, y=[index % 2 for index in range(100)])
    assert minirocket_on(tmp_path / "a.npz", out, *ALONE)[0]["minirocket"]["test_accuracy"] == 1
    assert b'compressed\\": true' in (out / "model.safetensors").read_bytes()


@pytest.mark.parametrize("kind", ["table", "pictures", "sound"])
def test_minirocket_is_skipped_for_other_inputs(kind, bars, tmp_path, out):
    writers = {
        "table": lambda: write_points(tmp_path / "a.csv", lambda x, _: x > 0, rows=60),
        "pictures": lambda: bars,
        "sound": lambda: write_whistles(tmp_path / "sounds", each=6),
    }
    _, printed = minirocket_on(writers[kind](), out, *sets(search__baselines=["minirocket"]))
    assert "skipped: it takes only series and logs" in printed
