"""What has run, by whether it gives the card's bits."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(eq=False, repr=False)
class Launches:
    """How often each kernel and each operator has run, by its name. `len` counts the `kernels`.

    Only the `kernels` are replayed, and give the card's bits. The others ran on the CPU.
    """

    kernels: Counter[str] = field(default_factory=Counter)
    operators: Counter[str] = field(default_factory=Counter)
    """PyTorch's own. Views, allocations and copies between host and card are not counted."""
    random: Counter[str] = field(default_factory=Counter)
    cublas: Counter[str] = field(default_factory=Counter)
    """Matrix products, convolutions and attention, which a card leaves to cuBLAS and its kin."""

    def __len__(self) -> int:
        return self.kernels.total()

    def __repr__(self) -> str:
        return (
            f"{counted(len(self), 'kernel launch', 'es')} replayed, with the card's bits; "
            f"on the CPU, with other bits: {counted(self.operators.total(), 'PyTorch operator')}, "
            f"{counted(self.random.total(), 'random draw')}, "
            f"{counted(self.cublas.total(), 'cuBLAS call')}"
        )


def counted(count: int, noun: str, plural: str = "s") -> str:
    return f"{count:,} {noun}{plural * (count != 1)}"


_OPEN: list[Launches] = []


@contextlib.contextmanager
def counting(launches: Launches) -> Iterator[Launches]:
    _OPEN.append(launches)
    try:
        yield launches
    finally:
        _OPEN.remove(launches)


def count(kind: str, name: str) -> None:
    for launches in _OPEN:
        getattr(launches, kind)[name] += 1
