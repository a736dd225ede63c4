"""Common shapes of CUDA kernels, as ratios to PoCL's time for the same source, each on one thread.

PoCL compiles OpenCL to native code, and does not give the card's bits. It needs Debian's
pocl-opencl-icd and PyPI's pyopencl. Any arguments choose the shapes whose names hold them.
"""

import math
import os
import sys
import timeit
from dataclasses import dataclass

import numpy as np

import mufu

ROUNDS = 9
COUNT = 1 << 21

SIGNATURE = "(GLOBAL const float *x, GLOBAL const int *order, GLOBAL float *y, int n)"
DIALECTS = {  # Each word, in CUDA C++ and in OpenCL C.
    "KERNEL": ('extern "C" __global__', "kernel"),
    "GLOBAL": ("", "global"),
    "SHARED": ("__shared__", "local"),
    "SYNC": ("__syncthreads()", "barrier(CLK_LOCAL_MEM_FENCE)"),
    "ADD": ("atomicAdd", "atomic_add"),
    "EXP": ("expf", "exp"),
    "LOG": ("logf", "log"),
    "SQRT": ("sqrtf", "sqrt"),
    "RSQRT": ("rsqrtf", "rsqrt"),
    "MAX": ("fmaxf", "fmax"),
    "T": ("(int)threadIdx.x", "(int)get_local_id(0)"),
    "TY": ("(int)threadIdx.y", "(int)get_local_id(1)"),
    "B": ("(int)blockIdx.x", "(int)get_group_id(0)"),
    "BY": ("(int)blockIdx.y", "(int)get_group_id(1)"),
    "THREADS": ("(int)blockDim.x", "(int)get_local_size(0)"),
    "BLOCKS": ("(int)gridDim.x", "(int)get_num_groups(0)"),
    "I": ("(B * THREADS + T)", "(B * THREADS + T)"),
}


@dataclass
class Shape:
    name: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    body: str

    def source(self, dialect: int) -> str:
        words = (f"#define {word} {each[dialect]}\n" for word, each in DIALECTS.items())
        return f"{''.join(words)}KERNEL void shape{SIGNATURE} {{ {self.body} }}"


SHAPES = [
    Shape("saxpy", (8192,), (256,), "if (I < n) y[I] = 2 * x[I] + y[I];"),
    Shape(
        "a loop over the grid",
        (128,),
        (128,),
        "for (int i = I; i < n; i += BLOCKS * THREADS) y[i] = MAX(x[i] - .5f, 0.f);",
    ),
    Shape("one warp a block", (65536,), (32,), "y[I] = x[I] / (1 + EXP(-x[I]));"),
    Shape(
        "points of three floats",
        (5461,),
        (128,),
        """float a = x[3 * I], b = x[3 * I + 1], c = x[3 * I + 2], r = SQRT(a * a + b * b + c * c);
        y[3 * I] = a / r; y[3 * I + 1] = b / r; y[3 * I + 2] = c / r;""",
    ),
    Shape(
        "stencil",
        (8192,),
        (256,),
        """if (I >= 1024 && I < n - 1024)
            y[I] = .2f * (x[I] + x[I - 1] + x[I + 1] + x[I - 1024] + x[I + 1024]);""",
    ),
    Shape(
        "3 x 3 blur with clamped edges",
        (64, 64),
        (16, 16),
        """int c = B * 16 + T, r = BY * 16 + TY; float s = 0;
        for (int i = -1; i < 2; i++) for (int j = -1; j < 2; j++)
            s += x[min(max(r + i, 0), 1023) * 1024 + min(max(c + j, 0), 1023)];
        y[r * 1024 + c] = s / 9;""",
    ),
    Shape(
        "filter with a halo",
        (4096,),
        (128,),
        """SHARED float s[144]; s[T] = x[I]; if (T < 16) s[128 + T] = x[I + 128]; SYNC;
        float sum = 0; for (int j = 0; j < 17; j++) sum += s[T + j] * x[j]; y[I] = sum;""",
    ),
    Shape(
        "transpose",
        (32, 125),
        (32, 8),
        "int c = B * 32 + T, r = BY * 8 + TY; y[c * 1000 + r] = x[r * 1024 + c];",
    ),
    Shape(
        "tiled transpose",
        (32, 32),
        (32, 8),
        """SHARED float s[32][33];
        for (int j = 0; j < 32; j += 8) s[TY + j][T] = x[(BY * 32 + TY + j) * 1024 + B * 32 + T];
        SYNC;
        for (int j = 0; j < 32; j += 8)
            y[(B * 32 + TY + j) * 1024 + BY * 32 + T] = s[T][TY + j];""",
    ),
    Shape(
        "product",
        (16, 16),
        (16, 16),
        """int c = B * 16 + T, r = BY * 16 + TY, side = n >> 13; float s = 0;
        for (int k = 0; k < side; k++) s += x[r * side + k] * x[k * side + c];
        y[r * side + c] = s;""",
    ),
    Shape(
        "tiled product",
        (24, 24),
        (16, 16),
        """SHARED float a[16][16], b[16][16]; int c = B * 16 + T, r = BY * 16 + TY; float s = 0;
        for (int t = 0; t < 384; t += 16) {
            a[TY][T] = x[r * 384 + t + T]; b[TY][T] = x[(t + TY) * 384 + c]; SYNC;
            for (int k = 0; k < 16; k++) s += a[TY][k] * b[k][T];
            SYNC;
        }
        y[r * 384 + c] = s;""",
    ),
    Shape(
        "a row a thread",
        (32,),
        (64,),
        "float s = 0; for (int j = 0; j < 1024; j++) s += x[I * 1024 + j] * x[j]; y[I] = s;",
    ),
    Shape(
        "sparse rows",
        (1024,),
        (128,),
        """float s = 0; int start = I * 16, end = start + order[I] % 16;
        for (int j = start; j < end; j++) s += x[j] * x[order[j] % 65536];
        y[I] = s;""",
    ),
    Shape(
        "tree sum",
        (8192,),
        (256,),
        """SHARED float s[256]; s[T] = x[I]; SYNC;
        for (int h = THREADS / 2; h; h /= 2) { if (T < h) s[T] += s[T + h]; SYNC; }
        if (!T) y[B] = s[0];""",
    ),
    Shape(
        "softmax in small blocks",
        (4096,),
        (64,),
        """SHARED float s[64]; float sum = 0;
        for (int j = T; j < 256; j += 64) sum += EXP(x[B * 256 + j]);
        s[T] = sum; SYNC;
        for (int h = 32; h; h /= 2) { if (T < h) s[T] += s[T + h]; SYNC; }
        for (int j = T; j < 256; j += 64) y[B * 256 + j] = EXP(x[B * 256 + j]) / s[0];""",
    ),
    Shape(
        "prefix sum",
        (4096,),
        (256,),
        """SHARED float s[256]; s[T] = x[I]; SYNC;
        for (int d = 1; d < THREADS; d *= 2) {
            float before = T >= d ? s[T - d] : 0; SYNC; s[T] += before; SYNC;
        }
        y[I] = s[T];""",
    ),
    Shape(
        "bitonic sort",
        (1024,),
        (256,),
        """SHARED float s[256]; s[T] = x[I]; SYNC;
        for (int k = 2; k <= THREADS; k *= 2) for (int j = k / 2; j; j /= 2) {
            int other = T ^ j;
            if (other > T) {
                float a = s[T], b = s[other];
                if ((a > b) == !(T & k)) { s[T] = b; s[other] = a; }
            }
            SYNC;
        }
        y[I] = s[T];""",
    ),
    Shape("gather", (8192,), (256,), "y[I] = x[order[I]];"),
    Shape("scatter", (8192,), (256,), "y[order[I]] = x[I];"),
    Shape("histogram", (8192,), (256,), "ADD((GLOBAL int *)y + (int)(x[I] * 255), 1);"),
    Shape(
        "histogram in shared memory",
        (256,),
        (256,),
        """SHARED int s[256]; s[T] = 0; SYNC;
        for (int i = I; i < n; i += BLOCKS * THREADS) ADD(s + (int)(x[i] * 255), 1);
        SYNC; ADD((GLOBAL int *)y + T, s[T]);""",
    ),
    Shape(
        "n-body",
        (16,),
        (128,),
        """float p = x[I], q = x[2048 + I], f = 0;
        for (int j = 0; j < 2048; j++) {
            float d = x[j] - p, e = x[2048 + j] - q, r = RSQRT(d * d + e * e + .01f);
            f += d * r * r * r;
        }
        y[I] = f;""",
    ),
    Shape(
        "nearest centre",
        (1024,),
        (64,),
        """float p[4], least = 1e9f; int nearest = 0;
        for (int d = 0; d < 4; d++) p[d] = x[4 * I + d];
        for (int c = 0; c < n >> 16; c++) {
            float s = 0;
            for (int d = 0; d < 4; d++) s += (p[d] - x[4 * c + d]) * (p[d] - x[4 * c + d]);
            if (s < least) { least = s; nearest = c; }
        }
        y[I] = nearest;""",
    ),
    Shape(
        "random walk",
        (256,),
        (128,),
        """unsigned state = I + 1; float s = 0;
        for (int j = 0; j < 64; j++) {
            state ^= state << 13; state ^= state >> 17; state ^= state << 5;
            s -= LOG((state >> 8) * 0x1p-24f + 0x1p-25f);
        }
        y[I] = s;""",
    ),
    Shape(
        "escape time",
        (1024,),
        (128,),
        """float u = I % 512 / 200.f - 2, v = I / 512 / 128.f - 1, a = 0, b = 0; int j = 0;
        for (; j < 200 && a * a + b * b < 4; j++) {
            float t = a * a - b * b + u; b = 2 * a * b + v; a = t;
        }
        y[I] = j;""",
    ),
]


def compare(shape: Shape) -> float:
    """The cases take turns, and the least time of each counts."""
    os.environ.update(POCL_MAX_PTHREAD_COUNT="1", POCL_CPU_MAX_CU_COUNT="1")
    import pyopencl as cl

    random, count = np.random.default_rng(1), np.int32(COUNT)
    x, order = random.random(COUNT, np.float32), random.permutation(COUNT).astype(np.int32)
    y, native_y = np.zeros_like(x), np.zeros_like(x)
    context = cl.create_some_context(interactive=False)
    queue, native = cl.CommandQueue(context), cl.Program(context, shape.source(1)).build().shape
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in (x, order, y)]
    extents = [blocks * threads for blocks, threads in zip(shape.grid, shape.block, strict=True)]
    kernel = mufu.RawKernel(shape.source(0), "shape")

    def replay(threads: int, check: bool) -> None:
        kernel(shape.grid, shape.block, (x, order, y, count), threads=threads, check=check)

    def run_natively() -> None:
        native(queue, extents, shape.block, *buffers, count).wait()

    replay(1, True)
    run_natively()
    cl.enqueue_copy(queue, native_y, buffers[2])
    if np.isclose(y, native_y, rtol=1e-3, atol=0)[native_y != 0].mean() < 0.99:
        sys.exit(f"{shape.name}: the two give different results")

    cases = (lambda: replay(1, True), lambda: replay(1, False), lambda: replay(2, True))
    turns = [[timeit.timeit(f, number=1) for f in (*cases, run_natively)] for _ in range(ROUNDS)]
    one, unchecked, two, peer = np.min(turns, axis=0)
    figures = (1e3 * one, one / peer, one / unchecked, one / two)
    print(f"| {shape.name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")
    return float(one / peer)


if __name__ == "__main__":
    print(f"| on {mufu.backend()} | ms | to PoCL | to no checks | gain from a second thread |")
    print("|---|---|---|---|---|")
    words = sys.argv[1:] or [""]
    ratios = [compare(shape) for shape in SHAPES if any(word in shape.name for word in words)]
    print(f"| geometric mean | | {math.prod(ratios) ** (1 / len(ratios)):.2f} | | |")
