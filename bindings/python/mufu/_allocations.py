"""The memory behind a kernel's array arguments.

On a card a view is an address within an aligned allocation, and the kernel can reach all of that
allocation. So it is here: arguments that share an owner share a buffer.
"""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class View:
    """An array's place. The addresses are the host's."""

    owner: Any
    start: int
    end: int
    address: int
    is_writable: bool

    @property
    def offset(self) -> int:
        return self.address - self.start


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "untyped_storage")


def view_of(array: Any) -> View:
    """Where a NumPy array or a PyTorch tensor lies."""
    if not isinstance(array, np.ndarray):
        storage = array.untyped_storage()
        if storage.device.type != "cpu":
            raise TypeError(f"a tensor must be on the CPU, not on {storage.device}")
        start = storage.data_ptr()
        address = start + array.storage_offset() * array.element_size()
        return View(storage, start, start + storage.nbytes(), address, True)
    if array.dtype.hasobject or not array.dtype.isnative:
        raise TypeError(f"a kernel cannot take an array of {array.dtype}")
    root, base = array, array.base
    while base is not None:
        root = base if isinstance(base, np.ndarray) else root
        base = getattr(base, "base", None)
    reaches = [(n - 1) * stride for n, stride in zip(root.shape, root.strides, strict=True)]
    start = end = root.ctypes.data
    if root.size:
        start += sum(reach for reach in reaches if reach < 0)
        end += sum(reach for reach in reaches if reach > 0) + root.itemsize
    address = min(max(array.ctypes.data, start), end)
    return View(root, start, end, address, bool(root.flags.writeable and array.flags.writeable))


class Buffers:
    """The allocations of some views, as arrays of bytes. Those that overlap become one."""

    def __init__(self, views: list[View]) -> None:
        self._spans: list[View] = []
        for view in sorted(views, key=lambda view: (view.start, -view.end)):
            if self._spans and view.start < self._spans[-1].end:
                span = self._spans[-1]
                span.end = max(span.end, view.end)
                span.is_writable |= view.is_writable
            else:
                self._spans.append(View(view.owner, view.start, view.end, 0, view.is_writable))
        self._originals = [_bytes_of(span) for span in self._spans]
        self.arrays = [
            array if span.is_writable else array.copy()
            for array, span in zip(self._originals, self._spans, strict=True)
        ]

    def place(self, view: View) -> tuple[int, int]:
        """A view's buffer, and its offset there."""
        index = next(
            i for i, x in enumerate(self._spans) if x.start <= view.start <= view.end <= x.end
        )
        return index, view.address - self._spans[index].start

    def check_read_only(self) -> None:
        for array, original in zip(self.arrays, self._originals, strict=True):
            if array is not original and not np.array_equal(array, original):
                raise ValueError(
                    "the kernel writes an array that is read-only, and was left as it was"
                )


def _bytes_of(span: View) -> NDArray[np.uint8]:
    if span.start == span.end:
        return np.empty(0, np.uint8)
    memory = (ctypes.c_uint8 * (span.end - span.start)).from_address(span.start)
    return np.frombuffer(memoryview(memory), np.uint8)
