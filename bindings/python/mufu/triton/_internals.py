"""What both directions need of Triton's insides."""

import contextlib
import math
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from .. import _fitting
from .._mufu import with_decisions
from . import _descriptors

fitting = partial(_fitting.fitting, "triton", "Triton", tried=("3.6.0", "3.7.1", "3.8.0", "3.9.0"))

_SCALARS = {"i1": "u1", "u1": "u1", "fp16": "f2", "fp32": "f4", "f32": "f4", "fp64": "f8"}


def patch(patches: contextlib.ExitStack, owner: Any, name: str, replacement: Any) -> None:
    patches.enter_context(mock.patch.object(owner, name, replacement))


class Scratch(NamedTuple):
    """Memory that a launch has to itself, in which its kernel makes tensor maps."""

    size: int


def kernel_arguments(kernel: Any, programs: Iterable[int], values: Iterable[Any]) -> list[Any]:
    """A compiled kernel's arguments, from those of its Python function. A pointer stays as it is, a
    number becomes its bytes, and a constant is left out."""
    metadata = kernel.metadata
    if metadata.profile_scratch_size:
        raise NotImplementedError(f"{kernel.name} is built for a profiler, which is not modelled")
    size = metadata.global_scratch_size * math.prod(grid_of(kernel, programs)[0])
    maps = iter(getattr(metadata, "tensordesc_meta", None) or ())
    # torch.compile leaves the constants at the end out of its calls.
    typed = zip(kernel.src.signature.values(), values, strict=False)
    # Every kernel ends with two pointers to scratch memory.
    return [*_flattened(typed, maps), Scratch(size) if size else None, None]


def _flattened(typed: Iterable[tuple[Any, Any]], maps: Iterator[Any]) -> Iterator[Any]:
    for ty, value in typed:
        if isinstance(ty, tuple):
            yield from _flattened(zip(ty, value, strict=False), maps)
        elif ty.startswith("tensordesc"):
            yield from _flattened(_descriptors.expanded(value, next(maps, None)), maps)
        elif ty.startswith("*"):
            yield value
        elif ty == "bf16":
            yield np.float32(value).tobytes()[2:]
        elif ty in _SCALARS:
            yield np.array(value, _SCALARS[ty]).tobytes()
        elif ty[0] in "iu" and ty[1:].isdigit():
            yield np.array(value, f"{ty[0]}{int(ty[1:]) // 8}").tobytes()
        elif ty != "constexpr":
            raise NotImplementedError(f"an argument of type {ty} is not modelled")


def grid_of(kernel: Any, programs: Iterable[int]) -> tuple[list[int], list[int] | None]:
    """The grid's blocks, and those of a cluster if there are any. A cluster runs one program."""
    (x, y, z), size = map(int, programs), kernel.metadata.num_ctas
    return [x * size, y, z], [size, 1, 1] if size > 1 else None


def block_of(kernel: Any) -> list[int]:
    return [32 * kernel.metadata.num_warps, 1, 1]


def decided_ptx(kernel: Any) -> str:
    """A compiled kernel's PTX, with the decisions in the machine code that Triton built from it."""
    with fitting():
        from triton import knobs
        from triton.backends.nvidia.compiler import get_ptxas, sm_arch_from_capability

        metadata, ptx, cubin = kernel.metadata, kernel.asm["ptx"], kernel.asm["cubin"]
        options = ["--fmad=false"] * (not metadata.enable_fp_fusion)
        options += ["--opt-level", "0"] * knobs.nvidia.disable_ptxas_opt
        options += (metadata.ptx_options or "").split()
        target = sm_arch_from_capability(int(metadata.arch.removeprefix("sm")))
        built = (get_ptxas(metadata.target.arch).path, target, options)
    return with_decisions(ptx, kernel.name, cubin, built, [str(folder) for folder in sys.path])
