"""The casts of `torch.autocast("cuda")`.

PyTorch makes them only for a real card's tensors, and its rules for the CPU are others. So the same
operators get kernels of ours, under the key of a device that nobody has beside a card.
"""

import contextlib
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from ._placement import is_on_card, tensors_in

_KEY = torch.DispatchKey.AutocastIPU

# cuDNN runs these, and casts for itself.
_RECURRENT = [f"aten::{name}" for name in ("lstm", "gru", "rnn_tanh", "rnn_relu")]

# Parts of the names of those that run in the narrow type. Most others run in f32.
_NARROWED = {"conv", "mm", "mv", "addr", "matmul", "einsum", "vecdot", "multi_dot", "prelu"}
_NARROWED |= {"lstm", "gru", "rnn", "attention"}
_PROMOTED = {"addcdiv", "addcmul", "atan2", "bilinear", "cross", "dot", "vdot", "grid_sampler"}
_PROMOTED |= {"index_put", "tensordot", "scatter_add"}


def register(patches: contextlib.ExitStack) -> None:
    others, own = (torch.library.Library(space, "IMPL", _KEY.name) for space in ("_", "aten"))
    patches.callback(others._destroy)
    patches.callback(own._destroy)
    others.fallback(torch.library.fallthrough_kernel)
    listed = torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCUDA")
    for full_name in listed + [f"{name}.{way}" for name in _RECURRENT for way in ("input", "data")]:
        space, _, name = full_name.partition("::")
        if space == "aten":
            name, _, overload = name.partition(".")
            operator = getattr(getattr(torch.ops.aten, name), overload or "default")
            own.impl(operator, partial(_run, name, operator))


@contextlib.contextmanager
def casting() -> Iterator[None]:
    with torch._C._IncludeDispatchKeyGuard(_KEY), torch._C._SetExcludeDispatchKeyGuard(_KEY, False):
        yield


def _is_eligible(tensor: Any) -> bool:
    return tensor.is_floating_point() and tensor.dtype != torch.float64 and is_on_card(tensor)


def _type_for(name: str, values: list[Any]) -> Any:
    """None leaves the operands as they are."""
    dtypes = [tensor.dtype for tensor in tensors_in(values) if _is_eligible(tensor)]
    narrow = torch.get_autocast_dtype("cuda")
    if not dtypes or not torch.is_autocast_enabled("cuda"):
        return None
    if name == "binary_cross_entropy":
        raise RuntimeError("binary_cross_entropy and BCELoss are unsafe to autocast")
    if name in _PROMOTED:
        return reduce(torch.promote_types, dtypes, narrow)
    if name == "linear" or any(part in name for part in _NARROWED):
        return narrow
    # A sum or a softmax may name its own type.
    return None if any(isinstance(value, torch.dtype) for value in values) else torch.float32


def _run(name: str, operator: Any, *args: Any, **kwargs: Any) -> Any:
    with torch._C._SetExcludeDispatchKeyGuard(_KEY, True), torch._C.DisableTorchFunction():
        if dtype := _type_for(name, [*args, *kwargs.values()]):
            args, kwargs = tree_map_only(
                torch.Tensor, lambda x: x.to(dtype) if _is_eligible(x) else x, (args, kwargs)
            )
        return operator(*args, **kwargs)
