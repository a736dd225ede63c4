"""The card that stands for each compute capability, where a library asks about it."""

from typing import NamedTuple


class Card(NamedTuple):
    name: str
    multiprocessors: int
    multiprocessor_threads: int
    shared_kib: int
    """The most shared memory of a block, which decides the configurations that a tuner can take."""
    memory_bytes: int
    l2_mib: int
    clock_mhz: int
    memory_clock_mhz: int
    bus_bits: int


# The H100's figures are its driver's. The others are from NVIDIA's data sheets.
CARDS = {
    70: Card("Tesla V100-SXM2-32GB", 80, 2048, 96, 32 << 30, 6, 1530, 877, 4096),
    75: Card("Tesla T4", 40, 1024, 64, 16 << 30, 4, 1590, 5001, 256),
    80: Card("NVIDIA A100-SXM4-80GB", 108, 2048, 163, 80 << 30, 40, 1410, 1593, 5120),
    86: Card("NVIDIA A10", 72, 1536, 99, 24 << 30, 6, 1695, 6251, 384),
    89: Card("NVIDIA L40S", 142, 1536, 99, 48 << 30, 96, 2520, 9001, 384),
    90: Card("NVIDIA H100 80GB HBM3", 132, 2048, 227, 85_017_493_504, 50, 1980, 2619, 5120),
}

# These have no card of their own here, and take that with the same shared memory.
_LIKE = {87: 80, 120: 89, 121: 89}


def of(target: int) -> Card:
    return CARDS.get(_LIKE.get(target, target), CARDS[90])
