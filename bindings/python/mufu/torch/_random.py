"""The card's generators. They are the CPU's kind, so their numbers are not the card's."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from torch._C import Generator as _Real

from ._placement import CARD, HOST, names_the_card

# With one seed, the host and the card must not draw the same numbers.
_OTHER_STREAM = 0x9E3779B9


class _OnCard(_Real):
    device = CARD

    def manual_seed(self, seed: int) -> Any:
        return super().manual_seed(seed ^ _OTHER_STREAM)

    def initial_seed(self) -> int:
        return int(super().initial_seed() ^ _OTHER_STREAM)

    def clone_state(self) -> Any:
        return _OnCard().set_state(self.get_state())


class _AnyGenerator(type):
    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, _Real)

    def __call__(cls, device: Any = HOST) -> Any:
        return _OnCard() if names_the_card(device) else _Real(device)


class Generator(metaclass=_AnyGenerator):
    """Stands for `torch.Generator`."""


DEFAULT = _OnCard()


@contextlib.contextmanager
def drawing_on_the_card() -> Iterator[None]:
    """The host's own numbers must be those that it draws beside a real card. Not every operator
    takes a generator, so the host's takes the card's state for a while."""
    host = torch.default_generator
    hosts_state = host.get_state()
    host.set_state(DEFAULT.get_state())
    try:
        yield
    finally:
        DEFAULT.set_state(host.get_state())
        host.set_state(hosts_state)
