"""Streams and events. All work has ended when its call returns, so there is nothing to wait for."""

import itertools
import threading
import time
from typing import Any

import torch

from .._warnings import warn_of_time
from ._placement import CARD

_CUDAS_NUMBER = 1
_NUMBERS = itertools.count(1)


class Event:
    device, cuda_event = CARD, 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._seconds: float | None = None

    def record(self, stream: Any = None) -> None:
        self._seconds = time.perf_counter()

    def wait(self, stream: Any = None) -> None:
        pass

    def synchronize(self) -> None:
        pass

    def query(self) -> bool:
        return True

    def elapsed_time(self, end_event: "Event") -> float:
        if self._seconds is None or end_event._seconds is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        warn_of_time()
        return 1000 * (end_event._seconds - self._seconds)


class Stream:
    device, device_index, device_type = CARD, CARD.index, _CUDAS_NUMBER

    def __init__(self, device: Any = None, priority: int = 0, **known: int) -> None:
        self.priority, self._outer = priority, list[Stream]()
        self.stream_id = self.cuda_stream = known.get("stream_id", next(_NUMBERS))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self.stream_id == other.stream_id

    def __hash__(self) -> int:
        return self.stream_id

    def __enter__(self) -> Any:
        self._outer.append(torch.cuda.current_stream())
        torch.cuda.set_stream(self)
        return self

    def __exit__(self, *exception: object) -> None:
        torch.cuda.set_stream(self._outer.pop())

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def is_capturing(self) -> bool:
        return False

    def wait_event(self, event: Event) -> None:
        pass

    def wait_stream(self, stream: "Stream") -> None:
        pass

    def synchronize(self) -> None:
        pass

    def query(self) -> bool:
        return True


class _Current(threading.local):
    number = 0


_CURRENT = _Current()


def current(device: Any = None) -> tuple[int, int, int]:
    return _CURRENT.number, CARD.index, _CUDAS_NUMBER


def default(device: Any = None) -> tuple[int, int, int]:
    return 0, CARD.index, _CUDAS_NUMBER


def choose(stream_id: int, **device: int) -> None:
    _CURRENT.number = stream_id
