"""Random copies by the tensor memory accelerator, each with its kernel of PTX.

A kernel fills its tile of shared memory from `x`, copies one box, and leaves the tile in `x`.
"""

import math
import random
from typing import Any, NamedTuple

import numpy as np

TILE_BYTES = 16384
# In the order of `tensormap.replace`, each with its size and its number in the driver.
ELEMENTS = {
    "u8": (1, 0),
    "u16": (2, 1),
    "u32": (4, 2),
    "s32": (4, 3),
    "u64": (8, 4),
    "s64": (8, 5),
    "f16": (2, 6),
    "f32": (4, 7),
    "f32.ftz": (4, 10),
    "f64": (8, 8),
    "bf16": (2, 9),
    "tf32": (4, 11),
    "tf32.ftz": (4, 12),
}
REDUCTIONS = {
    "add": ["u32", "s32", "u64", "f16", "bf16", "f32", "f32.ftz", "f64", "tf32", "tf32.ftz"],
    "min": ["u32", "s32", "u64", "s64", "f16", "bf16"],
    "max": ["u32", "s32", "u64", "s64", "f16", "bf16"],
    "inc": ["u32"],
    "dec": ["u32"],
    "and": ["u32", "s32", "u64"],
    "or": ["u32", "s32", "u64"],
    "xor": ["u32", "s32", "u64"],
}


class Copy(NamedTuple):
    """`fields` are the keywords of `mufu.TensorMap`. Every list has the outermost axis first."""

    action: str
    fields: dict[str, Any]
    start: list[int]
    tile_offset: int
    is_made_in_kernel: bool
    # Of the filter, in an im2col load.
    offsets: list[int]


def drawn(seed: int) -> Copy:
    generator = random.Random(seed)

    def between(least: int, most: int) -> int:
        # Only `random()` stays the same in every version of Python.
        return least + int(generator.random() * (most - least + 1))

    def one_of(choices: Any) -> Any:
        return list(choices)[between(0, len(choices) - 1)]

    action = one_of(["load", "load", "store", one_of([*REDUCTIONS, "add", "add", "add"])])
    element, is_im2col = one_of(REDUCTIONS.get(action, ELEMENTS)), seed % 4 == 3
    size, rank = ELEMENTS[element][0], between(3 if is_im2col else 1, 5)
    swizzle, unit = one_of([0, 32, 64, 128]), 16 // size
    row = unit * one_of([(swizzle or 160) // 16] * 2 + [between(1, (swizzle or 160) // 16)])
    most = [0, 0, 24, 6, 4, 3][rank]
    box = [between(1, most) for _ in range(rank - 1)] + [row]
    shape = [between(1, most + 3) for _ in range(rank - 1)] + [between(1, 3 * row)]
    strides = [size]
    for extent in shape[:0:-1]:
        strides.insert(0, (extent * strides[0] + 15) // 16 * 16 + 16 * between(0, 1))
    steps = [one_of([1, 1, 1, 2, 3]) for _ in range(rank - 1)] + [1]
    least = -2 if action == "load" else 0
    start = [between(least, extent - 1) for extent in shape[:-1]]
    start.append(unit * between(least, shape[-1] // unit))
    fill = one_of(["zero", "nan"]) if "f" in element else "zero"
    fields = {"element": element, "shape": shape, "strides": strides, "box": box}
    fields |= {"steps": steps, "swizzle": swizzle, "fill": fill}
    offsets = []
    if is_im2col:
        steps[0], start[0], inner = 1, between(0, shape[0] - 1), shape[1:-1]
        lower = [between(least, 0) for _ in inner]
        upper = [between(max(-2, 1 - extent), -least // 2) for extent in inner]
        corners = zip(lower, inner, upper, strict=True)
        start[1:-1] = [between(low, extent - 1 + high) for low, extent, high in corners]
        fields |= {"box": [between(1, 48), row], "corners": [lower, upper]}
        offsets = [between(0, 2) for _ in inner] * (action == "load")
    is_made_in_kernel = not is_im2col and between(0, 2) == 0
    return Copy(action, fields, start, 128 * between(0, 7), is_made_in_kernel, offsets)


def arrays(seed: int, copy: Copy) -> tuple[Any, Any]:
    """The bytes of the tensor, and `x`. Some of their words are subnormal floats."""
    sizes = [copy.fields["shape"][0] * copy.fields["strides"][0] + 15 & -16, TILE_BYTES + 128]
    words = np.random.PCG64(seed).random_raw(sum(sizes) // 4)
    masks = np.where(words >> np.uint64(62) == 0, 0x80FFFFFF, 0xFFFFFFFF).astype(np.uint64)
    data = (words & masks).astype(np.uint32).view(np.uint8)
    return data[: sizes[0]].copy(), data[sizes[0] :].copy()


def making(fields: dict[str, Any]) -> str:
    """The first warp makes the map after the tile, and publishes it after `x`."""
    changes = [
        ("global_address", "tensor"),
        ("rank", len(fields["shape"]) - 1),
        ("elemtype", list(ELEMENTS).index(fields["element"])),
        ("interleave_layout", 0),
        ("swizzle_mode", [0, 32, 64, 128].index(fields["swizzle"])),
        ("fill_mode", int(fields["fill"] == "nan")),
    ]
    names = {"box_dim": "box", "global_dim": "shape", "element_stride": "steps"}
    lists = {field: fields[name][::-1] for field, name in names.items()}
    lists["global_stride"] = fields["strides"][-2::-1]
    changes += [(field, f"{i}, {x}") for field, all in lists.items() for i, x in enumerate(all)]
    lines = [f"mad.lo.u32 s, t, 4, tile_start; st.shared.b32 [s+{TILE_BYTES}], 0; bar.sync 0;"]
    for field, value in changes:
        ty = "b64" if field in ("global_address", "global_stride") else "b32"
        opcode = f"tensormap.replace.tile.{field}.shared::cta.b1024.{ty}"
        lines.append(f"@first {opcode} [tile_start+{TILE_BYTES}], {value};")
    publish = "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu"
    return f"""{chr(10).join(lines)}
bar.sync 0; add.u64 map, x, {TILE_BYTES};
{publish}.sync.aligned [map], [tile_start+{TILE_BYTES}], 128;
fence.proxy.tensormap::generic.acquire.gpu [map], 128;"""


def copying(copy: Copy) -> str:
    fields, is_im2col = copy.fields, "corners" in copy.fields
    tile, rank = f"[tile_start+{copy.tile_offset}]", len(fields["shape"])
    box = "[map, {" + ", ".join(map(str, copy.start[::-1])) + "}]"
    if copy.action != "load":
        start, op = ("cp", "") if copy.action == "store" else ("cp.reduce", f".{copy.action}")
        mode = "im2col_no_offs" if is_im2col else "tile"
        opcode = f"{start}.async.bulk.tensor.{rank}d.global.shared::cta{op}.{mode}.bulk_group"
        return f"""@first {opcode} {box}, {tile};
cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    steps = [1, 1] if is_im2col else fields["steps"]
    count = math.prod(-(-extent // step) for extent, step in zip(fields["box"], steps, strict=True))
    mode, counts = "im2col" if is_im2col else "tile", "mbarrier::complete_tx::bytes"
    offsets = ", {" + ", ".join(map(str, copy.offsets[::-1])) + "}" if is_im2col else ""
    opcode = f"cp.async.bulk.tensor.{rank}d.shared::cluster.global.{mode}.{counts}"
    return f"""@first mbarrier.init.shared.b64 [barrier], 1; fence.proxy.async; bar.sync 0;
@first mbarrier.arrive.expect_tx.shared.b64 _, [barrier], {count * ELEMENTS[fields["element"]][0]};
@first {opcode} {tile}, {box}, [barrier]{offsets};
bar.sync 0; mov.u32 s, 0;
waiting: mbarrier.test_wait.parity.shared.b64 p, [barrier], 0;
add.u32 s, s, 1; setp.lt.and.u32 p, s, 100000, !p; @p bra waiting;"""


def ptx(copy: Copy) -> str:
    """For one block of 32 threads. Its wait gives up in the end, so a wrong count cannot hang."""

    def each_word(label: str, move: str) -> str:
        return f"""mul.lo.u32 at, t, 4;
{label}: add.u32 s, at, tile_start; cvt.u64.u32 own, at; add.u64 own, own, x; {move}
add.u32 at, at, 128; setp.lt.u32 p, at, {TILE_BYTES}; @p bra {label};"""

    return f""".version 8.7
.target sm_90a
.address_size 64
.visible .entry kernel(.param .align 64 .b8 given[128], .param .u64 array, .param .u64 words) {{
.reg .b32 t, s, w, at, tile_start; .reg .b64 tensor, x, own, map; .reg .pred p, first;
.shared .align 1024 .b8 tile[{TILE_BYTES + 128}]; .shared .align 8 .b64 barrier;
mov.u32 t, %tid.x; mov.u32 tile_start, tile; setp.eq.u32 first, t, 0;
ld.param.u64 tensor, [array]; ld.param.u64 x, [words]; mov.b64 map, given; cvta.param.u64 map, map;
{each_word("filling", "ld.global.b32 w, [own]; st.shared.b32 [s], w;")}
{making(copy.fields) if copy.is_made_in_kernel else ""}
fence.proxy.async; bar.sync 0;
{copying(copy)}
bar.sync 0;
{each_word("leaving", "ld.shared.b32 w, [s]; st.global.b32 [own], w;")}
}}
"""
