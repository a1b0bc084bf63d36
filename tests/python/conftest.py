import sys

import numpy as np
import pandas as pd
import pytest
from package import FOLDER

sys.path.insert(0, str(FOLDER))


@pytest.fixture(scope="session")
def points():
    """Three classes, each with a feature that stands out."""
    y = np.arange(240) % 3
    return np.random.default_rng(1).normal(size=(240, 4)) + 4 * np.eye(4)[y], y


@pytest.fixture
def machines():
    """A table with every kind of column, and with cells that a file has to quote."""
    generator, count = np.random.default_rng(2), 300

    def some(*choices):
        return [choices[index] for index in generator.integers(len(choices), size=count)]

    moments = pd.Timestamp("2021-01-01") + pd.to_timedelta(generator.integers(4 * 10**7, size=count), "s")
    table = pd.DataFrame(
        {
            "heat": generator.normal(70, 9, count),
            "wear": generator.uniform(0, 3, count).round(2).astype("float32"),
            "stops": pd.array(some(0, 1, 5, 12, None), "Int64"),
            "make": pd.Categorical(some("Ä;1", 'b, "new"', "c\td\ne", None)),
            "site": some(" north ", "south|east", None),
            "oiled": some(True, False),
            "built": moments.normalize(),
            "seen": moments[::-1].tz_localize("Etc/GMT+5"),
            "serial id": 2**60 + generator.permutation(count),
        }
    )
    table["fault"] = np.where(table.heat + 9 * (table.make == "Ä;1") > 72, "worn", "sound")
    table.loc[::11, ["heat", "built"]] = None
    return table
