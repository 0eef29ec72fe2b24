import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "Agg")

# No deadline, since an example may be the one that compiles a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def _path_from_environment(variable):
    if not os.environ.get(variable):
        pytest.skip(f"needs real data: set {variable}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data_folder():
    return _path_from_environment("MIXCURV_DATA")


@pytest.fixture(scope="session")
def corpus_path():
    return _path_from_environment("MIXCURV_CORPUS")
