"""Lets Inductor compile for the card in this process, and run what it has made."""

import contextlib
import os
import sys
import zlib
from collections.abc import Iterator
from typing import Any

import torch
from torch._dynamo import device_interface
from torch._inductor import compile_fx, config
from torch._inductor.runtime import cache_dir_utils, hints, triton_helpers
from torch.utils import _python_dispatch

from ..triton._internals import patch
from . import _modes
from ._placement import put_on_card
from ._runtime import replace

_CACHE = "TORCHINDUCTOR_CACHE_DIR"

# Each of these keeps an answer about the card.
_ASKING = {
    "torch.utils._triton": (
        "has_triton",
        "_device_supports_tma",
        "has_triton_tma",
        "has_triton_tma_device",
        "has_triton_stable_tma_api",
        "has_triton_experimental_host_tma",
        "has_triton_tensor_descriptor_host_tma",
        "triton_backend",
        "triton_hash_with_backend",
    ),
    "torch._inductor.utils": ("is_big_gpu", "get_max_num_sms", "get_gpu_type"),
    "torch._inductor.codegen.cuda.cuda_env": ("get_cuda_arch",),
    "torch._inductor.codecache": ("CacheBase.get_system", "CacheBase.get_local_cache_path"),
}


def _forget_answers() -> None:
    for module, paths in _ASKING.items():
        for path in paths:
            function: Any = sys.modules.get(module)
            for name in path.split("."):
                function = getattr(function, name, None)
            getattr(function, "cache_clear", lambda: None)()
    hints.DeviceProperties.create.cache_clear()
    device_interface.caching_worker_device_properties.clear()


@contextlib.contextmanager
def apart(card: str) -> Iterator[None]:
    """Nothing that Inductor keeps, in memory or on disk, passes between this card and another."""
    before = os.environ.get(_CACHE)
    folder = before or cache_dir_utils.default_cache_dir()
    os.environ[_CACHE] = os.path.join(folder, f"mufu-{zlib.crc32(card.encode()):08x}")
    _forget_answers()
    try:
        yield
    finally:
        _forget_answers()
        del os.environ[_CACHE]
        os.environ.update({_CACHE: before} if before else {})


def compile_for_mufu(patches: contextlib.ExitStack) -> None:
    # PyTorch's own launcher would need the driver.
    patches.enter_context(config.patch(use_static_cuda_launcher=False))
    patch(patches, triton_helpers, "set_driver_to_gpu", lambda: None)
    patch(patches, compile_fx, "cudagraphify", lambda model, *args, **kwargs: model)

    guards = torch._C._dynamo.guards
    allocate = guards._empty_strided_cpu
    replace(
        patches,
        guards,
        _empty_strided_cuda=lambda *layout: put_on_card(allocate(*layout)),
        _empty_strided_cpu_pinned=allocate,
    )
    replace(
        patches,
        device_interface.CudaInterface,
        get_raw_stream=staticmethod(torch._C._cuda_getCurrentRawStream),
        exchange_device=staticmethod(torch.cuda._exchange_device),
        maybe_exchange_device=staticmethod(torch.cuda._maybe_exchange_device),
    )

    untraced = _python_dispatch._disable_current_modes

    @contextlib.contextmanager
    def untraced_with_the_card() -> Iterator[Any]:
        """Within this, the compiler computes constants with real tensors."""
        is_compiling = torch._guards.TracingContext.try_get() is not None
        with (
            untraced() as modes,
            _modes.seeing_calls() if is_compiling else contextlib.nullcontext(),
        ):
            yield modes

    patch(patches, _python_dispatch, "_disable_current_modes", untraced_with_the_card)
