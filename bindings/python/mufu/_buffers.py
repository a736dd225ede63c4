"""The host's memory that one launch has: its arguments' buffers, and what pointers lead it to."""

import bisect
from dataclasses import dataclass

from . import _allocations, _device
from ._allocations import View


@dataclass
class _Span:
    start: int
    end: int
    is_writable: bool
    # None if it is the union of allocations, which has an address for this launch alone.
    allocation: _device.Allocation | None


class Buffers:
    """The allocations of some views, as arrays of bytes. Those that overlap become one."""

    def __init__(self, views: list[View]) -> None:
        self._views = views
        self._spans: list[_Span] = []
        # New addresses follow the order of the arguments, so the host's own cannot show in them.
        placed = [(view, _device.allocation_of(view)) for view in views]
        for view, allocation in sorted(placed, key=lambda pair: (pair[0].start, -pair[0].end)):
            is_writable = view.is_writable or allocation.may_be_written()
            last = self._spans[-1] if self._spans else None
            if last and (view.start < last.end or allocation is last.allocation):
                last.is_writable |= is_writable
                if view.end > last.end:
                    last.end, last.allocation = view.end, None
            else:
                self._spans.append(_Span(view.start, view.end, is_writable, allocation))
        self.arrays = [_allocations.bytes_at(span.start, span.end) for span in self._spans]
        self._lent = [(span.start, span.end) for span in self._spans if span.start < span.end]
        self._held: list[View] = []

    def place(self, view: View) -> tuple[int, int]:
        """A view's buffer, and its offset there."""
        index = next(
            i for i, x in enumerate(self._spans) if x.start <= view.start <= view.end <= x.end
        )
        return index, view.address - self._spans[index].start

    def addresses(self) -> list[int | None]:
        return [span.allocation.address if span.allocation else None for span in self._spans]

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
        """The buffers that never had a writable view. The system may forbid any write there."""
        return [index for index, span in enumerate(self._spans) if not span.is_writable]

    def lend(self, address: int) -> tuple[int, int, bool] | None:
        """The start, length and writability of the allocation at an address, if it lives."""
        allocation = _device.allocation_at(address)
        view = allocation and allocation.hold()
        if not allocation or not view:
            return None
        if view.start < view.end:
            after = bisect.bisect(self._lent, (view.end, 0))
            if after and self._lent[after - 1][1] > view.start:
                raise ValueError(
                    "a pointer leads to an array that overlaps another of the launch's, though "
                    "neither is a view of the other; make both from one array"
                )
            self._lent.insert(after, (view.start, view.end))
        self._held.append(view)
        return view.start, view.end - view.start, allocation.may_be_written()
