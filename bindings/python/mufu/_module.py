"""Kernels with variables in common, as in CuPy's RawModule."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _allocations, _device, _forks
from ._kernel import RawKernel, load_module


class RawModule:
    """A module of CUDA C++ or PTX, from its `code` or from the file at `path`.

    `name_expressions` are the C++ names by which to ask for kernels and variables, such as
    `"scale<float>"`. The other arguments are those of a `RawKernel`.
    """

    def __init__(
        self,
        code: str | None = None,
        *,
        path: str | os.PathLike[str] | None = None,
        options: Sequence[str] = (),
        name_expressions: Sequence[str] | None = None,
        enable_cooperative_groups: bool = False,
        backend: str = "nvrtc",
        reading: str | None = None,
    ) -> None:
        if (code is None) == (path is None):
            raise TypeError("give either code or path")
        if isinstance(name_expressions, str):
            raise TypeError("name_expressions must be a list, such as ['scale<float>']")
        self.path, self.options = path, tuple(options)
        self.name_expressions = tuple(name_expressions or ())
        self.enable_cooperative_groups = enable_cooperative_groups
        self.code = _read(Path(path)) if path is not None else code or ""
        source = (os.fspath(path or "kernel"), self.code, self.name_expressions, path is not None)
        self._native = load_module(source, options, reading, backend)
        self.ptx = self._native.ptx
        self._kernels: dict[str, RawKernel] = {}
        self._variables: dict[int, NDArray[np.uint8]] = {}

    def compile(self, log_stream: Any = None) -> None:
        """CuPy compiles a module here, or at its first use. This one is compiled already."""

    def get_function(self, name: str) -> RawKernel:
        """The kernel with this name in PTX or in C++, such as `ns::scale<float>`."""
        if name not in self._kernels:
            kernel = RawKernel.__new__(RawKernel)
            kernel.code, kernel.options = self.code, self.options
            kernel.enable_cooperative_groups = self.enable_cooperative_groups
            kernel._load(self._native, name)
            self._kernels[name] = kernel
        return self._kernels[name]

    def get_global(self, name: str) -> NDArray[np.uint8]:
        """The bytes of a `__device__` or `__constant__` variable, to read and to write in place."""
        with _forks.held_off():
            address, start, size = self._native.variable(name)
        if address not in self._variables:
            array = self._variables[address] = _allocations.bytes_at(
                start, start + size, self._native
            )
            view = _allocations.view_of(array)
            _device.Allocation(view.start, view.end, address).add(view)
        return self._variables[address].view()


def _read(path: Path) -> str:
    data = path.read_bytes()
    if data.startswith((b"\x7fELF", b"\x50\xed\x55\xba")):
        raise ValueError(
            f"{path} is machine code, which mufu does not run; give its source or its PTX"
        )
    return data.decode("utf-8-sig", "replace")
