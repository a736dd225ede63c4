"""What `torch.cuda` and `torch.accelerator` say of the card.

The stand-ins lie below their public functions, so that a name which was imported earlier sees the
card too, and one which is imported now does not see it afterwards.
"""

import contextlib
import uuid
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn
from unittest import mock

import torch

from .. import _cards
from . import _random, _streams
from ._placement import CARD, is_marked, mark, names_the_card


def replace(patches: contextlib.ExitStack, owner: Any, **replacements: Any) -> None:
    """A build for the CPU lacks some of the names."""
    for name, replacement in replacements.items():
        patches.enter_context(mock.patch.object(owner, name, replacement, create=True))


def _giving(answer: Any) -> Callable[..., Any]:
    return lambda *args, **kwargs: answer


def _refuse_a_graph(*args: Any, **kwargs: Any) -> NoReturn:
    raise NotImplementedError("a CUDA graph is not modelled by mufu.torch.cuda()")


def _properties(target: int) -> SimpleNamespace:
    card = _cards.of(target)
    # From Ampere on, the driver keeps 1 KiB for each block.
    reserved_kib = int(target >= 80)
    return SimpleNamespace(
        name=card.name,
        gcnArchName=card.name,
        major=target // 10,
        minor=target % 10,
        multi_processor_count=card.multiprocessors,
        max_threads_per_multi_processor=card.multiprocessor_threads,
        max_threads_per_block=1024,
        regs_per_multiprocessor=1 << 16,
        warp_size=32,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=card.shared_kib << 10,
        shared_memory_per_multiprocessor=card.shared_kib + reserved_kib << 10,
        total_memory=card.memory_bytes,
        L2_cache_size=card.l2_mib << 20,
        clock_rate=1000 * card.clock_mhz,
        memory_clock_rate=1000 * card.memory_clock_mhz,
        memory_bus_width=card.bus_bits,
        is_integrated=0,
        is_multi_gpu_board=0,
        pci_bus_id=0,
        pci_device_id=0,
        pci_domain_id=0,
        uuid=uuid.UUID(int=target),
    )


def _exchange_device(index: int) -> int:
    return CARD.index if index >= 0 and names_the_card(index) else -1


def _memory_stats(device: Any) -> dict[str, Any]:
    nothing = dict.fromkeys(["current", "peak", "allocated", "freed"], 0)
    pools = dict.fromkeys(["all", "small_pool", "large_pool"], nothing)
    sizes = [
        f"{x}_bytes" for x in ("allocated", "reserved", "active", "inactive_split", "requested")
    ]
    return (
        dict.fromkeys([*sizes, "allocation", "segment", "active", "inactive_split"], pools)
        | dict.fromkeys(["oversize_allocations", "oversize_segments"], nothing)
        | dict.fromkeys(["num_alloc_retries", "num_ooms", "max_split_size"], 0)
    )


def _construct(kind: type, *args: Any, **kwargs: Any) -> Any:
    """A subclass cannot take over a tensor that a mode has seen."""
    with contextlib.nullcontext() if kind is torch.Tensor else torch._C._DisableTorchDispatch():
        return torch._C.TensorBase.__new__(kind, *args, **kwargs)


def stand_in(patches: contextlib.ExitStack, target: Callable[[], int]) -> None:
    def memory(device: Any) -> tuple[int, int]:
        return (_cards.of(target()).memory_bytes,) * 2

    nothing = _giving(None)
    replace(
        patches,
        torch._C,
        _cuda_getDeviceCount=_giving(1),
        _cuda_getDevice=_giving(CARD.index),
        _cuda_setDevice=_exchange_device,
        _cuda_getArchFlags=lambda: f"sm_{target()}",
        _cuda_synchronize=nothing,
        _cuda_sleep=nothing,
        _cuda_ipc_collect=nothing,
        _cuda_getCurrentStream=_streams.current,
        _cuda_getDefaultStream=_streams.default,
        _cuda_setStream=_streams.choose,
        _cuda_getCurrentRawStream=_giving(0),
        _cuda_emptyCache=nothing,
        _cuda_setMemoryFraction=nothing,
        _cuda_clearCublasWorkspaces=nothing,
        _cuda_memoryStats=_memory_stats,
        _cuda_resetPeakMemoryStats=nothing,
        _cuda_resetAccumulatedMemoryStats=nothing,
        _accelerator_getAccelerator=_giving(torch.device("cuda")),
        _accelerator_getDeviceIndex=_giving(CARD.index),
        _accelerator_setDeviceIndex=_exchange_device,
        _accelerator_exchangeDevice=_exchange_device,
        _accelerator_maybeExchangeDevice=_exchange_device,
        _accelerator_getStream=lambda device: torch.cuda.current_stream(),
        _accelerator_setStream=torch.cuda.set_stream,
        _accelerator_synchronizeDevice=nothing,
        _accelerator_isAllocatorInitialized=_giving(False),
        _accelerator_resetPeakStats=nothing,
        _accelerator_getMemoryInfo=memory,
        _has_cuda=True,
    )
    replace(
        patches,
        torch.cuda,
        _initialized=True,
        _is_in_bad_fork=_giving(False),
        _nvml_based_avail=_giving(False),
        _cached_device_count=1,
        _get_device_properties=lambda index: _properties(target()),
        _exchange_device=_exchange_device,
        _maybe_exchange_device=_exchange_device,
        _cudart=SimpleNamespace(cudaMemGetInfo=memory),
        default_generators=(_random.DEFAULT,),
        Stream=_streams.Stream,
        Event=_streams.Event,
    )
    replace(patches, torch.cuda.CUDAGraph, __new__=_refuse_a_graph)
    replace(patches, torch.cuda.graphs, _cuda_isCurrentStreamCapturing=_giving(False))
    marks = dict.fromkeys(
        ["rangePushA", "rangePop", "rangeStartA", "rangeEnd", "markA"], _giving(0)
    )
    replace(patches, torch.cuda.nvtx, _nvtx=SimpleNamespace(**marks))
    replace(patches, torch.backends.cudnn.m, is_acceptable=_giving(False))
    replace(patches, torch.version, cuda=torch.version.cuda or "13.0")
    replace(patches, torch, Generator=_random.Generator)
    replace(patches, torch.Tensor, __new__=staticmethod(_construct))
    # A data loader pins in a thread of its own, which no mode sees.
    replace(patches, torch.Tensor, pin_memory=lambda tensor, device=None: tensor.clone())
    _random.DEFAULT.manual_seed(torch.initial_seed())
    _save_and_load_places(patches)


def _save_and_load_places(patches: contextlib.ExitStack) -> None:
    def tag(storage: Any) -> str | None:
        return str(CARD) if is_marked(storage) else None

    def restore(storage: Any, location: str) -> Any:
        return mark(storage) if location.startswith("cuda") and names_the_card(location) else None

    registry = torch.serialization._package_registry
    replace(patches, torch.serialization, _package_registry=[(0, tag, restore), *registry])
