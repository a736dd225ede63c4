"""Checks the Python softmax example against its CUDA kernel. Needs a card, nvcc, CuPy and mufu."""

import runpy
import sys
from pathlib import Path

import cupy
import numpy as np
import nvcc

ROWS, LENGTH = 256, 1024
KERNEL = """
extern "C" __global__ void kernel(const float *x, float *y) {
    x += blockIdx.x * LENGTH, y += blockIdx.x * LENGTH;
    float most = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < LENGTH; i += 32) most = fmaxf(most, x[i]);
    for (int d = 16; d > 0; d /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, d));
    for (int i = threadIdx.x; i < LENGTH; i += 32) {
        asm("ex2.approx.f32 %0, %1;" : "=f"(y[i]) : "f"((x[i] - most) * 1.4426950408889634f));
        sum = __fadd_rn(sum, y[i]);
    }
    for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
    for (int i = threadIdx.x; i < LENGTH; i += 32)
        asm("div.full.f32 %0, %0, %1;" : "+f"(y[i]) : "f"(sum));
}
"""


def main() -> int:
    example = Path(__file__).parent.parent / "bindings/python/examples/softmax.py"
    softmax = runpy.run_path(str(example))["softmax"]
    # The widest rows reach subnormal weights and zeros.
    widths = np.linspace(0.1, 30, ROWS)[:, np.newaxis]
    scores = (np.random.default_rng(1).normal(size=(ROWS, LENGTH)) * widths).astype(np.float32)
    results = cupy.empty(scores.shape, np.float32)
    kernel = nvcc.compile_kernel(KERNEL, [f"-DLENGTH={LENGTH}"])
    kernel((ROWS,), (32,), (cupy.asarray(scores), results))
    replayed = np.stack([softmax(row) for row in scores])
    differing = np.count_nonzero(replayed.view(np.uint32) != results.get().view(np.uint32))
    print(f"{differing} of {scores.size} results differ; {nvcc.version()}")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
