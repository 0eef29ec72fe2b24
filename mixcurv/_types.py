"""Type aliases used throughout the package."""

import os
from collections.abc import Hashable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float64]
Float32Array: TypeAlias = NDArray[np.float32]
IntArray: TypeAlias = NDArray[np.integer]
BoolArray: TypeAlias = NDArray[np.bool_]
Label: TypeAlias = Hashable
Seed: TypeAlias = int | np.random.Generator | None
FilePath: TypeAlias = str | os.PathLike[str]
Device: TypeAlias = Literal["cpu", "cuda", "auto"]
Metric: TypeAlias = Literal["l2", "l1", "min"]
