"""The memory behind a kernel's array arguments.

On a card a view is an address within an aligned allocation, and the kernel can reach all of that
allocation. So it is here: arguments that share an owner share a buffer. Nothing is copied.
"""

import ctypes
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
    start: int
    end: int
    address: int
    elements: Elements
    is_writable: bool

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
    array = as_known_array(array)
    view = _tensors_view(array) if is_tensor(array) else _arrays_view(array)
    # An empty view may have any address.
    view.address = min(max(view.address, view.start), view.end)
    return view


def _tensors_view(tensor: Any) -> View:
    storage, size = tensor.untyped_storage(), tensor.element_size()
    if storage.device.type != "cpu":
        raise TypeError(f"a tensor must be on the CPU, not on {storage.device}")
    start = storage.data_ptr()
    address = start + tensor.storage_offset() * size
    elements = Elements.of(address, size, tensor.shape, [size * x for x in tensor.stride()])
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


@dataclass
class _Span:
    start: int
    end: int
    is_writable: bool


class Buffers:
    """The allocations of some views, as arrays of bytes. Those that overlap become one."""

    def __init__(self, views: list[View]) -> None:
        self._views = views
        self._spans: list[_Span] = []
        for view in sorted(views, key=lambda view: (view.start, -view.end)):
            if self._spans and view.start < self._spans[-1].end:
                span = self._spans[-1]
                span.end = max(span.end, view.end)
                span.is_writable |= view.is_writable
            else:
                self._spans.append(_Span(view.start, view.end, view.is_writable))
        self.arrays = [_bytes_of(span) for span in self._spans]

    def place(self, view: View) -> tuple[int, int]:
        """A view's buffer, and its offset there."""
        index = next(
            i for i, x in enumerate(self._spans) if x.start <= view.start <= view.end <= x.end
        )
        return index, view.address - self._spans[index].start

    def views(self) -> list[tuple[int, int, int, list[tuple[int, int]], bool]]:
        """The views that hold any element, as the executor takes them."""
        views = []
        for view in self._views:
            index, (lowest, run, axes) = self.place(view)[0], view.elements
            if run:
                views.append(
                    (index, lowest - self._spans[index].start, run, axes, view.is_writable)
                )
        return views

    def read_only(self) -> list[int]:
        """The buffers with no writable view. The system may forbid a write anywhere in those."""
        return [index for index, span in enumerate(self._spans) if not span.is_writable]


def _bytes_of(span: _Span) -> NDArray[np.uint8]:
    if span.start == span.end:
        return np.empty(0, np.uint8)
    memory = (ctypes.c_uint8 * (span.end - span.start)).from_address(span.start)
    return np.frombuffer(memoryview(memory), np.uint8)
