"""The host's memory behind an array.

On a card a view is an address within an aligned allocation, and a kernel can reach all of that
allocation. So it is here, with the memory that the view's owner has. Nothing is copied.
"""

import contextlib
import ctypes
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Elements(NamedTuple):
    """An array's elements, as runs of bytes that each axis repeats by a count and a stride."""

    lowest: int
    run: int
    axes: list[tuple[int, int]]

    @classmethod
    def of(
        cls, address: int, size: int, shape: Iterable[int], strides: Iterable[int]
    ) -> "Elements":
        run, axes = size, list[tuple[int, int]]()
        for count, stride in sorted(zip(shape, strides, strict=True), key=lambda x: abs(x[1])):
            if count == 0:
                return cls(address, 0, [])
            address += min((count - 1) * stride, 0)
            if abs(stride) <= run and not axes:
                run += (count - 1) * abs(stride)
            elif count > 1:
                axes.append((count, abs(stride)))
        return cls(address, run, axes[::-1])

    @property
    def end(self) -> int:
        return self.lowest + self.run + sum((count - 1) * stride for count, stride in self.axes)


@dataclass
class View:
    """An array's place in the allocation from `start` to `end`. The addresses are the host's."""

    owner: Any
    """What the user's arrays keep alive: the first NumPy array, a storage, or a foreign array."""
    start: int
    end: int
    address: int
    elements: Elements
    is_writable: bool
    export: Any = None
    """What holds a foreign array's memory in place."""

    @property
    def offset(self) -> int:
        return self.address - self.start


def is_tensor(value: Any) -> bool:
    return hasattr(value, "untyped_storage")


def is_array(value: Any) -> bool:
    return is_tensor(value) or isinstance(value, np.ndarray) or hasattr(value, "__dlpack__")


def as_known_array(array: Any) -> Any:
    """The same memory, as a NumPy array or a PyTorch tensor."""
    return array if is_tensor(array) or isinstance(array, np.ndarray) else np.from_dlpack(array)


def view_of(array: Any) -> View:
    known = as_known_array(array)
    view = _tensors_view(known) if is_tensor(known) else _arrays_view(known)
    if known is not array:
        view.owner, view.export = array, known
    # An empty view may have any address.
    view.address = min(max(view.address, view.start), view.end)
    return view


def whole_view(owner: Any) -> View:
    """All the memory that a view's owner has now. A storage's moves when it is resized."""
    if is_array(owner):
        return view_of(owner)
    start, size = owner.data_ptr(), owner.nbytes()
    return View(owner, start, start + size, start, Elements(start, size, []), True)


def _asking_plainly() -> Any:
    """Under `mufu.torch.cuda`, each question to a tensor would else go through Python."""
    torch = sys.modules.get("torch")
    return torch._C.DisableTorchFunction() if torch else contextlib.nullcontext()


def type_and_offset(array: Any) -> tuple[Any, int]:
    """An array's dtype, and the bytes before it in its allocation."""
    if not is_tensor(array):
        return as_known_array(array).dtype, view_of(array).offset
    with _asking_plainly():
        return array.dtype, array.storage_offset() * array.element_size()


def _tensors_view(tensor: Any) -> View:
    with _asking_plainly():
        storage, size = tensor.untyped_storage(), tensor.element_size()
        first, shape, strides = tensor.storage_offset(), tensor.shape, tensor.stride()
    if storage.device.type != "cpu":
        raise TypeError(f"a tensor must be on the CPU, not on {storage.device}")
    start = storage.data_ptr()
    address = start + first * size
    elements = Elements.of(address, size, shape, [size * x for x in strides])
    return View(storage, start, start + storage.nbytes(), address, elements, True)


def _arrays_view(array: NDArray[Any]) -> View:
    if array.dtype.hasobject or not array.dtype.isnative:
        raise TypeError(f"a kernel cannot take an array of {array.dtype}")
    root, base = array, array.base
    while base is not None:
        root = base if isinstance(base, np.ndarray) else root
        base = getattr(base, "base", None)
    own, whole = (Elements.of(x.ctypes.data, x.itemsize, x.shape, x.strides) for x in (array, root))
    is_writable = bool(root.flags.writeable and array.flags.writeable)
    return View(root, whole.lowest, whole.end, array.ctypes.data, own, is_writable)


def bytes_at(start: int, end: int, owner: Any = None) -> NDArray[np.uint8]:
    """The host's memory as an array, which keeps `owner` alive."""
    if start == end:
        return np.empty(0, np.uint8)
    memory: Any = (ctypes.c_uint8 * (end - start)).from_address(start)
    memory.owner = owner
    return np.frombuffer(memoryview(memory), np.uint8)
