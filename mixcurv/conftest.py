"""What the docstrings' examples take for granted. It is left out of the wheel."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest

import mixcurv as mc


@pytest.fixture(autouse=True)
def _example_namespace(
    doctest_namespace: dict[str, Any], monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    doctest_namespace.update(mc=mc, np=np)
    monkeypatch.chdir(tmp_path)
