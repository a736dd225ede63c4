"""Records a card's digests for the kernels of dot_kernels.py. Needs a card, and PyTorch.

python scripts/triton_dots.py tests/data/tensor

It writes triton.json, and two launch files with tensor maps.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import dot_kernels
import numpy as np
import triton
import triton.language as tl
from digests import digest
from tensor_forms import BITS, Writer
from triton.tools.tensor_descriptor import TensorDescriptor

import mufu

# PyTorch and ml_dtypes have the same names for them.
DTYPES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "s8": "int8",
    "s32": "int32",
}

# It makes an array of a type from its bytes, as rows.
Make = Callable[[Any, str], Any]


def matrices(make: Make, *shapes: tuple[str, int, int]) -> list[Any]:
    """Their floats spread over 14 binades, so that the alignment cuts some off."""
    writer = Writer(str(shapes))
    made = []
    for ty, rows, columns in shapes:
        data = writer.words(ty, 2 * rows * columns)[1].view(np.uint8)
        made.append(make(data[: rows * columns * BITS[ty] // 8].reshape(rows, -1), DTYPES[ty]))
    return made


def product(
    types: tuple[str, str], shape: list[int], tile: list[int], make: Make, **options: Any
) -> Any:
    (m, n, k), by_columns = shape, options.pop("by_columns", False)
    a, b, c = matrices(make, (types[0], m, k), (types[0], k, n), (types[1], m, n))
    grid, strides = (triton.cdiv(m, tile[0]), triton.cdiv(n, tile[1])), [n, 1]
    dot_kernels.product[grid](
        a, b, c, *shape, *([1, k] if by_columns else strides), *tile, **options
    )
    return c


def described(ty: str, tile: list[int], make: Make, **options: Any) -> Any:
    arrays = matrices(make, (ty, 100, 80), (ty, 72, 80), ("f32", 100, 72))
    blocks = [[tile[0], tile[2]], tile[1:], tile[:2]]
    grid = (triton.cdiv(100, tile[0]), triton.cdiv(72, tile[1]))
    descriptors = map(TensorDescriptor.from_tensor, arrays, blocks)
    dot_kernels.described_product[grid](*descriptors, 80, **options)
    return arrays[2]


def persistent(specialises: bool, make: Make) -> Any:
    a, b, c = matrices(make, ("f16", 136, 136), ("f16", 40, 136), ("f16", 136, 40))
    dot_kernels.persistent_product[1,](a, b, c, 136, 40, 136, 128, specialises)
    return c


def attention(ty: str, tile: list[int], make: Make, **options: Any) -> Any:
    arrays = matrices(make, *[(ty, 2 * 150, tile[0])] * 4)
    dot_kernels.attention[triton.cdiv(150, tile[1]), 2](*arrays, 150, *tile, **options)
    return arrays[3]


EVEN, RAGGED = [144, 160, 208], [70, 45, 99]
CASES = {
    "f16": partial(product, ("f16", "f16"), EVEN, [128, 128, 64], num_warps=8, num_stages=4),
    "f16 sums": partial(product, ("f16", "f16"), EVEN, [64, 32, 32], SUM=tl.float16),
    "bf16, ragged": partial(product, ("bf16", "f32"), RAGGED, [64, 64, 32], num_stages=1),
    "bf16 by mma": partial(product, ("bf16", "f32"), EVEN, [16, 32, 16], num_warps=1),
    "in clusters": partial(product, ("f16", "f32"), EVEN, [128, 128, 32], num_ctas=2),
    "e4m3": partial(product, ("e4m3", "f32"), EVEN, [64, 64, 64], by_columns=True),
    "e5m2 by mma": partial(product, ("e5m2", "f32"), RAGGED, [16, 16, 32], num_warps=2),
    "s8": partial(product, ("s8", "s32"), EVEN, [64, 64, 32], by_columns=True, SUM=tl.int32),
    "f64": partial(product, ("f64", "f64"), RAGGED, [32, 32, 16], SUM=tl.float64),
    **{
        name: partial(product, ("f32", "f32"), RAGGED, [64, 32, 16], PRECISION=name)
        for name in ("tf32", "tf32x3", "bf16x3", "bf16x6", "ieee")
    },
    "described": partial(described, "bf16", [64, 64, 32]),
    "described, adding": partial(described, "f32", [64, 32, 16], ADDS=True),
    "persistent": partial(persistent, False),
    "specialised": partial(persistent, True),
    "attention": partial(attention, "f16", [64, 64, 32]),
    "attention by mma": partial(attention, "bf16", [32, 32, 32], num_warps=2),
}


def record(folder: Path) -> None:
    import torch

    def make(data: Any, dtype: str) -> Any:
        return torch.from_numpy(data).view(getattr(torch, dtype)).cuda()

    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda"))
    digests = {}
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch, mufu.triton.record(scratch) as paths:
            digests[name] = digest(case(make).cpu().view(torch.uint8).numpy())
            if name in ("described", "specialised"):
                (folder / f"{name}.safetensors").write_bytes(paths[0].read_bytes())
    (folder / "triton.json").write_text(json.dumps(digests, indent=0) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
