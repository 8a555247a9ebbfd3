import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpus():
    """The folder of public datasets and peers' results, which is not part of the project."""
    if "DTREE_CORPUS" not in os.environ:
        pytest.skip("set DTREE_CORPUS to the folder that holds datasets/ and reference/")
    return Path(os.environ["DTREE_CORPUS"])
