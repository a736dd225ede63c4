"""Python's time on a large array, as a ratio to the Rust slice call's: `python benches/python.py`.

The peer is the C library's `mufu_map`, which adds only a few checks to that call. Build it first,
with `cargo build --release -p mufu-c`, or give its path.
"""

import ctypes
import sys
import timeit

import numpy as np

import mufu

COUNT = 10**7


def main(path: str = "target/release/libmufu.so") -> None:
    library = ctypes.CDLL(path)
    library.mufu_find.restype = ctypes.c_void_p
    x = np.random.default_rng(0).uniform(-3, 3, COUNT).astype(np.float32)
    y = np.empty_like(x)
    lists = [(ctypes.c_void_p * 1)(array.ctypes.data) for array in (x, y)]
    op = ctypes.c_void_p(library.mufu_find(b"__sinf"))
    calls = [
        lambda: mufu.cuda.fast_sinf(x, out=y, threads=1),
        lambda: library.mufu_map(op, *lists, ctypes.c_size_t(COUNT)),
    ]
    rounds = [[timeit.timeit(call, number=1) for call in calls] for _ in range(30)]
    python, rust = np.min(rounds, axis=0) * 1e9 / COUNT
    print(
        f"{mufu.backend()}: Python {python:.3f} ns, Rust {rust:.3f} ns, ratio {python / rust:.2f}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
