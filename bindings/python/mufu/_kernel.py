"""A whole kernel, called as CuPy's RawKernel is."""

import json
import operator
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _allocations, _threads
from ._mufu import NativeKernel
from ._warnings import KernelWarning

Extents = int | Sequence[int]


class RawKernel:
    """A kernel in CUDA C++ or in PTX, which runs on the CPU with the card's bits.

    `name` may be left out if the code has one kernel. `options` are NVRTC's; CuPy adds `-ftz=true`
    of its own accord, and this does not. `reading` reverses the assembler's decision at some
    `places`. `assembler` says whether those were read or predicted, and which are open.
    """

    def __init__(
        self,
        code: str,
        name: str | None = None,
        options: Sequence[str] = (),
        *,
        reading: str | None = None,
    ) -> None:
        if isinstance(options, str):
            raise TypeError("options must be a tuple of flags, such as ('--use_fast_math',)")
        packages = [str(folder) for folder in sys.path]
        self._native = NativeKernel(code, name, list(options), reading, packages)
        origin = json.loads(self._native.origin)
        self.code, self.options = code, tuple(options)
        self.name = name or self._native.name
        self.ptx = self._native.ptx
        self.compiler: str | None = origin["compiler"]
        self.places: list[dict[str, Any]] = origin["places"]
        self.assembler: dict[str, Any] = origin["assembler"]
        self.checked_on_a_card = self._native.checked_on_a_card

    def __call__(
        self,
        grid: Extents,
        block: Extents,
        args: Sequence[Any],
        shared_mem: int = 0,
        threads: int | None = None,
    ) -> None:
        """Runs the kernel, and writes NumPy arrays and CPU tensors in place.

        An array goes as its address, None as null, and a number in its parameter's type.
        """
        parameters = self._native.parameters
        if _allocations.is_array(args):
            raise TypeError("args must be a tuple; for one array, write (x,)")
        if len(args) != len(parameters):
            raise TypeError(f"{self.name} takes {len(parameters)} argument(s), not {len(args)}")
        values = [_passed(i, arg, *parameters[i]) for i, arg in enumerate(args)]
        buffers = _allocations.Buffers([x for x in values if isinstance(x, _allocations.View)])
        arguments = [x if isinstance(x, bytes) else buffers.place(x) for x in values]
        shape = (_extents(grid, "grid"), _extents(block, "block"), _count(shared_mem, "shared_mem"))
        count = _threads.get_num_threads() if threads is None else _threads.checked(threads)
        notes = self._native.launch(shape, arguments, buffers.arrays, count)
        for note in filter(None, [self._native.doubt, *notes]):
            warnings.warn(f"{self.name}: {note}", KernelWarning, stacklevel=2)
        buffers.check_read_only()


def _count(value: int, name: str) -> int:
    if not 0 <= operator.index(value) < 1 << 32:
        raise ValueError(f"{name} cannot be {value}")
    return operator.index(value)


def _extents(given: Extents, name: str) -> list[int]:
    extents = [_count(extent, name) for extent in np.atleast_1d(given)]
    if not 1 <= len(extents) <= 3:
        raise ValueError(f"{name} must have one to three extents, not {len(extents)}")
    return extents + [1] * (3 - len(extents))


def _passed(index: int, value: Any, ty: str | None, size: int) -> bytes | _allocations.View:
    """An argument for a parameter of `size` bytes, whose type the PTX may leave open."""
    takes = f"the kernel takes {f'a .{ty}' if ty else f'{size} bytes'} as argument {index}"
    is_float = ty in ("f32", "f64")
    if value is None:
        return bytes(8)
    if isinstance(value, bytes):
        return value
    is_structure = isinstance(value, np.ndarray) and ty is None and value.nbytes == size != 8
    if _allocations.is_array(value) and not is_structure:
        if is_float:
            raise TypeError(f"{takes}, not an array")
        return _allocations.view_of(value)
    if isinstance(value, int | np.integer | np.bool_) and not is_float:
        if not -(1 << 8 * size - 1) <= int(value) < 1 << 8 * size:
            raise OverflowError(f"{takes}, which cannot hold {value}")
        return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
    if isinstance(value, int | float | np.integer | np.floating) and is_float:
        return np.array(value, f"f{size}").tobytes()
    if type(value) is float and ty is None and size in (4, 8):
        return np.array(value, f"f{size}").tobytes()
    if isinstance(value, np.generic | np.ndarray) and ty is None:
        return value.tobytes()
    raise TypeError(f"{takes}, not a {type(value).__name__}")
