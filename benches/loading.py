"""How the time to load PTX grows with its size: `python benches/loading.py`.

The peer is the smallest of the programs, which fits the processor's caches. For a start with the
assembler's decisions in the cache, the peer is a start that predicts them.
"""

import os
import tempfile
import timeit
import warnings
from pathlib import Path
from unittest import mock

import mufu

SIZES = [1_000, 10_000, 100_000]
ROUNDS = 10


def program(size: int) -> str:
    """A function of `size` instructions, with fusions to decide and a branch in every eight."""
    groups = size // 8
    body = "".join(
        f"""
        mul.f32 %a{i}, %x{i}, %x{i};
        add.f32 %b{i}, %a{i}, %x0;
        fma.rn.f32 %c{i}, %b{i}, %x{i}, 0f{0x3F000000 + i:08X};
        max.f32 %x{i + 1}, %c{i}, %b{i};
        setp.lt.f32 %p{i}, %c{i}, %x0;
        @%p{i} bra after{i};
        sqrt.rn.f32 %d{i}, %c{i};
        sub.f32 %x{i + 1}, %d{i}, %b{i};
        after{i}:"""
        for i in range(groups)
    )
    return f"""
    .version 8.0
    .target sm_90
    .address_size 64
    .visible .func (.param .b32 y) f(.param .b32 x) {{
        .reg .f32 %a<{groups}>, %b<{groups}>, %c<{groups}>, %d<{groups}>, %x<{groups + 1}>;
        .reg .pred %p<{groups}>;
        ld.param.f32 %x0, [x];{body}
        st.param.f32 [y], %x{groups};
        ret;
    }}"""


def seconds(size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "f.ptx")
        path.write_text(program(size))
        return min(timeit.repeat(lambda: mufu.op(str(path)), number=1, repeat=ROUNDS))


def main() -> None:
    warnings.simplefilter("ignore", mufu.KernelWarning)
    with mock.patch.dict(os.environ, MUFU_PTXAS="none"):
        times = {size: seconds(size) for size in SIZES}
    for size, time in times.items():
        ratio = time / size / (times[SIZES[0]] / SIZES[0])
        print(f"{size:>7,} instructions: {time / size * 1e6:.1f} µs each, ratio {ratio:.2f}")
    # The assembler itself would take too long over the largest.
    for size in SIZES[:-1]:
        cached, predicted = seconds(size), times[size]
        more = f"{(cached - predicted) * 1e3:+.1f} ms, ratio {cached / predicted:.2f}"
        print(f"{size:>7,} instructions, with cached decisions: {more}")


if __name__ == "__main__":
    main()
