"""A replayed Triton softmax of 4096 x 1024 floats on one thread, as a ratio to NumPy's own."""

import timeit

import numpy as np
import triton
import triton.language as tl

import mufu

ROWS, COLUMNS = 4096, 1024
x = np.random.default_rng(0).standard_normal((ROWS, COLUMNS), np.float32)
y = np.empty_like(x)


@triton.jit  # type: ignore[untyped-decorator]
def softmax(x, y, columns, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    column = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * columns + column, column < columns
    row = tl.load(x + at, inside, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), inside)


def replayed() -> None:
    softmax[(ROWS,)](x, y, COLUMNS, BLOCK=COLUMNS)


def with_numpy() -> None:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    np.divide(powers, powers.sum(axis=1, keepdims=True), out=y)


if __name__ == "__main__":
    mufu.set_num_threads(1)
    with mufu.triton.replay():
        rounds = [
            [timeit.timeit(work, number=1) for work in (replayed, with_numpy)] for _ in range(15)
        ]
    ours, theirs = np.min(rounds, axis=0)
    print(f"{1e3 * ours:.1f} ms on {mufu.backend()}: {ours / theirs:.2f} times NumPy's")
