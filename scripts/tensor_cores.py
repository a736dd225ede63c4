"""Records a card's digests for each form of the tensor cores' instructions, and for random copies.

    python scripts/tensor_cores.py record tests/data/tensor/digests.json    # needs a card, and CuPy
    python scripts/tensor_cores.py check tests/data/tensor/digests.json

A third word gives other seeds for the copies, as 1000:3000.
"""

import ctypes
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tensor_copies
import tensor_forms
from digests import DATA, digest

import mufu

SEEDS = range(200)
SOURCE = (DATA.parent / "tensor/kernels.cu").read_text()
KERNELS = ["fragments", "scaled_fp8", "stored_tiles", "multicast"]


def from_source(kernel: Any, arrays: Any = np, make_map: Any = mufu.TensorMap) -> Any:
    """What a kernel of kernels.cu writes."""
    x = arrays.asarray(tensor_forms.Writer("kernels.cu").words("f16", 4096)[1])
    fields = {"element": "f16", "shape": [128, 64], "strides": [128, 2], "steps": [1, 1]}
    tensor_map = make_map(x, box=[32, 64], swizzle=128, fill="zero", **fields)
    kernel((4,), (128,), (tensor_map, x, y := arrays.zeros(4096, np.uint32)))
    return y


def results(
    seeds: range, load: Callable[[str, str], Any], arrays: Any, make_map: Callable[..., Any]
) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each kernel's name, and what runs it, with a library's kernels, arrays and tensor maps."""

    def product(kernel: tensor_forms.Kernel) -> Any:
        x, y = arrays.asarray(kernel.x), arrays.zeros(kernel.y_words, np.uint32)
        load(kernel.ptx, "kernel")((tensor_forms.BLOCKS,), (kernel.threads,), (x, y))
        return y

    def copied(seed: int) -> Any:
        copy = tensor_copies.drawn(seed)
        tensor, x = map(arrays.asarray, tensor_copies.arrays(seed, copy))
        kernel = load(tensor_copies.ptx(copy), "kernel")
        kernel((1,), (32,), (make_map(tensor, **copy.fields), tensor, x))
        return arrays.concatenate([tensor, x[: tensor_copies.TILE_BYTES]])

    for name, kernel in tensor_forms.kernels().items():
        yield name, partial(product, kernel)
    for name in KERNELS:
        yield name, partial(lambda name: from_source(load(SOURCE, name), arrays, make_map), name)
    for seed in seeds:
        yield f"copy {seed}", partial(copied, seed)


def drivers_map(tensor: Any, **fields: Any) -> Any:
    def listed(values: list[int], dtype: Any) -> Any:
        return np.array([*values[::-1], 0], dtype).ctypes

    driver, room = ctypes.CDLL("libcuda.so.1"), np.zeros(192, np.uint8)
    encoded = room[-room.ctypes.data % 64 :][:128]
    encode, box = driver.cuTensorMapEncodeTiled, [listed(fields["box"], np.uint32)]
    if "corners" in fields:
        encode = driver.cuTensorMapEncodeIm2col
        box = [*(listed(corner, np.int32) for corner in fields["corners"]), *fields["box"][::-1]]
    status = encode(
        encoded.ctypes,
        tensor_copies.ELEMENTS[fields["element"]][1],
        len(fields["shape"]),
        ctypes.c_void_p(tensor.data.ptr),
        listed(fields["shape"], np.uint64),
        listed(fields["strides"][:-1], np.uint64),
        *box,
        listed(fields["steps"], np.uint32),
        0,
        [0, 32, 64, 128].index(fields["swizzle"]),
        0,
        int(fields["fill"] == "nan"),
    )
    if status:
        raise ValueError(f"the driver refuses the tensor map {fields}")
    return encoded.view([("bytes", "u1", 128)])


def on_card(seeds: range) -> Iterator[tuple[str, Callable[[], Any]]]:
    import cupy
    from on_card import cubin

    def load(code: str, name: str) -> Any:
        module = cupy.cuda.function.Module()
        module.load(cubin(code, [], "sm_90a") if code == SOURCE else code.encode())
        return module.get_function(name)

    return results(seeds, load, cupy, drivers_map)


def replayed(seeds: range) -> Iterator[tuple[str, Callable[[], Any]]]:
    return results(seeds, partial(mufu.RawKernel, options=["-arch=sm_90a"]), np, mufu.TensorMap)


def main(mode: str, file: str, seeds: str = f"0:{len(SEEDS)}") -> bool:
    chosen = range(*map(int, seeds.split(":")))
    if mode == "record":
        digests = {name: digest(run().get()) for name, run in on_card(chosen)}
        return Path(file).write_text(json.dumps(digests, indent=0) + "\n") > 0
    digests = json.loads(Path(file).read_text())
    missed = [name for name, run in replayed(chosen) if digest(run()) != digests[name]]
    print(*missed, f"{len(digests) - len(missed)} of {len(digests)} are equal", sep="\n")
    return not missed


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
