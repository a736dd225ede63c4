"""A small kernel of PTX for each form of `mma`, `wmma` and `wgmma`, with hard operands for it.

A kernel's threads take their registers from `x`, run one instruction, and leave its results in `y`.
"""

import itertools
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

# Each block has operands of another kind; see `floats`.
BLOCKS = 8
FLOATS = {
    "f16": (5, 10),
    "bf16": (8, 7),
    "tf32": (8, 23),
    "f32": (8, 23),
    "f64": (11, 52),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
}
BITS = {name: 1 + sum(fields) for name, fields in FLOATS.items()}
BITS |= {"s32": 32, "s8": 8, "u8": 8, "s4": 4, "u4": 4, "b1": 1}
FP8, BYTES, NIBBLES = ("e4m3", "e5m2"), ("s8", "u8"), ("s4", "u4")
LAYOUTS = list(itertools.product(["row", "col"], repeat=2))
# Of each of the two matrices that `wgmma` reads from shared memory.
SHARED_WORDS = 6144


class Kernel(NamedTuple):
    ptx: str
    threads: int
    x: Any
    y_words: int


class Writer:
    """Collects a kernel's lines and its input. Each register is one row of `x` for each block."""

    def __init__(self, name: str, threads: int = 32) -> None:
        self.bits = np.random.PCG64(zlib.crc32(name.encode()))
        self.threads, self.registers, self.rows, self.stored = threads, 0, 0, 0
        self.lines: list[str] = []
        self.inputs: list[Any] = []

    def below(self, limit: int, *shape: int) -> Any:
        return (self.bits.random_raw((BLOCKS, *shape)) % np.uint64(limit)).astype(np.int64)

    def floats(self, ty: str, count: int, is_sum: bool) -> Any:
        exponent_bits, fraction_bits = FLOATS[ty]
        bias, last = (1 << exponent_bits - 1) - 1, (1 << exponent_bits) - 1
        sign, fraction = self.below(2, count), self.below(1 << fraction_bits, count)
        spread, rare = self.below(1 << 12, count), self.below(64, count)
        half = bias if is_sum else bias // 2
        exponent = np.stack(
            [
                bias - 2 + spread[0] % 4,
                bias - 8 + spread[1] % 14,
                spread[2] % last,
                bias - half + 1 - spread[3] % 12,  # The results are near the least normal.
                bias + half - spread[4] % 4,  # They are near overflow.
                np.where(rare[5] == 0, last, bias - spread[5] % 3),  # Infinities and NaNs.
                bias + 0 * spread[6],  # The sum is as long as it can be.
                np.where(rare[7] < 48, 0, bias - spread[7] % 8),  # Zeros and subnormals.
            ]
        ).clip(0, last)
        fraction[5] *= spread[5] % 8 > 5
        sign[6], fraction[6] = 0, (1 << fraction_bits) - 1 - (fraction[6] >> 6)
        fraction[7] *= rare[7] >= 40
        return ((sign << exponent_bits | exponent) << fraction_bits | fraction).astype(np.uint64)

    def words(self, ty: str, count: int, is_sum: bool = False) -> Any:
        """So many for each block, of packed elements."""
        if ty in FLOATS:
            elements = self.floats(ty, 32 * count // BITS[ty], is_sum)
            return elements.astype(f"<u{BITS[ty] // 8}").view(np.uint32)
        words = self.below(1 << 32, count)
        if is_sum:
            words[:3], words[3:6] = [
                (1 << 31) + words[part] % (2 * reach) - reach
                for part, reach in [(slice(3), 1 << 17), (slice(3, 6), 1 << 8)]
            ]
        return words.astype(np.uint32)

    def fresh(self, count: int, ty: str = "") -> list[str]:
        self.registers += count
        stem = "d" if ty == "f64" else "r"
        return [f"{stem}{i}" for i in range(self.registers - count, self.registers)]

    def memory(self, words: Any) -> int:
        """Puts words in `x`, and gives their offset in bytes from the block's first."""
        self.inputs.append(np.asarray(words, np.uint32).reshape(BLOCKS, -1))
        start, self.rows = self.rows, self.rows + self.inputs[-1].shape[1] // self.threads
        return 4 * start * self.threads

    def load(self, words: Any, ty: str = "") -> list[str]:
        size, start = 8 if ty == "f64" else 4, self.memory(words)
        names = self.fresh(self.inputs[-1].shape[1] * 4 // size // self.threads, ty)
        for i, name in enumerate(names):
            place = f"own{size}+{start + i * size * self.threads}"
            self.lines.append(f"ld.global.b{8 * size} {name}, [{place}];")
        return names

    def fragment(self, ty: str, elements: int, is_sum: bool = False) -> list[str]:
        return self.load(self.words(ty, elements * BITS[ty] // 32, is_sum), ty)

    def store(self, names: list[str]) -> None:
        for name in names:
            size = 8 if name[0] == "d" else 4
            self.lines.append(f"st.global.b{8 * size} [out{size}+{4 * self.stored}], {name};")
            self.stored += size // 4 * self.threads

    def run(self, opcode: str, *operands: object) -> None:
        texts = ("{" + ", ".join(x) + "}" if isinstance(x, list) else str(x) for x in operands)
        self.lines.append(f"{opcode} {', '.join(texts)};")

    def finish(self, shared_bytes: int = 16) -> Kernel:
        x, body = np.concatenate(self.inputs, axis=1), "\n".join(self.lines)
        ptx = f""".version 8.7
.target sm_90a
.address_size 64
.visible .entry kernel(.param .u64 x, .param .u64 y) {{
.reg .b32 r<{self.registers + 1}>, t, b, s, w; .reg .b64 d<{self.registers + 1}>; .reg .pred p;
.reg .b64 in, out, own4, own8, out4, out8;
.shared .align 1024 .b8 tile[{shared_bytes}];
mov.u32 t, %tid.x; mov.u32 b, %ctaid.x; ld.param.u64 in, [x]; ld.param.u64 out, [y];
mad.wide.u32 in, b, {4 * x.shape[1]}, in; mad.wide.u32 out, b, {4 * self.stored}, out;
mad.wide.u32 own4, t, 4, in; mad.wide.u32 own8, t, 8, in;
mad.wide.u32 out4, t, 4, out; mad.wide.u32 out8, t, 8, out;
{body}
}}
"""
        return Kernel(ptx, self.threads, x, BLOCKS * self.stored)


def metadata(writer: Writer, ty: str, is_ordered: bool) -> list[str]:
    """Where the elements of a sparse matrix lie."""
    nibbles = [0b0100, 0b1110] + [0b1000, 0b1001, 0b1100, 0b1101] * (ty != "tf32")
    nibbles += [0b0001, 0b0111, 0b0010] * (ty != "tf32" and not is_ordered)
    chosen = np.array(nibbles)[writer.below(len(nibbles), writer.threads, 8)]
    return writer.load((chosen << np.arange(0, 32, 4)).sum(-1))


def mma(
    shape: tuple[int, int, int],
    types: tuple[str, str, str, str],
    middle: str = "row.col",
    end: str = "",
    sparse: tuple[str, int] | None = None,
) -> tuple[str, Kernel]:
    (m, n, k), (d, a, b, c) = shape, types
    start = f"mma.{sparse[0]}" if sparse else "mma"
    opcode = f"{start}.sync.aligned.m{m}n{n}k{k}.{middle}.{'.'.join(types)}{end}"
    name = f"{opcode} {sparse[1]}" if sparse else opcode
    writer, products = Writer(name), 4 if (k, a) == (4, "f16") else 1
    operands: list[object] = [
        writer.fragment(a, products * m * k // (2 if sparse else 1)),
        writer.fragment(b, products * k * n),
        writer.fragment(c, products * m * n, True),
    ]
    if sparse:
        operands += [*metadata(writer, a, "ordered" in sparse[0]), sparse[1]]
    results = writer.fresh(products * m * n * min(BITS[d], 32) // 1024, d)
    writer.run(opcode, results, *operands)
    writer.store(results)
    return name, writer.finish()


def dense_mmas() -> Iterator[tuple[str, Kernel]]:
    for layouts, (d, c) in itertools.product(LAYOUTS, [("f16",) * 2, ("f32", "f16"), ("f32",) * 2]):
        yield mma((8, 8, 4), (d, "f16", "f16", c), ".".join(layouts))
    for d, a in [("f16", "f16"), ("f32", "f16"), ("f32", "bf16"), ("f32", "tf32")]:
        for k in (128 // BITS[a], 256 // BITS[a]):
            yield mma((16, 8, k), (d, a, a, d))
    for k, d, a, b in itertools.product((16, 32), ("f16", "f32"), FP8, FP8):
        yield mma((16, 8, k), (d, a, b, d))
    for (m, k), rounding in itertools.product([(8, 4), (16, 4), (16, 8), (16, 16)], "nzmp"):
        yield mma((m, 8, k), ("f64",) * 4, f"row.col.r{rounding}")
    for m, bits in [(8, 128), (16, 128), (16, 256)]:
        for kinds, limit in itertools.product([BYTES, NIBBLES], ["", ".satfinite"]):
            for a, b in itertools.product(kinds, repeat=2):
                yield mma((m, 8, bits // BITS[a]), ("s32", a, b, "s32"), f"row.col{limit}")
        for op in ("and", "xor"):
            yield mma((m, 8, bits), ("s32", "b1", "b1", "s32"), end=f".{op}.popc")


def sparse_mmas() -> Iterator[tuple[str, Kernel]]:
    floats = [("f16", "f16", "f16"), *(("f32", a, a) for a in ("f16", "bf16", "tf32"))]
    others = [("s32", "s8", "u8"), ("s32", "u4", "s4"), ("f32", "e4m3", "e5m2")]
    for (d, a, b), bits in itertools.product(floats + others, [256, 512]):
        selectors = (1024 if BITS[a] >= 16 else 512) // bits
        for selector in range(selectors * (a not in FP8 or bits == 512)):
            shape = (16, 8, bits // BITS[a])
            yield mma(shape, (d, a, b, d), sparse=("sp::ordered_metadata", selector))
            if selector == 0:
                limit = ".satfinite" * (d == "s32")
                yield mma(shape, (d, a, b, d), f"row.col{limit}", sparse=("sp", selector))


WMMA = [
    *itertools.product([(16, 16, 16), (8, 32, 16), (32, 8, 16)], ["f16", "bf16", *BYTES]),
    *itertools.product([(8, 8, 32)], NIBBLES),
    ((16, 16, 8), "tf32"),
    ((8, 8, 4), "f64"),
    ((8, 8, 128), "b1"),
]


def sums_of(ty: str) -> list[str]:
    return {"f16": ["f16", "f32"], "f64": ["f64"]}.get(ty, ["f32" if ty in FLOATS else "s32"])


def wmma_registers(matrix: str, shape: tuple[int, int, int], ty: str) -> int:
    rows, columns = wmma_extents(matrix, shape)
    return 8 if ty == "f16" and matrix in "ab" else rows * columns * min(BITS[ty], 32) // 1024


def wmma_extents(matrix: str, shape: tuple[int, int, int]) -> tuple[int, int]:
    m, n, k = shape
    return {"a": (m, k), "b": (k, n)}.get(matrix, (m, n))


def wmma_move(matrix: str, layout: str, shape: tuple[int, int, int], ty: str) -> tuple[str, Kernel]:
    """A load or a store with the default stride, and another with a longer one."""
    kind = "store" if matrix == "d" else "load"
    opcode = "wmma.{}.{}.sync.aligned.{}.m{}n{}k{}.global.{}".format(
        kind, matrix, layout, *shape, ty
    )
    writer, count = Writer(opcode), wmma_registers(matrix, shape, ty)
    for stride in ([], [1024 // BITS[ty] * (2 if BITS[ty] == 32 else 1)]):
        if matrix == "d":
            names = writer.load(writer.below(1 << 32, 32 * count * (2 if ty == "f64" else 1)), ty)
            writer.run(opcode, f"[out+{4 * writer.stored}]", names, *stride)
            writer.stored += 2048
        else:
            names, start = writer.fresh(count, ty), writer.memory(writer.below(1 << 32, 2048))
            writer.run(opcode, names, f"[in+{start}]", *stride)
            writer.store(names)
    return opcode, writer.finish()


def wmmas() -> Iterator[tuple[str, Kernel]]:
    for shape, ty in WMMA:
        layouts = LAYOUTS if BITS[ty] >= 8 else [("row", "col")]
        for place, matrix in enumerate("ab"):
            for layout in sorted({pair[place] for pair in layouts}):
                yield wmma_move(matrix, layout, shape, ty)
        for matrix, layout, c in itertools.product("cd", ["row", "col"], sums_of(ty)):
            yield wmma_move(matrix, layout, shape, c)
        for pair, d, c in itertools.product(layouts, sums_of(ty), sums_of(ty)):
            is_plain = pair == ("row", "col")
            start = ".xor.popc" if ty == "b1" else ""
            middle = ".rp" if ty == "f64" and not is_plain else ""
            types = f"{d}.{c}" if ty == "f16" else f"{d}.{ty}.{ty}.{c}"
            end = ".satfinite" if ty[0] == "s" and is_plain else ""
            ways = "{}.{}.m{}n{}k{}".format(*pair, *shape)
            opcode = f"wmma.mma{start}.sync.aligned.{ways}{middle}.{types}{end}"
            writer = Writer(opcode)
            operands = [
                writer.fragment(own, wmma_registers(x, shape, own) * 1024 // min(BITS[own], 32), s)
                for x, own, s in [("a", ty, False), ("b", ty, False), ("c", c, True)]
            ]
            results = writer.fresh(wmma_registers("d", shape, d), d)
            writer.run(opcode, results, *operands)
            writer.store(results)
            yield opcode, writer.finish()


def descriptor(writer: Writer, offset: int, is_odd: bool) -> str:
    """One for each block, of a matrix that lies so far into `tile`. An odd one is as no compiler
    would make it."""
    swizzle = (np.arange(BLOCKS) + writer.below(4)[0]) % 4
    row_bytes = np.array([16, 128, 64, 32])[swizzle]
    start = offset + 1024 * writer.below(2)
    leading, stride, base = 8 * row_bytes * 3, 8 * row_bytes, 0 * swizzle
    if is_odd:
        start, base = start + 16 * writer.below(64), writer.below(8) * (np.arange(BLOCKS) > 3)
        leading, stride = 16 * writer.below(128), 16 * writer.below(128)
    halves = [start >> 4 | leading >> 4 << 16, stride >> 4 | base << 17 | swizzle << 30]
    low, high = (writer.load(np.repeat(half, writer.threads))[0] for half in halves)
    [whole] = writer.fresh(1, "f64")
    writer.lines.append(f"mov.u32 s, tile; shr.u32 s, s, 4; add.u32 {low}, {low}, s;")
    writer.run("mov.b64", whole, [low, high])
    return whole


def wgmma(
    n: int,
    types: tuple[str, str, str],
    a_is_shared: bool,
    immediates: tuple[int, ...] = (),
    end: str = "",
    selector: int | None = None,
    is_odd: bool = False,
) -> tuple[str, Kernel]:
    (d, a, b), is_sparse = types, selector is not None
    shape = f"m64n{n}k{(512 if is_sparse else 256) // BITS[a]}"
    opcode = f"wgmma.mma_async{'.sp' * is_sparse}.sync.aligned.{shape}.{'.'.join(types)}{end}"
    words = ["shared" if a_is_shared else "registers", *["odd"] * is_odd, *map(str, immediates)]
    name = " ".join([opcode, *words, *[f"selector {selector}"] * is_sparse])
    writer = Writer(name, 128)
    writer.memory(np.concatenate([writer.words(ty, SHARED_WORDS) for ty in (a, b)], axis=1))
    writer.lines.append("mov.u32 s, tile; mad.lo.u32 s, t, 4, s;")
    for at in range(0, 8 * SHARED_WORDS, 512):
        writer.lines.append(f"ld.global.b32 w, [own4+{at}]; st.shared.b32 [s+{at}], w;")
    writer.lines.append("fence.proxy.async; bar.sync 0; setp.ne.u32 p, b, 1;")
    sums = writer.fragment(d, 64 * n, True)
    left = descriptor(writer, 0, is_odd) if a_is_shared else writer.fragment(a, 16384 // BITS[a])
    operands: list[object] = [left, descriptor(writer, 4 * SHARED_WORDS, is_odd)]
    if is_sparse:
        operands += [*metadata(writer, a, True), selector]
    writer.lines.append("wgmma.fence.sync.aligned;")
    writer.run(opcode, sums, *operands, "p", *immediates)
    writer.lines.append("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;")
    writer.store(sums)
    return name, writer.finish(8 * SHARED_WORDS)


def wgmmas() -> Iterator[tuple[str, Kernel]]:
    halves = [("f32", "f16", "f16"), ("f16", "f16", "f16"), ("f32", "bf16", "bf16")]
    plain = [("f32", "tf32", "tf32"), *itertools.product(["f16", "f32"], FP8, FP8)]
    widths = itertools.cycle([8, 24, 40, 128, 16, 72, 64])
    signs = itertools.cycle(itertools.product([1, -1], repeat=2))
    for shared in (True, False):
        transposes = list(itertools.product([0, 1], repeat=2 if shared else 1))
        for types, turned in itertools.product(halves, transposes):
            yield wgmma(next(widths), types, shared, (*next(signs), *turned))
            yield wgmma(16, types, shared, (1, 1, *turned), selector=turned[-1])
        for turned in transposes:
            yield wgmma(32, halves[0], shared, (1, 1, *turned), is_odd=True)
        for types in plain:
            yield wgmma(next(widths), types, shared, next(signs))
            yield wgmma(16, types, shared, next(signs), selector=int(shared and "tf32" in types))
        for a, b, end in itertools.product(BYTES, BYTES, ["", ".satfinite"]):
            yield wgmma(48 if end else 8, ("s32", a, b), shared, end=end)
        yield wgmma(24, ("s32", "s8", "u8"), shared, selector=0)
        yield wgmma(24, ("s32", "b1", "b1"), shared, end=".and.popc")


def others() -> Iterator[tuple[str, Kernel]]:
    writer = Writer(opcode := "movmatrix.sync.aligned.m8n8.trans.b16")
    results = writer.fresh(1)
    writer.run(opcode, *results, *writer.fragment("s32", 32))
    writer.store(results)
    yield opcode, writer.finish()
    for ty, relu in itertools.product(["f16", "bf16"], ["", ".relu"]):
        writer = Writer(opcode := f"fma.rn.oob{relu}.{ty}x2", 128)
        operands = []
        for _ in "abc":
            elements = writer.words(ty, 128).view(np.uint16)
            fills = np.array([0x7FF7, 0xFFF7, 0x7FF6])[writer.below(3, 256)]
            mixed = np.where(writer.below(4, 256) == 0, fills, elements).astype(np.uint16)
            operands += writer.load(mixed.view(np.uint32))
        results = writer.fresh(1)
        writer.run(opcode, *results, *operands)
        writer.store(results)
        yield opcode, writer.finish()


def kernels() -> dict[str, Kernel]:
    return dict(itertools.chain(dense_mmas(), sparse_mmas(), wmmas(), wgmmas(), others()))
