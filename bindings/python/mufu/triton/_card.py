"""What Triton asks of a card: its properties, the addresses of arrays, and launches."""

import contextlib
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import _allocations
from .._kernel import RawKernel
from . import _descriptors, _internals

# Those of an H100.
_PROPERTIES = {"max_num_regs": 65536, "multiprocessor_count": 132, "warpSize": 32}

# The most shared memory of a block, which decides the configurations that a tuner can take.
_SHARED_KIB = {70: 96, 75: 64, 80: 163, 86: 99, 87: 163, 89: 99, 120: 99, 121: 99}
_HOPPERS_SHARED_KIB = 227

# NumPy's names for types, where Triton has another.
_DTYPES = {"bool": "int1"}


def stand_in(
    patches: contextlib.ExitStack, target: Callable[[], int], check: Callable[[], bool]
) -> None:
    from triton.backends.compiler import GPUTarget
    from triton.compiler import CompiledKernel
    from triton.runtime import driver, jit

    def torch_device() -> Any:
        import torch

        return torch.device("cpu")

    def properties(device: Any) -> dict[str, int]:
        return _PROPERTIES | {"max_shared_mem": _most_shared_bytes(target())}

    card = SimpleNamespace(
        # Triton keeps compiled kernels by device, so these never meet a real card's.
        get_current_device=lambda: f"mufu sm_{target()}",
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", target(), 32),
        get_active_torch_device=torch_device,
        utils=SimpleNamespace(get_device_properties=properties),
    )
    make_binder = jit.create_function_from_signature
    _internals.patch(patches, driver, "_active", card)
    _internals.patch(
        patches, jit, "create_function_from_signature", lambda *x: _on_arrays(make_binder(*x))
    )
    _internals.patch(patches, CompiledKernel, "_init_handles", _check_resources)
    _internals.patch(patches, CompiledKernel, "run", lambda *call: _launch(check(), *call))
    _descriptors.take_any_array(patches)


class _Pointer:
    """An array as Triton sees it. Its address is aligned as it would be on a card, since Triton
    compiles other code for one that 16 divides."""

    def __init__(self, array: Any) -> None:
        self.mufu_own = array
        name = str(_allocations.as_known_array(array).dtype)
        self.dtype = _DTYPES.get(name, name)

    def data_ptr(self) -> int:
        return 256 + _allocations.view_of(self.mufu_own).offset


def _each(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(_each(change, item) for item in value)
    return change(value)


def _wrapped(value: Any) -> Any:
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


def _most_shared_bytes(target: int) -> int:
    return _SHARED_KIB.get(target, _HOPPERS_SHARED_KIB) << 10


def _check_resources(kernel: Any) -> None:
    from triton.runtime.errors import OutOfResources

    shared, threads = kernel.metadata.shared, _internals.block_of(kernel)[0]
    if shared > (most := _most_shared_bytes(kernel.metadata.target.arch)):
        raise OutOfResources(shared, most, "shared memory")
    if threads > 1024:
        raise OutOfResources(threads, 1024, "threads")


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
        _check_resources(kernel)
        arguments = list(map(_passed, _internals.kernel_arguments(kernel, grid, values)))
        block, shared = _internals.block_of(kernel), kernel.metadata.shared
    if on_entry is not None:
        on_entry(told)
    if all(grid):
        blocks, cluster = _internals.grid_of(kernel, grid)
        _loaded(kernel)(blocks, block, arguments, shared, check=check, cluster=cluster)
    if on_exit is not None:
        on_exit(told)
