import pytest
from harness import standin_tree


@pytest.fixture(scope="session")
def standin(tmp_path_factory):
    return standin_tree(tmp_path_factory.mktemp("standin"))
