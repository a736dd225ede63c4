"""A `TensorDescriptor`, as the arguments that its kernel takes."""

import contextlib
import copy
from collections.abc import Callable
from typing import Any
from unittest import mock

from .. import _allocations
from .._tensor_map import TensorMap

# By their numbers in `tensormap.replace`, as Triton has them.
_ELEMENTS = (
    "u8",
    "u16",
    "u32",
    "s32",
    "u64",
    "s64",
    "f16",
    "f32",
    "f32.ftz",
    "f64",
    "bf16",
    "tf32",
)
_SWIZZLES = (0, 32, 64, 128)


def is_descriptor(value: Any) -> bool:
    return hasattr(value, "block_shape") and hasattr(value, "base")


def with_base(descriptor: Any, base: Any) -> Any:
    other = copy.copy(descriptor)
    other.base = base
    return other


def expanded(descriptor: Any, compiled: dict[str, Any] | None) -> list[tuple[str, Any]]:
    """Each argument, with its type. `compiled` is what Triton noted of its tensor map; for a card
    before Hopper there is none, and the kernel makes plain accesses."""
    shape, strides = list(descriptor.shape), list(descriptor.strides)
    extents = [("i32", x) for x in shape] + [("i64", x) for x in strides]
    rounds = getattr(descriptor, "round_f32_to_tf32", None)
    if compiled is None:
        flags = [descriptor.padding == "nan"] + [rounds] * (rounds is not None)
        numbers = [("i64", x) for x in shape + strides] + [("i1", x) for x in flags]
        return [("*", descriptor.base), *numbers, *extents]
    if compiled["fp4_padded"]:
        raise NotImplementedError("Blackwell's padded fp4 tensors are not modelled")
    im2col = {}
    if compiled.get("is_im2col"):
        corners = [descriptor.pixel_box_lower_corner, descriptor.pixel_box_upper_corner]
        im2col = {"corners": corners, "steps": descriptor.element_strides}
    base = descriptor.base
    tensor_map = TensorMap(
        base if _allocations.is_array(base) else base.base,
        compiled["block_size"],
        swizzle=_SWIZZLES[compiled["swizzle"]],
        fill=descriptor.padding,
        element="tf32" if rounds else _ELEMENTS[compiled["elem_type"]],
        shape=shape,
        strides=[compiled["elem_size"] * x for x in strides],
        **im2col,
    )
    return [("*", tensor_map), *extents]


def take_any_array(patches: contextlib.ExitStack) -> None:
    """Triton's own checks are written for PyTorch's tensors."""
    from triton.experimental.gluon.nvidia import hopper
    from triton.tools import tensor_descriptor

    for module in (tensor_descriptor, hopper):
        _take_any_array(module.TensorDescriptor, patches)


def _take_any_array(kind: Any, patches: contextlib.ExitStack) -> None:
    check, make = kind.__post_init__, kind.from_tensor

    def checked(descriptor: Any) -> None:
        check(with_base(descriptor, _like_a_tensor(descriptor.base)))

    def from_tensor(tensor: Any, *args: Any, **kwargs: Any) -> Any:
        return with_base(make(_like_a_tensor(tensor), *args, **kwargs), tensor)

    replacements: dict[str, Callable[..., Any]] = {
        "__post_init__": checked,
        "from_tensor": staticmethod(from_tensor),
    }
    for name, replacement in replacements.items():
        patches.enter_context(mock.patch.object(kind, name, replacement))


class _ArraysType(str):
    """A name that Triton knows, with what it asks of PyTorch's types."""

    itemsize: int
    is_floating_point: bool


class _LikeATensor:
    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, _ArraysType(array.dtype)
        self.dtype.itemsize, self.dtype.is_floating_point = array.itemsize, "float" in self.dtype

    def data_ptr(self) -> int:
        return _allocations.view_of(self.array).offset

    def stride(self) -> list[int]:
        return [stride // self.array.itemsize for stride in self.array.strides]


def _like_a_tensor(array: Any) -> Any:
    is_known = _allocations.is_tensor(array) or not _allocations.is_array(array)
    return array if is_known else _LikeATensor(_allocations.as_known_array(array))
