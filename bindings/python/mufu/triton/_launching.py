"""Launches of Triton's kernels, on arrays of any kind."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _allocations
from .._kernel import RawKernel
from . import _descriptors, _internals

# NumPy's names for types, where Triton has another.
_DTYPES = {"bool": "int1"}


def take_over(patches: contextlib.ExitStack, check: Callable[[], bool]) -> None:
    from triton.compiler import CompiledKernel
    from triton.runtime import jit

    make_binder = jit.create_function_from_signature
    _internals.patch(
        patches, jit, "create_function_from_signature", lambda *x: _on_arrays(make_binder(*x))
    )
    _internals.patch(patches, CompiledKernel, "run", lambda *call: _launch(check(), *call))
    _descriptors.take_any_array(patches)


class _Pointer:
    """An array as Triton sees it. Its address is aligned as it would be on a card, since Triton
    compiles other code for one that 16 divides."""

    def __init__(self, array: Any) -> None:
        self.mufu_own = array
        dtype, self._offset = _allocations.type_and_offset(array)
        self.dtype = _DTYPES.get(name := str(dtype), name)

    def data_ptr(self) -> int:
        return 256 + self._offset


def _each(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(_each(change, item) for item in value)
    return change(value)


def _wrapped(value: Any) -> Any:
    if isinstance(value, int | float):
        return value

    def wrap(item: Any) -> Any:
        if _descriptors.is_descriptor(item):
            shown = _descriptors.with_base(item, wrap(item.base))
            shown.mufu_own = item
            return shown
        return _Pointer(item) if _allocations.is_array(item) else item

    return _each(wrap, value)


def _unwrapped(value: Any) -> Any:
    return _each(lambda x: getattr(x, "mufu_own", x), value)


def _on_arrays(binder: Callable[..., Any]) -> Callable[..., Any]:
    """A binder finds what a call is specialised on. Only it sees pointers, so that the grid's
    function and every hook get the user's own arrays."""

    def bind(*args: Any, **kwargs: Any) -> Any:
        named = {name: _wrapped(value) for name, value in kwargs.items()}
        bound, *others = binder(*map(_wrapped, args), **named)
        return {name: _unwrapped(value) for name, value in bound.items()}, *others

    return bind


def _loaded(kernel: Any) -> RawKernel:
    """It lives as long as the compiled kernel, which also gets its `assembler`."""
    if not hasattr(kernel, "mufu_replay"):
        replayed = RawKernel(
            _internals.decided_ptx(kernel), kernel.name, (), kernel.metadata.launch_cooperative_grid
        )
        kernel.assembler, kernel.mufu_replay = replayed.assembler, replayed
    loaded: RawKernel = kernel.mufu_replay
    return loaded


def _passed(value: Any) -> Any:
    if isinstance(value, _internals.Scratch):
        value = np.zeros(value.size, np.uint8)
    # `triton.reinterpret` keeps its tensor as `base`.
    value = value.base if type(value).__name__ == "TensorWrapper" else value
    return _allocations.view_of(value) if _allocations.is_array(value) else value


def _launch(check: bool, kernel: Any, *call: Any) -> None:
    """Replaces Triton's launcher. Its call has the grid, three handles, what its hooks are told,
    those two hooks, and the arguments."""
    grid, (told, on_entry, on_exit), values = call[:3], call[6:9], call[9:]
    with _internals.fitting():
        kernel._init_handles()
        arguments = list(map(_passed, _internals.kernel_arguments(kernel, grid, values)))
        block, shared = _internals.block_of(kernel), kernel.metadata.shared
    if on_entry is not None:
        on_entry(told)
    if all(grid):
        blocks, cluster = _internals.grid_of(kernel, grid)
        _loaded(kernel)(blocks, block, arguments, shared, check=check, cluster=cluster)
    if on_exit is not None:
        on_exit(told)
