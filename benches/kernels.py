"""Replayed kernels on about 4096 x 1024 elements, as ratios to NumPy's time for the same job."""

import timeit
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import triton
import triton.language as tl

import mufu

ROWS, COLUMNS, ROUNDS = 4096, 1024, 50
EPSILON = 1e-6
# Triton takes each element singly where 16 does not divide the width.
ODD_COLUMNS = 1000

random = np.random.default_rng(0)
x = random.standard_normal((ROWS, COLUMNS), np.float32)
weight = random.standard_normal(COLUMNS, np.float32)
gate, up = random.standard_normal((2, ROWS, COLUMNS)).astype(ml_dtypes.bfloat16)
y, gated = np.empty_like(x), np.empty_like(gate)


@triton.jit  # type: ignore[untyped-decorator]
def softmax(x, y, columns, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    column = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * columns + column, column < columns
    row = tl.load(x + at, inside, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), inside)


@triton.jit  # type: ignore[untyped-decorator]
def rmsnorm(x, weight, y, columns, epsilon, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    column = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * columns + column, column < columns
    row = tl.load(x + at, inside, 0.0)
    scale = tl.rsqrt(tl.sum(row * row) / columns + epsilon)
    tl.store(y + at, row * scale * tl.load(weight + column, inside), inside)


@triton.jit  # type: ignore[untyped-decorator]
def swiglu(gate, up, y, count, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    wide = tl.load(gate + at, at < count).to(tl.float32)
    tl.store(y + at, wide * tl.sigmoid(wide) * tl.load(up + at, at < count), at < count)


cuda_rmsnorm = mufu.RawKernel("""
__device__ float warp_sum(float value) {
    for (int step = 16; step; step /= 2) value += __shfl_down_sync(~0u, value, step);
    return value;
}

__global__ void rmsnorm(const float *x, const float *weight, float *y, int columns, float epsilon) {
    __shared__ float sums[32], scale;
    int thread = threadIdx.x, start = blockIdx.x * columns;
    float sum = 0;
    for (int i = thread; i < columns; i += blockDim.x) sum += x[start + i] * x[start + i];
    sum = warp_sum(sum);
    if (thread % 32 == 0) sums[thread / 32] = sum;
    __syncthreads();
    if (thread < 32) sum = warp_sum(thread < blockDim.x / 32 ? sums[thread] : 0);
    if (thread == 0) scale = rsqrtf(sum / columns + epsilon);
    __syncthreads();
    for (int i = thread; i < columns; i += blockDim.x)
        y[start + i] = x[start + i] * scale * weight[i];
}""")

SIDE = 256
cuda_product = mufu.RawKernel("""
__global__ void product(const float *a, const float *b, float *c, int side) {
    __shared__ float left[16][16], right[16][16];
    int i = threadIdx.y, j = threadIdx.x, row = 16 * blockIdx.y + i, column = 16 * blockIdx.x + j;
    float sum = 0;
    for (int start = 0; start < side; start += 16) {
        left[i][j] = a[row * side + start + j];
        right[i][j] = b[(start + i) * side + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[i][k] * right[k][j];
        __syncthreads();
    }
    c[row * side + column] = sum;
}""")


def numpy_softmax() -> None:
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    np.divide(powers, powers.sum(axis=1, keepdims=True), out=y)


def numpy_rmsnorm(columns: int = COLUMNS) -> None:
    rows, out = (array.ravel()[: ROWS * columns].reshape(ROWS, columns) for array in (x, y))
    scale = 1 / np.sqrt(np.mean(rows * rows, axis=1, keepdims=True) + EPSILON)
    np.multiply(rows * scale, weight[:columns], out=out)


def numpy_swiglu() -> None:
    wide = gate.astype(np.float32)
    gated[...] = wide / (1 + np.exp(-wide)) * up.astype(np.float32)


def numpy_product() -> None:
    """`einsum` multiplies without BLAS, and so on one thread."""
    a, b = x.ravel()[: 2 * SIDE**2].reshape(2, SIDE, SIDE)
    np.einsum("ik,kj", a, b)


def compare(name: str, replayed: Callable[[bool], None], peer: Callable[[], None]) -> None:
    """The cases take turns, and the least time of each counts. `replayed` takes `check`.

    Two runs of the peer at once show what the machine's second core is worth.
    """

    def replay(threads: int, check: bool) -> float:
        mufu.set_num_threads(threads)
        with mufu.triton.replay(check=check):
            return timeit.timeit(lambda: replayed(check), number=1)

    def two_peers() -> None:
        other = helper.submit(peer)
        peer()
        other.result()

    def turn() -> list[float]:
        peers = [timeit.timeit(work, number=1) for work in (peer, two_peers)]
        return [replay(1, True), replay(1, False), replay(2, True), *peers]

    with ThreadPoolExecutor(1) as helper:
        one, unchecked, two, numpy, pair = np.min([turn() for _ in range(ROUNDS)], axis=0)
    ratios = (one / numpy, one / unchecked, one / two, 2 * numpy / pair)
    print(f"| {name} | {1e3 * one:.1f} | {' | '.join(f'{ratio:.2f}' for ratio in ratios)} |")


if __name__ == "__main__":
    headings = "ms | to NumPy | to no checks | gain from a second thread | NumPy's gain"
    print(f"| on {mufu.backend()} | {headings} |\n|---|---|---|---|---|---|")
    grid = (ROWS,)
    compare("f32 softmax", lambda _: softmax[grid](x, y, COLUMNS, COLUMNS), numpy_softmax)
    compare(
        "f32 RMSNorm",
        lambda _: rmsnorm[grid](x, weight, y, COLUMNS, EPSILON, COLUMNS),
        numpy_rmsnorm,
    )
    compare(
        "bf16 SwiGLU", lambda _: swiglu[grid](gate, up, gated, gate.size, COLUMNS), numpy_swiglu
    )
    compare(
        f"f32 RMSNorm, {ODD_COLUMNS} wide",
        lambda _: rmsnorm[grid](x, weight, y, ODD_COLUMNS, EPSILON, COLUMNS),
        lambda: numpy_rmsnorm(ODD_COLUMNS),
    )
    compare(
        "f32 RMSNorm in CUDA C++",
        lambda check: cuda_rmsnorm(grid, 256, (x, weight, y, COLUMNS, EPSILON), check=check),
        numpy_rmsnorm,
    )
    tiles, factors = (SIDE // 16, SIDE // 16), (x, x.ravel()[SIDE**2 :])
    compare(
        f"f32 tiled product in CUDA C++, {SIDE} a side",
        lambda check: cuda_product(tiles, (16, 16), (*factors, y, SIDE), check=check),
        numpy_product,
    )
