"""The description by which Hopper's tensor memory accelerator copies boxes of an array."""

import operator
from collections.abc import Sequence
from typing import Any

from . import _allocations, _device, _mufu

_ELEMENTS = {
    "int32": "s32",
    "int64": "s64",
    "float16": "f16",
    "bfloat16": "bf16",
    "float32": "f32",
    "float64": "f64",
}


class TensorMap:
    """What `cuTensorMapEncodeTiled` makes on a card. A kernel takes it as a `CUtensorMap` by value.

    Every list has the outermost axis first, as in NumPy. `box` is the shape that one instruction
    copies, and `swizzle` is 0, 32, 64 or 128 bytes. A load gives `fill` beyond the array's edges,
    which is "zero" or "nan". `steps` skip elements along each axis. `element`, `shape` and
    `strides`, which are in bytes, replace the array's own. For im2col, `corners` are the lower and
    the upper one, and `box` is the pixels and the channels.
    """

    def __init__(
        self,
        array: Any,
        box: Sequence[int],
        *,
        swizzle: int = 0,
        fill: str = "zero",
        steps: Sequence[int] | None = None,
        element: str | None = None,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
        corners: Sequence[Sequence[int]] | None = None,
    ) -> None:
        if not _allocations.is_array(array):
            raise TypeError(f"a tensor map needs an array, and not {type(array).__name__}")
        if min([*box, *(shape or ()), *(strides or ()), *(steps or ())], default=0) < 0:
            raise ValueError("a tensor map's box, shape, strides and steps cannot be negative")
        known = _allocations.as_known_array(array)
        size, name = known.dtype.itemsize, str(known.dtype).removeprefix("torch.")
        if strides is None:
            is_tensor = _allocations.is_tensor(known)
            strides = [size * x for x in known.stride()] if is_tensor else known.strides
        shape = _whole(known.shape if shape is None else shape)
        self.array = array
        self.fields: dict[str, Any] = {
            "element": element or _ELEMENTS.get(name, f"u{8 * size}"),
            "shape": shape,
            "strides": _whole(strides),
            "box": _whole(box),
            "steps": [1] * len(shape) if steps is None else _whole(steps),
            "swizzle": operator.index(swizzle),
            "fill": fill,
            "corners": None if corners is None else [_whole(corner) for corner in corners],
        }
        _mufu.tensor_map(self.fields, 0)

    def tobytes(self) -> bytes:
        """Its 128 bytes, for a table in memory or a member of a structure. They are mufu's own, and
        are valid while the array lives."""
        return _mufu.tensor_map(self.fields, _device.address(self.array))


def _whole(numbers: Sequence[int]) -> list[int]:
    return [operator.index(number) for number in numbers]
