"""What Triton asks of a card: its properties, the room that a kernel takes, and timings."""

import contextlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import _cards
from . import _internals

_REGISTERS = 1 << 16


class _Device(int):
    """Card 0. Triton keeps compiled kernels by device, and must not take it for a real card 0."""

    target: int

    def __hash__(self) -> int:
        return hash(("mufu", self.target))


class _Driver:
    def __init__(self, target: Callable[[], int]) -> None:
        self._target, self.utils = target, self

    def get_current_device(self) -> int:
        device = _Device(0)
        device.target = self._target()
        return device

    def set_current_device(self, device: Any) -> None:
        pass

    def get_current_stream(self, device: Any = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", self._target(), 32)

    def get_device_capability(self, device: Any = None) -> tuple[int, int]:
        return divmod(self._target(), 10)

    def get_device_properties(self, device: Any) -> dict[str, int]:
        card = _cards.of(self._target())
        return {
            "max_shared_mem": card.shared_kib << 10,
            "max_num_regs": _REGISTERS,
            "multiprocessor_count": card.multiprocessors,
            "warpSize": 32,
            "sm_clock_rate": 1000 * card.clock_mhz,
            "mem_clock_rate": 1000 * card.memory_clock_mhz,
            "mem_bus_width": card.bus_bits,
        }

    def get_active_torch_device(self) -> Any:
        import torch

        modes = sys.modules.get("mufu.torch._modes")
        return torch.device("cuda:0" if modes and modes.sees_calls() else "cpu")

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_benchmarker(self) -> Any:
        from triton.testing import do_bench

        return do_bench


def stand_in(patches: contextlib.ExitStack, target: Callable[[], int]) -> None:
    from triton import testing
    from triton.compiler import CompiledKernel
    from triton.runtime import driver

    _internals.patch(patches, driver, "_active", _Driver(target))
    _internals.patch(patches, CompiledKernel, "_init_handles", _load)
    for function in (testing.do_bench, testing.do_bench_cudagraph):
        # Programs import these by name, so the functions themselves must change.
        patches.callback(setattr, function, "__code__", function.__code__)
        function.__code__ = _time_once.__code__


def _time_once(fn: Any, *args: Any, **kwargs: Any) -> Any:
    """This runs with the globals of `triton.testing`, so it imports all that it needs."""
    import time

    from triton.testing import _summarize_statistics

    from mufu._warnings import warn_of_time

    start = time.perf_counter()
    fn()
    times = [1000 * (time.perf_counter() - start)]
    warn_of_time()
    quantiles = kwargs.get("quantiles", next((x for x in args[2:] if isinstance(x, list)), None))
    return _summarize_statistics(times, quantiles, kwargs.get("return_mode", "mean"))


def _load(kernel: Any) -> None:
    """Does what loading a kernel on a card does: checks that it fits, and says what it takes."""
    from triton.runtime.errors import OutOfResources

    shared, threads = kernel.metadata.shared, _internals.block_of(kernel)[0]
    if shared > (most := _cards.of(kernel.metadata.target.arch).shared_kib << 10):
        raise OutOfResources(shared, most, "shared memory")
    if not hasattr(kernel, "n_regs"):
        registers, local_bytes = _usage(kernel)
        # A quarter of the registers serves each scheduler, and a warp gets them 256 at a time.
        warps = 4 * (_REGISTERS // 4 // (-(-registers // 8) * 256))
        kernel.n_max_threads = min(32 * warps, 1024)
        kernel.n_spills, kernel.n_regs = local_bytes // 4, registers
    if threads > kernel.n_max_threads:
        raise OutOfResources(threads, kernel.n_max_threads, "threads")


def _usage(kernel: Any) -> tuple[int, int]:
    """The registers and the bytes of local memory of one thread."""
    from triton import knobs

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.cubin")).write_bytes(kernel.asm["cubin"])
        command = [knobs.nvidia.cuobjdump.path, "--dump-resource-usage", path]
        listing = subprocess.check_output(command, text=True)
    own = listing.partition(f"Function {kernel.name}:")[2]
    registers, stack = re.findall(r"REG:(\d+) STACK:(\d+)", own)[0]
    return int(registers), int(stack)
