"""A whole kernel, called as CuPy's RawKernel is."""

import json
import operator
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _allocations, _arguments, _device, _forks, _threads
from ._buffers import Buffers
from ._mufu import NativeModule
from ._tensor_map import TensorMap
from ._warnings import KernelWarning

Extents = int | Sequence[int]

# Each is told the name of every kernel that has run.
OBSERVERS: list[Callable[[str], None]] = []


def load_module(
    source: tuple[str, str, Sequence[str], bool],
    options: Sequence[str],
    reading: str | None,
    backend: str,
) -> NativeModule:
    """`source` is what messages call it, its text, its name expressions, and whether the first
    is its path."""
    if isinstance(options, str):
        raise TypeError("options must be a tuple of flags, such as ('--use_fast_math',)")
    if backend not in ("nvrtc", "nvcc"):
        raise ValueError(f"the backend must be 'nvrtc' or 'nvcc', not {backend!r}")
    packages = [str(folder) for folder in sys.path]
    with _forks.held_off():
        flags = (_joined(options), backend == "nvcc")
        return NativeModule(_device.DEVICE, source, flags, reading, packages)


def _joined(options: Sequence[str]) -> list[str]:
    """A build's command line may have `-I` or `-D` apart from its value."""
    words = iter(options)
    return [
        word + next(words, "") if word in ("-I", "-D", "-U", "-isystem", "-include") else word
        for word in words
    ]


class RawKernel:
    """A kernel in CUDA C++ or in PTX, which runs on the CPU with the card's bits.

    `name` may be left out if the code has one kernel. `options` are the compiler's; CuPy adds
    `-ftz=true` of its own accord, and this does not. nvcc serves where NVRTC cannot, and `compiler`
    says which did. With `enable_cooperative_groups`, the kernel may call
    `grid.sync()`. `reading` reverses the assembler's decision at some `places`. `assembler` says
    whether those were read or predicted, and which are open.
    """

    def __init__(
        self,
        code: str,
        name: str | None = None,
        options: Sequence[str] = (),
        enable_cooperative_groups: bool = False,
        *,
        backend: str = "nvrtc",
        reading: str | None = None,
    ) -> None:
        if isinstance(enable_cooperative_groups, str):  # CuPy takes its backend in this place.
            backend, enable_cooperative_groups = enable_cooperative_groups, False
        self.code, self.options = code, tuple(options)
        self.enable_cooperative_groups = enable_cooperative_groups
        self._load(load_module(("kernel", code, (), False), options, reading, backend), name)

    def _load(self, module: NativeModule, name: str | None) -> None:
        self._native = module.kernel(name)
        self._parameters = [_arguments.Parameter(*each) for each in self._native.parameters]
        origin = json.loads(self._native.origin)
        self.name = name or self._native.name
        self.ptx = self._native.ptx
        self.compiler: str | None = origin["compiler"]
        self.places: list[dict[str, Any]] = origin["places"]
        self.assembler: dict[str, Any] = origin["assembler"]
        self.checked_on_a_card = self._native.checked_on_a_card

    def compile(self, log_stream: Any = None) -> None:
        """CuPy compiles a kernel here, or at its first call. This one is compiled already."""

    def __call__(
        self,
        grid: Extents,
        block: Extents,
        args: Sequence[Any],
        shared_mem: int = 0,
        threads: int | None = None,
        stream: Any = None,
        check: bool = True,
        *,
        cluster: Extents | None = None,
    ) -> None:
        """Runs the kernel, and writes NumPy arrays and CPU tensors in place.

        For a pointer, an array goes as its address, and None as null. Anything else goes by value,
        and a number in its parameter's type. The launch has ended when this returns, so any
        `stream` is in order. `cluster` is for a kernel that does not fix its clusters' shape.
        A race or a read of unwritten memory is a `KernelWarning`, unless `check` is false.

        As in CuPy, an extent of 0 counts as 1. Unlike CuPy, it gives over 48 KiB of dynamic shared
        memory unasked.
        """
        parameters = self._parameters
        if _allocations.is_array(args):
            raise TypeError("args must be a tuple; for one array, write (x,)")
        if len(args) != len(parameters):
            raise TypeError(f"{self.name} takes {len(parameters)} argument(s), not {len(args)}")
        values = [_arguments.passed(i, arg, parameters[i]) for i, arg in enumerate(args)]
        buffers = Buffers([x for x in values if isinstance(x, _allocations.View)])
        arguments: list[Any] = [x if isinstance(x, bytes) else buffers.place(x) for x in values]
        for index, arg in enumerate(args):
            if isinstance(arg, TensorMap):
                arguments[index] += (arg.fields,)
        settings = {
            "grid": _extents(grid, "grid"),
            "block": _extents(block, "block"),
            "cluster": None if cluster is None else _extents(cluster, "cluster"),
            "is_cooperative": bool(self.enable_cooperative_groups),
            "is_checked": bool(check),
            "shared_bytes": _count(shared_mem, "shared_mem"),
            "malloc_bytes": _device.malloc_bytes,
            "threads": _threads.get_num_threads() if threads is None else _threads.checked(threads),
            "are_threads_stated": threads is not None,
        }
        memory = (
            buffers.arrays,
            buffers.addresses(),
            buffers.read_only(),
            buffers.views(),
            buffers.lend,
        )
        with _forks.held_off():
            notes = self._native.launch(settings, arguments, memory)
        for observer in OBSERVERS:
            observer(self.name)
        for note in filter(None, [self._native.doubt, *notes]):
            warnings.warn(f"{self.name}: {note}", KernelWarning, stacklevel=2)


def _count(value: int, name: str) -> int:
    if not 0 <= operator.index(value) < 1 << 32:
        raise ValueError(f"{name} cannot be {value}")
    return operator.index(value)


def _extents(given: Extents, name: str) -> list[int]:
    # CuPy takes an extent of 0 for 1, and programs rely on that for empty arrays.
    listed = given if isinstance(given, list | tuple) else np.atleast_1d(given)
    extents = [max(_count(extent, name), 1) for extent in listed]
    if not 1 <= len(extents) <= 3:
        raise ValueError(f"{name} must have one to three extents, not {len(extents)}")
    return extents + [1] * (3 - len(extents))
