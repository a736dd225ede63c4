"""Which tensors are on the card.

To PyTorch's C++ every tensor is on the CPU. One is on the card if its storage has a mark, so views
and `param.data = ...` need no care.
"""

import threading
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch._C import _functorch

CARD = torch.device("cuda", 0)
HOST = torch.device("cpu")

_FAKE_MODE = torch._C._TorchDispatchModeKey.FAKE


class _Wish(threading.local):
    """What the call that is under way says of its results."""

    named: bool | None = None
    """Whether the device that it names is the card, if it names one."""
    default: bool = False
    """Whether the results of an operator with no operands are on the card."""


WISH = _Wish()


def holder_of(tensor: Any) -> Any:
    """What bears a tensor's mark."""
    with torch._C.DisableTorchFunction():
        while _functorch.is_functorch_wrapped_tensor(tensor):
            tensor = _functorch.get_unwrapped(tensor)
        return tensor.untyped_storage() if torch._C._has_storage(tensor) else tensor


def is_marked(holder: Any) -> bool:
    return "mufu_on_card" in holder.__dict__


def mark(holder: Any) -> Any:
    holder.mufu_on_card = True
    return holder


def is_on_card(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and is_marked(holder_of(value))


def put_on_card(tensor: Any) -> Any:
    mark(holder_of(tensor))
    return tensor


def tensors_in(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from tensors_in(value)
        elif isinstance(value, dict):
            yield from tensors_in(value.values())


def names_the_card(device: Any) -> bool:
    named = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if named.type == "cuda" and named.index:
        raise RuntimeError(f"invalid device ordinal: mufu has one card, so there is no {named}")
    return bool(named.type == "cuda")


def is_tracing() -> bool:
    """Fake tensors can be on a card that is not there, so they need no help."""
    return torch._C._get_dispatch_mode(_FAKE_MODE) is not None
