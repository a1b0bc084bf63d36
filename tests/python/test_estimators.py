import pickle

import numpy as np
import pandas as pd
import pytest
from harness import ROOT, nas, read_json
from package import SMALL, command_answers, run_command
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks
from tlbo_nas import InputError, NasClassifier, NasRegressor, NasWarning


def classifier(**parameters):
    return NasClassifier(settings=SMALL, verbose=False, **parameters)


def regressor(**parameters):
    return NasRegressor(settings=SMALL, verbose=False, **parameters)


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@parametrize_with_checks([classifier(), regressor()])
def test_the_rules_of_scikit_learn(estimator, check):
    check(estimator)


def test_its_rules_for_column_names():
    check_dataframe_column_names_consistency("NasRegressor", regressor())


def test_cross_validation_of_a_pipeline(points):
    assert min(cross_val_score(make_pipeline(StandardScaler(), classifier()), *points, cv=2)) > 0.9


@pytest.mark.parametrize(
    ("shape", "dtype"), [((4,), ">f8"), ((4,), "f2"), ((8, 8), "u1"), ((3, 8, 8), "i8"), ((24, 2), "i2")]
)
def test_arrays_give_the_model_and_the_answers_of_their_files(tmp_path, out, shape, dtype):
    generator = np.random.default_rng(1)
    y, groups = np.array(["low", "high"] * 30), np.array([f"person {index // 4}" for index in range(60)])
    x = np.asfortranarray((generator.uniform(0, 99, (60, *shape)).T + 99 * (y == "high")).T.astype(dtype))
    np.savez(tmp_path / "data.npz", x=x, y=y, groups=groups)
    settings = {**SMALL, "final.epochs": 2}
    theirs = run_command(tmp_path / "data.npz", tmp_path / "theirs", {**settings, "data.group": "groups"})
    model = NasClassifier(out=out, settings=settings, verbose=False).fit(x, y, groups)
    assert weights(out) == weights(theirs)
    answers = command_answers(theirs, tmp_path / "data.npz")
    assert model.predict(x[::-2]).tolist() == [answer["class"] for answer in answers[::-2]]
    np.testing.assert_allclose(model.predict_proba(x), [answer["probabilities"] for answer in answers], atol=1e-6)


def test_a_data_frame_gives_the_model_and_the_answers_of_its_file(machines, tmp_path, out):
    machines.to_csv(tmp_path / "table.csv", index=False)
    theirs = run_command(tmp_path / "table.csv", tmp_path / "theirs", {**SMALL, "data.label": "fault"})
    x = machines.drop(columns="fault")
    model = classifier(out=out).fit(x, machines.fault)
    assert weights(out) == weights(theirs)
    expected = [answer["probabilities"] for answer in command_answers(theirs, tmp_path / "table.csv")]
    np.testing.assert_allclose(model.predict_proba(x), expected, atol=1e-6)
    np.testing.assert_allclose(model.predict_proba(x.iloc[[11]]), [expected[11]], atol=1e-6)
    assert model.score(x, machines.fault) > 0.8
    with pytest.warns(NasWarning, match='column "site" has a value that is none of the model\'s categories'):
        assert len(model.predict(x.assign(site="west"))) == len(x)
    with pytest.raises(InputError, match='table: line 2, column "heat": "inf" is not a finite number'):
        model.predict(x.assign(heat=np.inf))


def test_labels_keep_their_type_and_spelling_and_features_their_names(points):
    x, y = pd.DataFrame(points[0], columns=["label", "groups", "y", "1"]), np.array(["NA", "1.0", "1"])[points[1]]
    model = classifier().fit(x, pd.Series(y, name="y"), groups=np.arange(240) // 6)
    assert model.model_.columns == ["label", "groups", "y", "1", "groups_", "y_"]
    assert model.classes_.tolist() == model.model_.output_names == ["1", "1.0", "NA"]
    assert model.score(x, y) > 0.9
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert model.score(points[0], y) == model.score(x, y)


def test_groups_may_take_the_place_of_a_column(points):
    x, y = pd.DataFrame(points[0], columns=list("abcd")), points[1]
    x.insert(0, "patient", np.arange(240) // 6)
    model = NasClassifier(settings={**SMALL, "data.group": "patient"}, verbose=False).fit(x, y, x.patient)
    assert model.score(x.assign(patient=-1), y) > 0.9


def test_a_regression_on_unnamed_columns(points):
    x, y = pd.DataFrame(points[0][:, :2]), 1000 + 10 * points[0][:, 0]
    assert regressor().fit(x, y).score(x, y) > 0.9


@pytest.mark.parametrize("as_frames", [False, True])
def test_several_values_at_once(points, as_frames):
    x = points[0]
    y = np.stack([1000 + 10 * x[:, 0], 0.01 * x[:, 1]], 1)
    if as_frames:
        x, y = pd.DataFrame(x, columns=list("abcd")), pd.DataFrame(y, columns=["a", "small"])
    model = regressor().fit(x, y)
    assert model.model_.output_names == (["a_", "small"] if as_frames else ["value 1", "value 2"])
    errors = np.sqrt(np.mean((model.predict(x) - np.asarray(y)) ** 2, 0))
    assert (errors < 0.3 * np.asarray(y).std(0)).all()
    assert [one["rmse"] for one in model.model_.evaluate(x, y)["labels"]] == pytest.approx(errors, rel=1e-3)
    with pytest.raises(InputError, match="2"):
        model.model_.evaluate(x, np.asarray(y)[:, 0])


def test_named_groups_stay_in_their_split(points, out):
    groups = [f"site {index // 20}" for index in range(240)]
    NasClassifier(out=out, settings={**SMALL, "data.test": ["site 3"]}, verbose=False).fit(*points, groups=groups)
    assert pd.read_csv(out / "tested.csv").example.sort_values().diff().max() == 1
    assert read_json(out, "result.json")["test_examples"] == 20


def test_a_folder_is_never_taken_over_by_other_data(points, out):
    model = classifier(out=out).fit(*points)
    before = weights(out)
    with pytest.raises(InputError, match="data"):
        model.fit(points[0][:200], points[1][:200])
    assert weights(out) == before
    with pytest.raises(NotFittedError):
        model.predict(points[0])


def test_a_fit_leaves_no_files_and_its_pickle_exports_as_the_command_does(points, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    model = pickle.loads(pickle.dumps(classifier(config="mcu").fit(*points)))
    assert not list(tmp_path.iterdir())
    model.model_.save(tmp_path / "saved.safetensors")
    model.export(c=tmp_path / "ours")
    nas("export", tmp_path / "saved.safetensors", "--c", tmp_path / "theirs")
    assert (tmp_path / "ours/model.c").read_text() == (tmp_path / "theirs/model.c").read_text()
    assert model._repr_mimebundle_()["text/html"] == model._repr_html_() == model.model_._repr_html_()
    assert "<iframe" not in classifier()._repr_html_()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_stored_pickle_opens(points):
    model = pickle.loads((ROOT / "tests/samples/pickle-1/classifier.pickle").read_bytes())
    assert model.score(*points) > 0.9
    assert model.model_.scores["test_accuracy"] > 0.9
    assert model.get_params()["trials"] == 1
