"""Runs Triton's kernels on the CPU. Triton compiles each as it would for a card."""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from .. import _allocations
from .._kernel import RawKernel
from . import _internals

# Those of an H100.
_PROPERTIES = {
    "max_shared_mem": 232448,
    "max_num_regs": 65536,
    "multiprocessor_count": 132,
    "warpSize": 32,
}

# NumPy's names for types, where Triton has another.
_DTYPES = {"bool": "int1"}


@contextlib.contextmanager
def replay(target: int = 90, config: Any = 0) -> Iterator[None]:
    """Within this, `kernel[grid](...)` runs on NumPy arrays or CPU tensors, with the card's bits.

    `target` is the compute capability to compile for. A kernel with `@triton.autotune` is never
    timed: it takes `config`, which is a `triton.Config`, an index into its own configurations, or a
    dictionary with one of those for each such kernel's name.
    """
    if not isinstance(target, int):
        raise TypeError(f"`target` is a compute capability such as 90, not {target!r}")
    with contextlib.ExitStack() as patches:
        with _internals.fitting():
            _stand_in_for_the_card(patches, target)
            _fix_tuning(patches, config)
        yield


class _Pointer:
    """An array as Triton sees it. Its address is aligned as it would be on a card, since Triton
    compiles other code for one that 16 divides."""

    def __init__(self, array: Any) -> None:
        self.array = array
        name = str(array.dtype)
        self.dtype = _DTYPES.get(name, name)

    def data_ptr(self) -> int:
        return 256 + _allocations.view_of(self.array).offset


def _wrapped(value: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(type(value), "_make", tuple)(map(_wrapped, value))
    return _Pointer(value) if _allocations.is_array(value) else value


def _unwrapped(value: Any) -> Any:
    # `triton.reinterpret` keeps its tensor as `base`.
    if type(value).__name__ == "TensorWrapper":
        return value.base
    return value.array if isinstance(value, _Pointer) else value


def _stand_in_for_the_card(patches: contextlib.ExitStack, target: int) -> None:
    from triton.backends.compiler import GPUTarget
    from triton.compiler import CompiledKernel
    from triton.runtime import JITFunction, driver

    def torch_device() -> Any:
        import torch

        return torch.device("cpu")

    stand_in = SimpleNamespace(
        # Triton keeps compiled kernels by device, so these never meet a real card's.
        get_current_device=lambda: f"mufu sm_{target}",
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", target, 32),
        get_active_torch_device=torch_device,
        utils=SimpleNamespace(get_device_properties=lambda device: _PROPERTIES),
    )
    run = JITFunction.run

    def run_on_arrays(self: Any, *args: Any, **kwargs: Any) -> Any:
        grid, warmup = kwargs.pop("grid"), kwargs.pop("warmup")
        if callable(sized_by := grid):

            def grid(named: dict[str, Any]) -> Any:
                return sized_by({name: _unwrapped(value) for name, value in named.items()})

        named = {name: _wrapped(value) for name, value in kwargs.items()}
        return run(self, *map(_wrapped, args), grid=grid, warmup=warmup, **named)

    _internals.patch(patches, driver, "_active", stand_in)
    _internals.patch(patches, JITFunction, "run", run_on_arrays)
    _internals.patch(patches, CompiledKernel, "_init_handles", lambda self: None)
    _internals.patch(patches, CompiledKernel, "run", _launch)


def _loaded(kernel: Any) -> RawKernel:
    """It lives as long as the compiled kernel, which also gets its `assembler`."""
    if not hasattr(kernel, "mufu_replay"):
        kernel.mufu_replay = RawKernel(_internals.decided_ptx(kernel), kernel.name)
        kernel.assembler = kernel.mufu_replay.assembler
    loaded: RawKernel = kernel.mufu_replay
    return loaded


def _launch(kernel: Any, *call: Any) -> None:
    """Replaces Triton's launcher, whose call has the grid, six handles, and the arguments."""
    grid, values = call[:3], call[9:]
    with _internals.fitting():
        arguments = [_unwrapped(value) for value in _internals.kernel_arguments(kernel, values)]
        block, shared = _internals.block_of(kernel), kernel.metadata.shared
    if all(grid):
        _loaded(kernel)(grid, block, arguments, shared)


def _chosen(config: Any, kernel: str, own: list[Any]) -> Any:
    """The configuration for a kernel that has its `own` to choose from."""
    from triton import Config

    if isinstance(config, dict):
        if kernel not in config:
            raise ValueError(
                f"`config` has no entry for the kernel {kernel}, only for {list(config)}. Its keys "
                "are kernels' names; options such as num_warps go in a triton.Config"
            )
        config = config[kernel]
    if isinstance(config, Config):
        return config
    if isinstance(config, int) and -len(own) <= config < len(own):
        return own[config]
    raise ValueError(
        f"the kernel {kernel} takes a triton.Config, or an index below {len(own)}, not {config!r}"
    )


def _fix_tuning(patches: contextlib.ExitStack, config: Any) -> None:
    from triton.runtime import Autotuner

    run = Autotuner.run

    def run_untimed(self: Any, *args: Any, **kwargs: Any) -> Any:
        configs = self.configs
        self.configs = [_chosen(config, self.base_fn.__name__, configs)]
        try:
            return run(self, *args, **kwargs)
        finally:
            self.configs = configs

    _internals.patch(patches, Autotuner, "run", run_untimed)
