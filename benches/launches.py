"""What a small launch costs within `mufu.torch.cuda()`, beside an operator on the CPU."""

import statistics
import timeit
from collections.abc import Callable

import torch
import triton
import triton.language as tl

import mufu

ROWS, WIDTH, ROUNDS = 8, 128, 2000


@triton.jit  # type: ignore[untyped-decorator]
def rms_norm(x, gains, y, epsilon, WIDTH: tl.constexpr):  # type: ignore[no-untyped-def]
    columns = tl.arange(0, WIDTH)
    row = tl.load(x + tl.program_id(0) * WIDTH + columns)
    scale = tl.rsqrt(tl.sum(row * row) / WIDTH + epsilon) * tl.load(gains + columns)
    tl.store(y + tl.program_id(0) * WIDTH + columns, row * scale)


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * statistics.median(timeit.repeat(work, number=1, repeat=ROUNDS))


with mufu.torch.cuda():
    x, gains = torch.randn(ROWS, WIDTH, device="cuda"), torch.ones(WIDTH, device="cuda")
    y = torch.empty_like(x)
    ours = milliseconds(lambda: rms_norm[(ROWS,)](x, gains, y, 1e-5, WIDTH))
theirs = milliseconds(lambda: torch.nn.functional.rms_norm(x, [WIDTH], gains))
print(f"A launch takes {ours:.2f} ms, which is {ours / theirs:.0f} times PyTorch's RMSNorm.")
