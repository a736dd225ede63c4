"""Deletes one barrier at a time from real kernels, and counts the mutants that the checks flag.

    python scripts/barrier_mutants.py

Whether a mutant's result depends on the order of its warps is found without the checks. Its PTX
gets a turnstile, which lets one warp at a time run from each barrier to the next, in a given order.
"""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import triton
import triton.language as tl

import mufu

SOURCE = Path(__file__).parents[1] / "tests/data/kernels/hazards/barriers.cu"
BLOCKS, THREADS, ELEMENTS = 4, 256, 4096
BARRIER = re.compile(r"\b(?:bar|barrier)\.sync\s+0;")

# A warp's place in the order is its number ^ FLIP. `turn` counts on from one barrier to the next.
DECLARATIONS = """
.reg .b32 %due, %seen; .reg .pred %is_early;
mov.u32 %due, %tid.x; shr.u32 %due, %due, 5; xor.b32 %due, %due, FLIP;
st.volatile.shared.u32 [turn], 0; bar.sync 1;
"""
ENTER = """{
wait: ld.volatile.shared.u32 %seen, [turn]; setp.ne.u32 %is_early, %seen, %due; @%is_early bra wait;
}"""
LEAVE = f"""
bar.warp.sync -1; add.u32 %seen, %due, 1; st.volatile.shared.u32 [turn], %seen;
add.u32 %due, %due, {THREADS // 32};
"""


class Subject(NamedTuple):
    name: str
    ptx: str
    # Those after the two arrays.
    arguments: tuple[None, ...] = ()
    shared_bytes: int = 0


class Count(NamedTuple):
    is_flagged_whole: bool
    mutants: int
    order_matters: int
    flagged: int
    missed: int


@triton.jit
def triton_softmax(x, y):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    row = tl.load(x + at)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers))


@triton.jit
def triton_scan(x, y):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    tl.store(y + at, tl.cumsum(tl.cumsum(tl.load(x + at), 0), 0))


@triton.jit
def triton_transpose(x, y):  # type: ignore[no-untyped-def]
    start, rows, columns = tl.program_id(0) * 1024, tl.arange(0, 32)[:, None], tl.arange(0, 32)
    tl.store(y + start + 32 * columns + rows, tl.load(x + start + 32 * rows + columns))


def arrays() -> tuple[Any, Any]:
    x = np.random.default_rng(0).standard_normal(ELEMENTS, np.float32)
    return x, np.zeros_like(x)


def subjects() -> Iterator[Subject]:
    module = mufu.RawModule(path=SOURCE)
    for name in re.findall(r"^KERNEL\((\w+)\)", SOURCE.read_text(), re.MULTILINE):
        yield Subject(name, module.get_function(name).ptx)
    for function in (triton_softmax, triton_scan, triton_transpose):
        with mufu.triton.replay():
            kernel = function[(BLOCKS,)](*arrays(), num_warps=THREADS // 32)
        unused = (None,) * (kernel.asm["ptx"].count(".param .u64") - 2)
        yield Subject(kernel.name, kernel.asm["ptx"], unused, kernel.metadata.shared)


def split(subject: Subject) -> tuple[str, str, str]:
    """The PTX before the kernel's body, that body, and the rest, without any other kernel."""
    ptx = re.sub(r"//.*", "", subject.ptx)
    others = rf"^\.visible \.entry (?!{subject.name}\().*?\bret;\s*(?:\$\w+:\s*)*^}}"
    ptx = re.sub(others, "", ptx, flags=re.MULTILINE | re.DOTALL)
    start = ptx.index("{", ptx.index(".entry")) + 1
    end = ptx.rindex("ret;") + len("ret;")
    return ptx[:start], ptx[start:end], ptx[end:]


def with_turnstile(body: str, flip: int) -> str:
    body = BARRIER.sub(f"{LEAVE} bar.sync 0; {ENTER}", body).replace("ret;", f"{LEAVE} ret;")
    return f".shared .u32 turn; {DECLARATIONS.replace('FLIP', str(flip))} {ENTER} {body}"


def run(subject: Subject, body: str, check: bool) -> tuple[bytes, bool]:
    """The result, and whether a hazard was reported."""
    (head, _, tail), (x, y) = split(subject), arrays()
    kernel = mufu.RawKernel(head + body + tail)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", mufu.KernelWarning)
        kernel(BLOCKS, THREADS, (x, y, *subject.arguments), subject.shared_bytes, check=check)
    return y.tobytes(), any(" element " in str(each.message) for each in caught)


def count(subject: Subject) -> Count:
    body = split(subject)[1]
    right, is_flagged_whole = run(subject, body, check=True)
    if run(subject, with_turnstile(body, 7), check=False)[0] != right:
        raise RuntimeError(f"the turnstile changes the result of {subject.name} itself")
    verdicts = []
    for barrier in BARRIER.finditer(body):
        mutant = body[: barrier.start()] + body[barrier.end() :]
        results = [run(subject, with_turnstile(mutant, flip), check=False)[0] for flip in (0, 7)]
        result, is_flagged = run(subject, mutant, check=True)
        verdicts.append((len({result, *results}) > 1, is_flagged))
    return Count(
        is_flagged_whole,
        mutants=len(verdicts),
        order_matters=sum(matters for matters, _ in verdicts),
        flagged=sum(is_flagged for _, is_flagged in verdicts),
        missed=sum(matters and not is_flagged for matters, is_flagged in verdicts),
    )


if __name__ == "__main__":
    print("| kernel | mutants | the order of warps matters | flagged | missed |")
    print("| --- | --- | --- | --- | --- |")
    for subject in subjects():
        print(f"| {subject.name} | {' | '.join(map(str, count(subject)[1:]))} |")
