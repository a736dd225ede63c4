"""The process's one device, and the addresses that arrays have on it.

An array gets its address when it is first passed to a kernel or to `address`, and has it until its
owner dies. Only weak references are kept. A launch asks again where an owner's memory is before it
touches any, so a pointer never leads to memory that has been freed or moved.

No lock is needed: each change here is one operation on a dictionary.
"""

import contextlib
import operator
import weakref
from dataclasses import dataclass, field
from typing import Any

from . import _allocations
from ._allocations import View
from ._mufu import NativeDevice, NativeReservation

DEVICE = NativeDevice()
malloc_bytes: int | None = None


@dataclass(eq=False)
class Allocation:
    """The host's memory from `start` to `end`, at an address on the device."""

    start: int
    end: int
    address: int
    reservation: NativeReservation | None = None
    is_writable: bool = False
    # Several can have the same memory, as a tensor and its `numpy()` do. The keys are their ids.
    owners: dict[int, weakref.ref[Any]] = field(default_factory=dict)

    def add(self, view: View) -> None:
        self.is_writable |= view.is_writable
        key = id(view.owner)
        if not self.has(view.owner):
            # What takes no weak reference has its address only for as long as a launch holds it.
            with contextlib.suppress(TypeError):
                self.owners[key] = weakref.ref(view.owner, lambda _: self._drop(key))
                _BY_ADDRESS[self.address] = _BY_EXTENT[self.start, self.end] = self

    def has(self, owner: Any) -> bool:
        reference = self.owners.get(id(owner))
        return reference is not None and reference() is owner

    def hold(self) -> View | None:
        """A view that keeps the memory alive, unless no owner has it any more."""
        owners = (reference() for reference in list(self.owners.values()))
        views = (_allocations.whole_view(owner) for owner in owners if owner is not None)
        return next((x for x in views if (x.start, x.end) == (self.start, self.end)), None)

    def may_be_written(self) -> bool:
        """Whether it has had a writable view, and its owner has not been made read-only since."""
        whole = self.hold() if self.is_writable else None
        return whole is not None and whole.is_writable

    def _drop(self, key: int) -> None:
        self.owners.pop(key, None)
        if not self.owners:
            _BY_ADDRESS.pop(self.address, None)
            if _BY_EXTENT.get((self.start, self.end)) is self:
                _BY_EXTENT.pop((self.start, self.end), None)


_BY_ADDRESS: dict[int, Allocation] = {}
_BY_EXTENT: dict[tuple[int, int], Allocation] = {}


def allocation_of(view: View) -> Allocation:
    known = _BY_EXTENT.get((view.start, view.end))
    if known is None or not (known.has(view.owner) or known.hold()):
        reservation = DEVICE.reserve(view.end - view.start)
        known = Allocation(view.start, view.end, reservation.address, reservation)
    known.add(view)
    return known


def allocation_at(address: int) -> Allocation | None:
    return _BY_ADDRESS.get(address)


def address(array: Any) -> int:
    """The address of an array's first element on the device, for a pointer in a structure or in a
    table. It is valid while the array lives."""
    if not _allocations.is_array(array):
        raise TypeError(f"only an array has an address, not a {type(array).__name__}")
    view = _allocations.view_of(array)
    allocation = allocation_of(view)
    if not allocation.has(view.owner):
        raise TypeError(f"a {type(array).__name__} takes no weak reference, so its life is unknown")
    return allocation.address + view.offset


def set_malloc_heap_size(size: int) -> None:
    """Sets the bytes that kernels can get from `malloc`, as `cudaLimitMallocHeapSize` does."""
    global malloc_bytes
    if not 0 <= operator.index(size) <= 1 << 36:
        raise ValueError(f"the heap cannot have {size} bytes")
    malloc_bytes = operator.index(size)
