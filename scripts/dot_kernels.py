"""Triton kernels with `tl.dot`, which the tests and the benchmark share."""
# mypy: disable-error-code="untyped-decorator, no-untyped-def"

import triton
import triton.language as tl


@triton.jit
def product(
    a,
    b,
    c,
    m,
    n,
    k,
    b_row,
    b_column,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    PRECISION: tl.constexpr = None,
    SUM: tl.constexpr = tl.float32,
):
    rows, columns = tl.program_id(0) * M + tl.arange(0, M), tl.program_id(1) * N + tl.arange(0, N)
    sums = tl.zeros((M, N), SUM)
    for start in range(0, k, K):
        along = start + tl.arange(0, K)
        is_in_a = (rows[:, None] < m) & (along[None, :] < k)
        is_in_b = (along[:, None] < k) & (columns[None, :] < n)
        left = tl.load(a + rows[:, None] * k + along[None, :], is_in_a, 0.0)
        right = tl.load(b + along[:, None] * b_row + columns[None, :] * b_column, is_in_b, 0.0)
        sums = tl.dot(left, right, sums, PRECISION, out_dtype=SUM)
    is_in_c = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * n + columns[None, :], sums, is_in_c)


@triton.jit
def described_product(a, b, c, k, ADDS: tl.constexpr = False):
    """It takes descriptors, and B transposed."""
    M: tl.constexpr = c.block_shape[0]
    N: tl.constexpr = c.block_shape[1]
    row, column = tl.program_id(0) * M, tl.program_id(1) * N
    sums = tl.zeros((M, N), tl.float32)
    for start in range(0, k, a.block_shape[1]):
        sums = tl.dot(a.load([row, start]), b.load([column, start]).T, sums)
    if ADDS:
        c.atomic_add([row, column], sums.to(c.dtype))
    else:
        c.store([row, column], sums.to(c.dtype))


@triton.jit
def persistent_product(a, b, c, m, n, k, TILE: tl.constexpr, SPECIALISES: tl.constexpr):
    """It makes its own descriptors, and takes B transposed."""
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, 64])
    right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [TILE, 64])
    out = tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE])
    first, step, across = tl.program_id(0), tl.num_programs(0), tl.cdiv(n, TILE)
    for tile in tl.range(first, tl.cdiv(m, TILE) * across, step, warp_specialize=SPECIALISES):
        row, column = tile // across * TILE, tile % across * TILE
        sums = tl.zeros((TILE, TILE), tl.float32)
        for start in range(0, k, 64):
            sums = tl.dot(left.load([row, start]), right.load([column, start]).T, sums)
        out.store([row, column], sums.to(out.dtype))


@triton.jit
def attention(q, k, v, out, length, WIDTH: tl.constexpr, M: tl.constexpr, N: tl.constexpr):
    """Causal. A head is `length` rows of each array."""
    head, across = tl.program_id(1) * length * WIDTH, tl.arange(0, WIDTH)[None, :]
    rows = tl.program_id(0) * M + tl.arange(0, M)[:, None]
    queries = tl.load(q + head + rows * WIDTH + across, rows < length, 0.0)
    largest, total = tl.full((M,), -float("inf"), tl.float32), tl.zeros((M,), tl.float32)
    sums = tl.zeros((M, WIDTH), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * M, N):
        keys = start + tl.arange(0, N)
        at, is_inside = head + keys[:, None] * WIDTH + across, keys[:, None] < length
        mask = tl.where(rows >= keys[None, :], 0.0, -float("inf"))
        scores = tl.dot(queries, tl.load(k + at, is_inside, 0.0).T, mask) * WIDTH**-0.5
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        weights, fading = tl.exp(scores - new_largest[:, None]), tl.exp(largest - new_largest)
        values = tl.load(v + at, is_inside, 0.0)
        sums = tl.dot(weights.to(values.dtype), values, sums * fading[:, None])
        largest, total = new_largest, total * fading + tl.sum(weights, 1)
    tl.store(out + head + rows * WIDTH + across, sums / total[:, None], rows < length)
