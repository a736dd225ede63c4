"""A softmax row as one warp computes it, with `ex2.approx` and `div.full`, bit for bit."""

import numpy as np
from numpy.typing import NDArray

from mufu import ptx

LANES = np.arange(32)


def softmax(row: NDArray[np.float32]) -> NDArray[np.float32]:
    """The row's length must be a multiple of 32."""
    shifted = ptx.add_rn_f32(row, -row.max())
    weights = ptx.ex2_approx_f32(ptx.mul_rn_f32(shifted, 1.4426950408889634))
    # The order of the additions is the kernel's: down each lane, then across the warp.
    sums = np.zeros(32, np.float32)
    for part in weights.reshape(-1, 32):
        sums = ptx.add_rn_f32(sums, part)
    for distance in (16, 8, 4, 2, 1):
        sums = ptx.add_rn_f32(sums, sums[LANES ^ distance])
    return np.asarray(ptx.div_full_f32(weights, sums[0]))


if __name__ == "__main__":
    scores = np.random.default_rng(0).normal(0, 4, 1024).astype(np.float32)
    exact = np.exp(scores.astype(np.float64))
    rounded = (exact / exact.sum()).astype(np.float32)
    ulps = np.abs(softmax(scores).view(np.int32) - rounded.view(np.int32))
    print(f"{np.count_nonzero(ulps)} of {ulps.size} differ from exact, by up to {ulps.max()} ulp")
