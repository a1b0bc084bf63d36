"""Searches for a small neural network, predicts with it and exports it. The work is done by libnas.

>>> model = NasClassifier(time="2m", config="mcu").fit(x, y)
>>> model.score(x_new, y_new)
>>> model.export(c="firmware")
"""

from ._library import version as _version
from ._search import search
from .errors import InputError, NasError, NasWarning
from .estimators import NasClassifier, NasRegressor
from .model import Model, load
from .oracle import Oracle

__version__ = _version()
__all__ = ["InputError", "Model", "NasClassifier", "NasError", "NasRegressor", "NasWarning", "Oracle", "load", "search"]
