"""Finding operations."""

from . import _mufu
from ._operation import Operation

_OPERATIONS = {native.name: Operation(native) for native in _mufu.catalog()}


def op(name: str) -> Operation:
    """The operation with this name or alias, in any letter case."""
    return _OPERATIONS[_mufu.find(name)]


def ops() -> list[Operation]:
    """Every operation."""
    return list(_OPERATIONS.values())


def backend() -> str:
    """The back end in use: the best, or the one that MUFU_BACKEND named at import."""
    return ops()[0]._native.backend


def functions(layer: str) -> dict[str, Operation]:
    """The operations of one layer, by their functions' names."""
    return {each.__name__: each for each in ops() if each._native.layer == layer}
