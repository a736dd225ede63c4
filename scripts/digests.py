"""The digest by which a function's results are compared with a card's."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DATA = Path(__file__).parents[1] / "tests/data/replay"


def digest(results: NDArray[Any]) -> str:
    """The first 16 hex digits of the SHA-256 of the results, with NumPy's NaN for every NaN."""
    if results.dtype.kind == "f":
        results = np.where(np.isnan(results), results.dtype.type("nan"), results)
    return hashlib.sha256(results.tobytes()).hexdigest()[:16]


def operands(float_type: str) -> list[NDArray[Any]]:
    """The 65,536 values of `a`, which is also `x`, and of `b`."""
    return [np.load(DATA / f"{name}.{float_type}.npy") for name in "ab"]
