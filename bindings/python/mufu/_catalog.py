"""Finding operations."""

import os
import sys
import warnings
from collections.abc import Sequence

from . import _mufu
from ._operation import Operation
from ._warnings import KernelWarning


def op(
    name: str | os.PathLike[str],
    type: str | None = None,
    options: Sequence[str] = (),
    reading: str | None = None,
    rom: str | os.PathLike[str] | None = None,
) -> Operation:
    """The function that `name` stands for.

    That is an operation of the catalog, in any letter case; a function of CUDA's library; an
    expression or a body in `x`, or in `a`, `b` and `c`; `FILE.cu:NAME` or `FILE.ptx:NAME`; or a PTX
    instruction. `type` is f32, f64, f16 or bf16, and `options` are NVRTC's. `reading` reverses the
    assembler's decision at some of the function's `places`. `rom` is the CSV file of another ROM.
    """
    if isinstance(options, str):
        raise TypeError("options must be a list of flags, such as ['--use_fast_math']")
    text, rom_path = os.fspath(name), None if rom is None else os.fspath(rom)
    choices = (type, tuple(options), reading, rom_path)
    if not any(choices) and (listed := _mufu.catalog_name(text)):
        return _OPERATIONS[listed]
    packages = [str(folder) for folder in sys.path]
    native = _mufu.find(text, type, list(options), reading, rom_path, packages)
    if native.doubt:
        warnings.warn(f"{text}: {native.doubt}", KernelWarning, stacklevel=2)
    return Operation(native, (op, (text, *choices) if any(choices) else (text,)))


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
