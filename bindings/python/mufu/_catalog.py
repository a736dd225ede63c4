"""Finding operations."""

from . import _mufu
from ._operation import Operation


def op(name: str) -> Operation:
    """The operation with this name or alias, in any letter case."""
    return _OPERATIONS[_mufu.find(name)]


_NATIVES = _mufu.catalog()
_OPERATIONS = {native.name: Operation(native, (op, (native.name,))) for _, native in _NATIVES}


def ops() -> list[Operation]:
    """Every operation."""
    return list(_OPERATIONS.values())


def backend() -> str:
    """The back end in use: the best, or the one that MUFU_BACKEND named at import."""
    return ops()[0]._native.backend


def functions(layer: str) -> dict[str, Operation]:
    """The operations of one layer, by their functions' names."""
    return {native.identifier: _OPERATIONS[native.name] for own, native in _NATIVES if own == layer}
