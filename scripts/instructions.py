"""Compares each scalar instruction of PTX with a card, on edge values and random bits.

    python scripts/instructions.py tests/data/replay/instructions.json   # needs a card, and CuPy

It prints every difference, and records the card's digests for the tests. An instruction that the
card's assembler refuses is left out.
"""

import itertools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from digests import digest
from numpy.typing import NDArray

import mufu

ROWS = 1 << 16
Bits = NDArray[np.uint64]

# The exponent's and the fraction's bits in each lane.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
FLOATS |= {"e4m3": (4, 3), "e5m2": (5, 2)}

INTEGERS = "u16 u32 u64 s16 s32 s64"
SCALARS = f"u8 s8 {INTEGERS} f16 bf16 f32 f64"
ARITHMETIC = "f16 f16x2 bf16 bf16x2 f32 f64"
RELATIONS = "eq ne lt le gt ge equ neu ltu leu gtu geu num nan lo ls hi hs"

# The choices for each part of an opcode; `-` is nothing. mufu refuses most of the nonsense.
PATTERNS = [
    ["add sub mul fma mad div rcp sqrt", "- rn rz rm rp", "- ftz", "- sat relu", ARITHMETIC],
    ["abs neg copysign", "- ftz", ARITHMETIC],
    ["min max", "- ftz", "- NaN", "- xorsign.abs", ARITHMETIC],
    ["rsqrt", "approx", "f64"],
    ["testp", "finite infinite number notanumber normal subnormal", "f32 f64"],
    ["setp", RELATIONS, "- ftz", f"{INTEGERS} f16 bf16 f32 f64"],
    ["setp", "lt", "and or xor", "s32 f32"],
    ["set", "lt neu", "- and", "u32 s16 f32 f16 bf16 f16x2 bf16x2", f"s32 {ARITHMETIC}"],
    ["selp", "b16 b32 b64 f32 f64"],
    ["slct", "- ftz", "u16 f32 f64", "s32 f32"],
    ["cvt", "- rn rz rm rp rni rzi rmi rpi", "- ftz", "- sat", SCALARS, SCALARS],
    [
        "cvt",
        "rn rz rna",
        "- relu",
        "- satfinite",
        "f16 bf16 f16x2 bf16x2 tf32 e4m3x2 e5m2x2",
        "f32 f16x2 e4m3x2 e5m2x2",
    ],
    ["cvt.pack.sat", "u16 s16 u8 s8 u4 s4 u2 s2", "s32 s32.b32"],
    ["add sub min max", "- sat relu", f"{INTEGERS} u16x2 s16x2"],
    ["mul mad mul24 mad24", "lo hi wide", "- sat", INTEGERS],
    ["sad div rem abs neg shr bfe bfind bfind.shiftamt szext.clamp szext.wrap", INTEGERS],
    ["dp4a dp2a.lo dp2a.hi", "u32 s32", "u32 s32"],
    ["and or xor not cnot shl popc clz brev bfi", "pred b16 b32 b64"],
    ["shf.l shf.r bmsk", "clamp wrap", "b32"],
    ["fns.b32"],
    ["prmt.b32", "- f4e b4e rc8 ecl ecr rc16"],
]


def modelled() -> Iterator[mufu.Operation]:
    """Every opcode of the patterns that mufu replays."""
    choices = (itertools.product(*(part.split() for part in pattern)) for pattern in PATTERNS)
    opcodes = {
        ".".join(part for part in parts if part != "-") for parts in itertools.chain(*choices)
    }
    for opcode in sorted(opcodes):
        try:
            op = mufu.op(opcode)
        except ValueError:
            continue
        if op.ptx is not None:
            yield op


def header(op: mufu.Operation) -> dict[str, list[str]]:
    """The types of the operands and of the results, which the PTX's first line gives."""
    fields = json.loads(str(op.ptx).splitlines()[0].removeprefix("// mufu "))
    return {side: [ty for _, ty in fields[side]] for side in ("operands", "results")}


def width(ty: str) -> int:
    lane = ty.removesuffix("x2")
    if lane == "pred":
        return 8
    bits = 1 + sum(FLOATS[lane]) if lane in FLOATS else int(lane[-2:].lstrip("us"))
    return bits if lane == ty else 2 * bits


def noise(stream: int) -> Bits:
    """SplitMix64, so that the cases do not depend on NumPy's version."""
    z = (np.arange(ROWS, dtype=np.uint64) + np.uint64(stream * ROWS + 1)) * 0x9E3779B97F4A7C15
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return np.asarray(z ^ z >> 31, np.uint64)


def pick(values: list[int], stream: int) -> Bits:
    return np.array(values, np.uint64)[noise(stream) % len(values)]


def float_lane(exponent_bits: int, fraction_bits: int, stream: int) -> Bits:
    """Values at the ends of the range, near 1, and near the limits of every other type."""
    bias, last = (1 << exponent_bits - 1) - 1, (1 << exponent_bits) - 1
    near = [0, 0, -1, 1, 2, -2, 7, 8, 15, 16, 23, 31, 32, 63, 64, 127, 128]
    near += [-6, -9, -14, -24, -25, -63, -126, -127, -133, -149, -fraction_bits - 1]
    fields = [
        0,
        0,
        0,
        1,
        2,
        last - 1,
        last,
        last,
        *(bias + e for e in near if 0 <= bias + e <= last),
    ]
    full = (1 << fraction_bits) - 1
    # A random run of low zeros makes ties, and exact results.
    zeros = noise(stream + 1) % (fraction_bits + 1)
    fraction = np.where(
        noise(stream + 2) % 2 == 0,
        pick([0, 0, 0, 1, full, full - 1, full + 1 >> 1], stream + 3),
        (noise(stream + 3) & full) >> zeros << zeros,
    )
    sign = noise(stream + 4) >> 63 << exponent_bits
    return np.asarray((sign | pick(fields, stream)) << fraction_bits | fraction, np.uint64)


def integer_lane(bits: int, stream: int) -> Bits:
    powers = [1 << place for place in (0, 1, 3, 4, 5, 6, 7, 8, 15, 16, 23, 24, 31, 32, 53, 63)]
    edges = [sign * (power + step) for power in powers for step in (-1, 0, 1) for sign in (1, -1)]
    return pick([value % (1 << bits) for value in edges + list(range(70))], stream)


def cases(opcode: str, ty: str, place: int) -> NDArray[Any]:
    """One operand's bits: a quarter of them random, and the rest near an edge."""
    lane, bits = ty.removesuffix("x2"), width(ty)
    lane_bits, column = width(lane), np.zeros(ROWS, np.uint64)
    for shift in range(0, bits, lane_bits):
        stream = 1000 * place + 10 * shift
        is_float = lane in FLOATS
        column |= (
            float_lane(*FLOATS[lane], stream) if is_float else integer_lane(lane_bits, stream)
        ) << shift
    column = np.where(noise(1000 * place + 999) % 4 == 0, noise(1000 * place + 998), column)
    # The manual leaves fns undefined from a start beyond the word.
    most = 1 if ty == "pred" else 31 if (opcode, place) == ("fns.b32", 1) else (1 << bits) - 1
    return np.asarray(column & np.uint64(most), f"u{bits // 8}")


def operands(op: mufu.Operation) -> list[NDArray[Any]]:
    return [cases(op.name, ty, place) for place, ty in enumerate(header(op)["operands"])]


def replayed(op: mufu.Operation) -> NDArray[Any]:
    """The bits of the model's result for each case."""
    results = op(*operands(op))
    return np.asarray(results.view(f"u{results.itemsize}"))


def kernel(op: mufu.Operation) -> str:
    """The function's body as a kernel, with arrays in place of its parameters."""
    text = str(op.ptx)
    types = header(op)
    names = [*"abcd"[: op.nin], "y"]
    body = re.sub(r"\[(\w)\]", r"[%at_\1]", text[text.rindex("{") + 1 :]).replace(
        ".param", ".global"
    )
    addresses = "".join(
        f".reg .b64 %at_{name}; ld.param.u64 %at_{name}, [{name}];"
        f"mad.wide.u32 %at_{name}, %row, {width(ty) // 8}, %at_{name};"
        for name, ty in zip(names, types["operands"] + types["results"], strict=True)
    )
    return f""".version 8.1\n.target sm_90\n.address_size 64
        .visible .entry kernel({", ".join(f".param .u64 {name}" for name in names)}) {{
        .reg .b32 %row, %block; mov.u32 %row, %tid.x; mov.u32 %block, %ctaid.x;
        mad.lo.u32 %row, %block, 256, %row; {addresses} {body}"""


def main(path: Path) -> None:
    import cupy

    digests, refused, differing = {}, [], 0
    for op in modelled():
        module = cupy.cuda.function.Module()
        try:
            module.load(kernel(op).encode())
        except cupy.cuda.driver.CUDADriverError:
            refused.append(op.name)
            continue
        inputs, ours = operands(op), replayed(op)
        on_card = cupy.empty_like(ours)
        module.get_function("kernel")((ROWS // 256,), (256,), (*map(cupy.asarray, inputs), on_card))
        theirs = on_card.get()
        digests[op.name] = digest(theirs)
        rows = np.flatnonzero(ours != theirs)
        differing += rows.size > 0
        for row in rows[:: max(rows.size // 4, 1)][:4]:
            shown = " ".join(f"{column[row]:x}" for column in inputs)
            print(f"{op.name} ({rows.size}) of {shown} is {theirs[row]:x}, not {ours[row]:x}")
    path.write_text(json.dumps(digests, indent=0) + "\n")
    print(f"The assembler refused: {' '.join(refused)}")
    print(f"{len(digests) - differing} of {len(digests)} instructions equal the card")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
