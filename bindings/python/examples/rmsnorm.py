"""A golden test of a bf16 RMSNorm in Triton, for a CI that has no GPU: `pytest rmsnorm.py`."""

import hashlib
from typing import Any

import ml_dtypes
import numpy as np
import triton
import triton.language as tl
from numpy.typing import NDArray

import mufu

ROWS, COLUMNS = 64, 1000

# The SHA-256 of what an H200 gave, with Triton 3.6.0.
GOLDEN = "dd683d65cca987a86e617575f1d0b0dc2c4f19f313377fdbced2bba52079bbae"


@triton.jit  # type: ignore[untyped-decorator]
def rmsnorm(x, weight, y, columns, epsilon, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    column = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * columns + column, column < columns
    row = tl.load(x + at, inside, 0.0).to(tl.float32)
    scale = tl.rsqrt(tl.sum(row * row) / columns + epsilon)
    tl.store(y + at, row * scale * tl.load(weight + column, inside).to(tl.float32), inside)


def arrays() -> list[NDArray[Any]]:
    """x, the weight and y. The values come from integers, so they are the same on every machine."""
    values = np.arange((ROWS + 1) * COLUMNS, dtype=np.int64) ** 2 % 8191 / 1024 - 4
    parts = (values[COLUMNS:], values[:COLUMNS], np.zeros(ROWS * COLUMNS))
    return [part.astype(ml_dtypes.bfloat16) for part in parts]


def run(x: Any, weight: Any, y: Any) -> None:
    rmsnorm[(ROWS,)](x, weight, y, COLUMNS, 1e-6, BLOCK=1024)


def test_rmsnorm_gives_the_cards_bytes() -> None:
    x, weight, y = arrays()
    with mufu.triton.replay():
        run(x, weight, y)
    assert hashlib.sha256(y.tobytes()).hexdigest() == GOLDEN
