"""A whole kernel, called as CuPy's RawKernel is."""

import json
import operator
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _allocations, _arguments, _forks, _threads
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

        For a pointer, an array goes as its address, and None as null. Anything else goes by value,
        and a number in its parameter's type.
        """
        parameters = [_arguments.Parameter(*each) for each in self._native.parameters]
        if _allocations.is_array(args):
            raise TypeError("args must be a tuple; for one array, write (x,)")
        if len(args) != len(parameters):
            raise TypeError(f"{self.name} takes {len(parameters)} argument(s), not {len(args)}")
        values = [_arguments.passed(i, arg, parameters[i]) for i, arg in enumerate(args)]
        buffers = _allocations.Buffers([x for x in values if isinstance(x, _allocations.View)])
        arguments = [x if isinstance(x, bytes) else buffers.place(x) for x in values]
        shape = (_extents(grid, "grid"), _extents(block, "block"), _count(shared_mem, "shared_mem"))
        count = _threads.get_num_threads() if threads is None else _threads.checked(threads)
        memory = (buffers.arrays, buffers.read_only(), buffers.views())
        with _forks.held_off():
            notes = self._native.launch(shape, arguments, memory, count)
        for note in filter(None, [self._native.doubt, *notes]):
            warnings.warn(f"{self.name}: {note}", KernelWarning, stacklevel=2)


def _count(value: int, name: str) -> int:
    if not 0 <= operator.index(value) < 1 << 32:
        raise ValueError(f"{name} cannot be {value}")
    return operator.index(value)


def _extents(given: Extents, name: str) -> list[int]:
    # CuPy takes an extent of 0 for 1, and programs rely on that for empty arrays.
    extents = [max(_count(extent, name), 1) for extent in np.atleast_1d(given)]
    if not 1 <= len(extents) <= 3:
        raise ValueError(f"{name} must have one to three extents, not {len(extents)}")
    return extents + [1] * (3 - len(extents))
