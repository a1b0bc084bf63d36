"""Compares a run's baselines with scikit-learn's models on three tables, or MiniRocket with its published errors.

Run it with the peers' Python.
"""

import argparse
import csv
import json
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import Word, command, processor, run, settings
from sklearn import ensemble, neighbors, svm
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.preprocessing import OneHotEncoder, StandardScaler

LABELS = {"letters": "label", "adult": "income", "concrete": "strength"}
REGRESSIONS = {"concrete"}


def read(folder: Path, label: str, regression: bool) -> list[Any]:
    """Features and labels for training, then for the test. Numbers are standardized, and categories one-hot."""
    train, test = (list(csv.reader((folder / f"{part}.csv").read_text().splitlines())) for part in ("train", "test"))
    cells, count = np.array(train[1:] + test[1:]), len(train) - 1
    at = train[0].index(label)
    blocks = []
    for column in np.delete(cells, at, 1).T[:, :, None]:
        try:
            blocks.append(StandardScaler().fit(column[:count].astype(float)).transform(column.astype(float)))
        except ValueError:
            blocks.append(OneHotEncoder(sparse_output=False).fit_transform(column))
    features, labels = np.hstack(blocks), cells[:, at].astype(float if regression else str)
    return [features[:count], labels[:count], features[count:], labels[count:]]


def prototypes(features: Any, labels: Any, centres: int, regression: bool) -> Any:
    if regression:
        clusters = KMeans(centres, random_state=1).fit(features)
        means = [labels[clusters.labels_ == index].mean() for index in range(centres)]
        return neighbors.KNeighborsRegressor(1).fit(clusters.cluster_centers_, means)
    classes = np.unique(labels)
    points = [KMeans(centres, random_state=1).fit(features[labels == name]).cluster_centers_ for name in classes]
    return neighbors.KNeighborsClassifier(1).fit(np.vstack(points), np.repeat(classes, centres))


def counterparts(features: Any, labels: Any, centres: int, regression: bool) -> dict[str, Any]:
    """The trees have their default settings. The prototypes get as many centres as ours chose."""
    holdout = ShuffleSplit(1, test_size=0.1, random_state=1)
    kind = "Regressor" if regression else "Classifier"
    linear = svm.LinearSVR(loss="squared_epsilon_insensitive") if regression else svm.LinearSVC()
    near = getattr(neighbors, f"KNeighbors{kind}")()
    models = {
        "linear_svm": GridSearchCV(linear, {"C": [0.001, 0.01, 0.1, 1]}, cv=holdout),
        "knn": GridSearchCV(near, {"n_neighbors": [1, 3, 5, 9, 15, 25]}, cv=holdout),
        "forest": getattr(ensemble, f"RandomForest{kind}")(random_state=1, n_jobs=-1),
        "boosted_trees": getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=1),
    }
    fitted = {name: model.fit(features, labels) for name, model in models.items()}
    return fitted | {"kmeans": prototypes(features, labels, centres, regression)}


def ours(data: Path, out: Path, time: str, values: dict[str, Any]) -> dict[str, Any]:
    """The run has the baselines' share of that time, and trains next to no network."""
    words: list[Word] = ["--data", data, "--out", out, "--time", time, "--trials", 1]
    run([command("nas-run"), *words, *settings({"final.epochs": 1, **values})])
    return {row["name"]: row for row in json.loads((out / "result.json").read_text())["baselines"]}


def compare(archive: Path, label: str, regression: bool, time: str) -> None:
    with tempfile.TemporaryDirectory() as temporary, tarfile.open(archive) as packed:
        packed.extractall(temporary, filter="data")
        (folder,) = Path(temporary).iterdir()
        rows = ours(folder, folder.parent / "run", time, {"data.label": label})
        features, labels, test_features, truth = read(folder, label, regression)
    (centres,) = rows["kmeans"]["tuned"].values()
    for name, model in counterparts(features, labels, int(centres), regression).items():
        answers = model.predict(test_features)
        if regression:
            scores = f"RMSE {rows[name]['test_rmse']:6.2f} {np.sqrt(np.mean((answers - truth) ** 2)):6.2f}"
        else:
            scores = f"{rows[name]['test_accuracy']:11.1%} {np.mean(answers == truth):6.1%}"
        print(f"{folder.name:9} {name:14} {scores}   ours took {rows[name]['seconds']:.1f} s", flush=True)


def compare_series(folder: Path, time: str) -> None:
    """The published errors are of all training examples, so ours is refitted."""
    pairs = []
    for name, peers in json.loads((folder / "peers.json").read_text()).items():
        if "MiniROCKET" not in peers:
            continue
        with tempfile.TemporaryDirectory() as temporary:
            row = ours(folder / name, Path(temporary) / "run", time, {"final.refit": True})["minirocket"]
        if "skipped" in row:
            print(f"{Path(name).stem:28} skipped: {row['skipped']}")
            continue
        pairs.append((1 - row["test_accuracy"], peers["MiniROCKET"]))
        effort = f"{row['features']} features, {row['examples']} of {row['available_examples']} examples"
        print(
            f"{Path(name).stem:28} {pairs[-1][0]:6.1%} {pairs[-1][1]:6.1%}   {effort}, {row['seconds']:.2f} s",
            flush=True,
        )
    means = np.mean(pairs, axis=0)
    print(f"{'mean':28} {means[0]:6.1%} {means[1]:6.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="the folder with letters.tar.gz, adult.tar.gz and concrete.tar.gz")
    parser.add_argument("--series", action="store_true", help="the folder has peers.json and its series instead")
    parser.add_argument("--time", default="5m", help="of the run")
    arguments = parser.parse_args()
    if arguments.series:
        print(f"{processor()}. MiniRocket's test errors: ours, then the published ones")
        compare_series(arguments.suite, arguments.time)
        return
    print(f"{processor()}. Test scores: ours, then scikit-learn's")
    for name, label in LABELS.items():
        compare(arguments.suite / f"{name}.tar.gz", label, name in REGRESSIONS, arguments.time)


if __name__ == "__main__":
    main()
