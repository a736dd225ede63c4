"""Runs `mma` on whole matrices whose products a card has recorded, and compares the results.

python scripts/recorded_products.py tests/data/tensor/products.npz
"""

import re
import sys
from typing import Any

import numpy as np
import tensor_forms

import mufu


def as_registers(matrices: Any, is_sum: bool = False) -> Any:
    """The words of each matrix, by register and by lane."""
    batch, lines, length = matrices.shape
    in_a_row = 2 if is_sum else max(4 // matrices.itemsize, 1)
    parts = matrices.reshape(batch, lines // 8, 8, length // (4 * in_a_row), 4, in_a_row)
    has_one_each = is_sum and matrices.itemsize >= 4
    held = parts.transpose((0, 3, 1, 5, 2, 4) if has_one_each else (0, 3, 1, 2, 4, 5))
    return np.ascontiguousarray(held).reshape(batch, -1).view(np.uint32)


def main(file: str) -> bool:
    recorded, equal, total = np.load(file), 0, 0
    for name in (key[:-2] for key in recorded if re.fullmatch("mma.*:a", key)):
        _, shape, d_type, a_type, b_type = name.split(".")
        m, n, k = map(int, re.findall(r"\d+", shape))
        a, b, c, d = (recorded[f"{name}:{matrix}"] for matrix in "abcd")
        x = np.hstack([as_registers(a), as_registers(b.transpose(0, 2, 1)), as_registers(c, True)])
        expected = as_registers(d, True).view(d.dtype)
        _, form = tensor_forms.mma((m, n, k), (d_type, a_type, b_type, d_type))
        mufu.RawKernel(form.ptx)(len(x), 32, (x, y := np.zeros_like(expected)))
        equal, total = equal + int(np.sum(y == expected)), total + d.size
    print(f"{mufu.backend()}: {equal} of {total} results are equal")
    return equal == total


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1]))
