"""Triton kernels with a table of pointers, a lock and clusters.

python scripts/triton_waits.py tests/data/kernels/device   # records them; needs a card, and PyTorch
"""

import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import triton
import triton.language as tl
from instructions import noise

import mufu


@triton.jit
def pointer_table(table, y):  # type: ignore[no-untyped-def]
    row, at = tl.program_id(0), tl.arange(0, 256)
    x = tl.load(table + row).to(tl.pointer_type(tl.float32))
    tl.store(y + row * 256 + at, tl.load(x + at) * 3)


@triton.jit
def turns_in_reverse(x, y, turn):  # type: ignore[no-untyped-def]
    row, at = tl.program_id(0), tl.arange(0, 256)
    while tl.atomic_add(turn, 0) != 3 - row:
        pass
    total = tl.load(y + at, cache_modifier=".cg") + tl.load(x + row * 256 + at)
    tl.store(y + at, total)
    tl.debug_barrier()
    tl.atomic_add(turn, 1)


@triton.jit
def in_clusters(x, y):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * 512 + tl.arange(0, 512)
    tl.store(y + at, tl.load(x + at) * at)


def results(array: Callable[[Any], Any], address: Callable[[Any], int]) -> list[Any]:
    """What each kernel writes, given a library's ways to make an array and to get its address."""
    numbers = (noise(0)[:1024] / 2.0**64).astype(np.float32)
    x, rows = array(numbers), [array(row.copy()) for row in numbers.reshape(4, 256)]
    ys = [array(np.zeros(1024, np.float32)) for _ in range(3)]
    pointer_table[(4,)](array(np.array([address(row) for row in rows[::-1]], np.int64)), ys[0])
    turns_in_reverse[(4,)](x, ys[1], array(np.zeros(1, np.int32)))
    in_clusters[(2,)](x, ys[2], num_ctas=2)
    return ys


if __name__ == "__main__":
    import torch

    # The lines would bring this file's path with them.
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
    with mufu.triton.record(sys.argv[1]) as paths:
        results(lambda x: torch.from_numpy(x).cuda(), torch.Tensor.data_ptr)
    for path in paths:
        path.replace(path.with_stem("triton" + path.stem.lstrip("0123456789")))
