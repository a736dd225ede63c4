"""Running one operator in PyTorch, Triton or JAX: on a card, or compiled for one and replayed."""

import importlib.util
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import mufu

Floats = NDArray[np.float32]

_BLOCK = 1024
_TRITON_KERNEL = """
import triton
import triton.language as tl
from triton.language.extra import libdevice

@triton.jit
def kernel(a_in, b_in, y_out):
    i = tl.program_id(0) * {block} + tl.arange(0, {block})
    x = tl.load(a_in + i)
    a, b = x, tl.load(b_in + i)
    tl.store(y_out + i, {source})
"""

# What XLA needs to know of an H100 to compile for it with none at hand.
_XLA_TARGET = """platform_name: "CUDA" dnn_version_info { major: 9 minor: 7 } gpu_device_info {
    cuda_compute_capability { major: 9 } core_count: 132 fpus_per_core: 128 clock_rate_ghz: 1.98
    threads_per_warp: 32 threads_per_block_limit: 1024 threads_per_core_limit: 2048
    block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
    shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
    shared_memory_per_core: 233472 registers_per_core_limit: 65536 registers_per_block_limit: 65536
    memory_bandwidth: 3352320000000 l2_cache_size: 52428800 device_memory_size: 84978434048 }"""


def _function(source: str, count: int, names: dict[str, Any]) -> Any:
    return eval(f"lambda {'x' if count == 1 else 'a, b'}: {source}", names)


def torch_on_card(source: str, operands: Sequence[Floats], compiled: bool) -> Floats:
    import torch

    function = _function(source, len(operands), {"torch": torch, "F": torch.nn.functional})
    if compiled:
        # After eight lambdas the compiler would give up, and run the rest eagerly.
        torch.compiler.reset()
        function = torch.compile(function, fullgraph=True)
    return np.asarray(function(*(torch.from_numpy(x).cuda() for x in operands)).cpu())


def triton_kernel(source: str, operands: Sequence[Floats], on_card: bool) -> Floats:
    """Triton reads a kernel's source from its file, so each gets one."""
    arrays: list[Any] = [operands[0], operands[-1], np.empty_like(operands[0])]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "operator_kernel.py")
        path.write_text(_TRITON_KERNEL.format(block=_BLOCK, source=source))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        launch = module.kernel[(len(arrays[0]) // _BLOCK,)]
        if on_card:
            import torch

            tensors = [torch.from_numpy(array).cuda() for array in arrays]
            launch(*tensors)
            return np.asarray(tensors[2].cpu())
        with mufu.triton.replay():
            launch(*arrays)
    return np.asarray(arrays[2])


def _jitted(source: str, count: int) -> Any:
    import jax

    return jax.jit(_function(source, count, {"jax": jax, "jnp": jax.numpy}))


def jax_on_card(source: str, operands: Sequence[Floats]) -> Floats:
    import jax

    card = jax.devices("gpu")[0]
    return np.asarray(_jitted(source, len(operands))(*(jax.device_put(x, card) for x in operands)))


def jax_replayed(source: str, operands: Sequence[Floats]) -> Floats:
    """Needs JAX's CUDA plugin and ptxas, but no driver."""
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    import jax
    from jax.experimental import topologies

    card = topologies.get_topology_desc("", "cuda", target_config=_XLA_TARGET, topology="1x1x1")
    # XLA gives a short array one thread for each element, in blocks of 128.
    length, threads = 4096, 128
    sharding = jax.sharding.SingleDeviceSharding(card.devices[0])
    shapes = [jax.ShapeDtypeStruct((length,), np.float32, sharding=sharding)] * len(operands)
    with tempfile.TemporaryDirectory() as folder:
        options = {"xla_dump_to": folder, "xla_dump_emitter_re": ".*"}
        _jitted(source, len(operands)).lower(*shapes).compile(options)
        (ptx,) = Path(folder).glob("*.ptx")
        kernel = mufu.RawKernel(ptx.read_text(), None)
    results = np.empty_like(operands[0])
    for start in range(0, len(results), length):
        arrays = [array[start : start + length] for array in (*operands, results)]
        kernel((length // threads,), (threads,), arrays)
    return results
