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


def report(labels: list[str], verdicts: list[tuple[bool, list[str]]]) -> bool:
    """Prints how many programs are equal and how many have open places, given both for each. It
    tells whether every miss has an open place."""
    for label, (is_equal, places) in zip(labels, verdicts, strict=True):
        if places or not is_equal:
            print(label, "is equal" if is_equal else "DIFFERS", *places[:8])
    equal = [places for is_equal, places in verdicts if is_equal]
    missed = [places for is_equal, places in verdicts if not is_equal]
    print(f"{len(equal)} of {len(verdicts)} give the card's digest")
    print(f"{sum(map(bool, equal))} of those have an open place")
    print(f"{sum(map(bool, missed))} of the {len(missed)} others have one")
    return all(missed)
