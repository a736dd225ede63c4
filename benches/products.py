"""Replayed products and attention on one thread, as ratios to NumPy's time for the same job in f32.

OPENBLAS_NUM_THREADS=1 PYTHONPATH=scripts python benches/products.py [WORDS IN A ROW'S NAME]
"""

import os
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import dot_kernels
import ml_dtypes
import numpy as np
from triton.tools.tensor_descriptor import TensorDescriptor

import mufu

SIDE, HEADS, WIDTH, ROUNDS = 1024, 8, 64, 7
BF16 = ml_dtypes.bfloat16

random = np.random.default_rng(0)
a, b = random.standard_normal((2, SIDE, SIDE), np.float32)
q, k, v = random.standard_normal((3, HEADS, SIDE, WIDTH), np.float32)
future = np.triu(np.full((SIDE, SIDE), -np.inf, np.float32), 1)


def numpy_attention() -> Any:
    scores = q @ k.transpose(0, 2, 1)
    scores *= WIDTH**-0.5
    scores += future
    scores -= scores.max(-1, keepdims=True)
    np.exp(scores, out=scores)
    return scores @ v / scores.sum(-1, keepdims=True)


def product(dtype: Any, tile: tuple[int, int, int], warps: int) -> Callable[[], Any]:
    arrays = a.astype(dtype), b.astype(dtype), np.empty_like(a, dtype)
    launch = dot_kernels.product[SIDE // tile[0], SIDE // tile[1]]
    return lambda: launch(*arrays, SIDE, SIDE, SIDE, SIDE, 1, *tile, num_warps=warps)


def described() -> Callable[[], Any]:
    def run() -> None:
        descriptors = map(TensorDescriptor.from_tensor, arrays, [[128, 64], [128, 64], [128, 128]])
        dot_kernels.described_product[SIDE // 128, SIDE // 128](*descriptors, SIDE)

    arrays = [x.astype(np.float16) for x in (a, b.T.copy(), a)]
    return run


def specialised() -> Callable[[], Any]:
    arrays = [x.astype(np.float16) for x in (a, b.T.copy(), a)]
    return lambda: dot_kernels.persistent_product[16,](*arrays, SIDE, SIDE, SIDE, 128, True)


def attention(dtype: Any) -> Callable[[], Any]:
    arrays = [x.astype(dtype) for x in (q, k, v, q)]
    return lambda: dot_kernels.attention[SIDE // 128, HEADS](*arrays, SIDE, WIDTH, 128, 64)


def compare(name: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
    """The least of each one's times, which are taken in turns."""

    def replayed(check: bool) -> None:
        with mufu.triton.replay(check=check):
            ours()

    jobs: list[Callable[[], Any]] = [partial(replayed, True), partial(replayed, False), theirs]
    rounds = [[timeit.timeit(job, number=1) for job in jobs] for _ in range(ROUNDS)]
    checked, unchecked, numpy = np.min(rounds, axis=0)
    print(f"| {name} | {1e3 * checked:.0f} | {checked / numpy:.1f} | {checked / unchecked:.2f} |")


if __name__ == "__main__":
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        sys.exit(__doc__)
    mufu.set_num_threads(1)
    print(f"| on {mufu.backend()} | ms | to NumPy | to no checks |\n|---|---|---|---|")
    cases = {
        "f16 product, tiles of 128 x 128 x 64": product(np.float16, (128, 128, 64), 8),
        "bf16 product, tiles of 128 x 256 x 64": product(BF16, (128, 256, 64), 8),
        "f16 product, tiles of 64 x 64 x 32": product(np.float16, (64, 64, 32), 4),
        "f16 product, tiles of 32 x 64 x 32, by `mma`": product(np.float16, (32, 64, 32), 2),
        "f16 product by descriptors": described(),
        "f16 product by descriptors, with specialised warps": specialised(),
        "f16 causal attention": attention(np.float16),
        "bf16 causal attention": attention(BF16),
    }
    for name, ours in cases.items():
        if " ".join(sys.argv[1:]) in name:
            compare(name, ours, numpy_attention if "attention" in name else partial(np.dot, a, b))
