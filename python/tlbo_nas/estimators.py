"""Searches as scikit-learn's estimators. Pickles name this module, its classes and their attributes."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from ._data import TYPES, Data, has_several, is_frame
from ._library import PathLike
from ._options import Duration, Options, Settings
from ._search import run
from .model import Model

Self = TypeVar("Self", bound="NasEstimator")


class NasEstimator(BaseEstimator):  # type: ignore[misc]
    """What NasClassifier and NasRegressor share."""

    model_: Model

    def __init__(
        self,
        time: Duration | None = None,
        *,
        trials: int | None = None,
        config: PathLike | None = None,
        seed: int | None = None,
        out: PathLike | None = None,
        settings: Settings | None = None,
        verbose: bool = True,
    ) -> None:
        """
        Args:
            time: The budget of a fit, such as "2m" or 120. With neither this nor `trials`, it is ten minutes.
            trials: The most networks to try.
            config: A preset, such as "mcu", or a file.
            seed: Fixes every random choice.
            out: A folder for the run, which a fit on the same data resumes, and one on other data refuses.
            settings: As for --set, such as {"limits.parameters": 5000}.
            verbose: Whether to show how the data was read, and a progress bar.
        """
        self.time = time
        self.trials = trials
        self.config = config
        self.seed = seed
        self.out = out
        self.settings = settings
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _label(self, data: Data, y: NDArray[Any]) -> None:
        data.set_labels(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))

    def fit(self: Self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Searches for a network. A part of the examples validates, and a part tests.

        Args:
            X: A data frame, or an array whose first axis counts the examples: rows, sequences or pictures.
            y: Their labels. For several values at once, a row for each example.
            groups: Examples of one group stay in one split.
        """
        self.__dict__.pop("model_", None)
        examples = X if is_frame(X) else _checked(X, self, ensure_min_samples=2)
        validate_data(self, X, y, skip_check_array=True)
        if not is_frame(X):
            self.n_features_in_ = np.shape(examples)[1]
        data = Data(examples)
        if self.__sklearn_tags__().target_tags.multi_output and has_several(y):
            data.set_values(check_array(y, dtype=np.float64, input_name="y"), getattr(y, "columns", None))
        else:
            self._label(data, check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"))
        if groups is not None:
            data.set_groups(groups)
        flags = {"search.time": self.time, "search.trials": self.trials, "seed": self.seed}
        options = Options(data.column_settings(y, groups), self.config, self.settings, flags)
        self.model_ = run(data, self.out, options, self.verbose)
        return self

    def _is_as_fitted(self, X: Any) -> bool:
        """Spares the usual case scikit-learn's checks, which take longer than a prediction."""
        names = getattr(self, "feature_names_in_", None)
        if names is not None:
            return is_frame(X) and X.columns.tolist() == names.tolist()
        return type(X) is np.ndarray and X.dtype in TYPES and X.shape[1:2] == (self.n_features_in_,)

    def _outputs(self, X: Any) -> NDArray[np.float64]:
        columns = self._model().columns
        if columns and hasattr(self, "feature_names_in_"):
            columns = self.feature_names_in_.tolist()
        if not self._is_as_fitted(X):
            examples = X if columns and is_frame(X) else _checked(X, self, dtype=None if columns else "numeric")
            validate_data(self, X if hasattr(X, "columns") else examples, reset=False, skip_check_array=True)
            X = examples
        return self.model_.outputs(Data(X, columns))

    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self.model_

    def export(self, **options: Any) -> list[str]:
        """Writes ONNX, C or TFLite, as in `export(c="firmware")`. See `Model.export`."""
        return self._model().export(**options)

    @property
    def _repr_html_(self) -> Any:
        return self.model_._repr_html_ if self.__sklearn_is_fitted__() else super()._repr_html_

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}


def _checked(X: ArrayLike, estimator: NasEstimator, **rules: Any) -> Any:
    """NaN is left to the library, which names its place."""
    return check_array(X, allow_nd=True, ensure_all_finite=False, estimator=estimator, input_name="X", **rules)


class NasClassifier(ClassifierMixin, NasEstimator):  # type: ignore[misc]
    """Searches for a small network that tells classes apart.

    Attributes:
        classes_: The labels, in the order of `predict_proba`.
        model_: The winner as a `Model`, with the run's scores, warnings, trials and smaller models.
    """

    classes_: NDArray[Any]

    def _label(self, data: Data, y: NDArray[Any]) -> None:
        check_classification_targets(y)
        self.classes_, numbers = np.unique(y, return_inverse=True)
        data.set_classes(
            numbers, (str(int(name) if isinstance(name, float) else name) for name in self.classes_.tolist())
        )

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """A row for each example, with a probability for each of `classes_`."""
        return self._outputs(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class of each example."""
        numbers: NDArray[np.intp] = self._outputs(X).argmax(1)
        return self.classes_[numbers]


class NasRegressor(RegressorMixin, NasEstimator):  # type: ignore[misc]
    """Searches for a small network that predicts a value, or several.

    Attributes:
        model_: The winner as a `Model`, with the run's scores, warnings, trials and smaller models.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """The value of each example, or a row of them, in the units of the labels."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs
