"""`scaled_dot_product_attention`, which on a card is a call of a library.

PyTorch finds no such library without a driver, and would have Inductor make kernels of the parts.
So the call is traced as on an H100, and computed here in f32.
"""

import contextlib
import math
from typing import Any
from unittest import mock

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._pytree import tree_map_only

from . import _random
from ._widening import NARROW

aten = torch.ops.aten
_COMPOSITE = torch.DispatchKey.CompositeImplicitAutograd
_WHOLE = aten.scaled_dot_product_attention.default
# The elements that a row of a mask is padded to.
_MASK_ALIGNMENT = 8
# What PyTorch adds to a hidden score for cuDNN.
_CUDNNS_LEAST = -65504.0

OPERATORS = {
    f"_scaled_dot_product_{library}_attention{way}"
    for library in ("cudnn", "efficient")
    for way in ("", "_backward")
}


def keep_whole(patches: contextlib.ExitStack) -> None:
    patches.callback(_WHOLE._dispatch_cache.clear)
    patches.enter_context(mock.patch.dict(_WHOLE.py_kernels, {_COMPOSITE: _traced}))
    _WHOLE._dispatch_cache.clear()


def _by_name(operator: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    declared = operator._schema.arguments
    defaults = {each.name: each.default_value for each in declared}
    return defaults | dict(zip(defaults, args, strict=False)) | kwargs


def on_the_cpu(*args: Any, **kwargs: Any) -> Any:
    """Outside a graph, the CPU's own kernels serve, whichever the program has asked for."""
    given = _by_name(_WHOLE, args, kwargs)
    q, mask = given["query"], given["attn_mask"]
    is_narrow = q.dtype in NARROW or torch.is_autocast_enabled("cuda")
    by_cudnn = is_narrow and q.dim() == 4 and torch.backends.cuda.cudnn_sdp_enabled()
    if by_cudnn and mask is not None and mask.dtype == torch.bool:
        given["attn_mask"] = torch.where(mask, 0.0, _CUDNNS_LEAST).to(q.dtype)
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]):
        return torch.nn.functional.scaled_dot_product_attention(**given)


def _traced(*args: Any, **kwargs: Any) -> Any:
    given, backends = _by_name(_WHOLE, args, kwargs), torch.backends.cuda
    q, k, v, mask = (given[name] for name in ("query", "key", "value", "attn_mask"))
    operands = (q, k, v)
    fits = q.is_cuda and all(x.dim() == 4 and x.stride(-1) == 1 for x in operands)
    learns_mask = mask is not None and mask.requires_grad
    is_narrow = q.dtype in NARROW
    by_cudnn = fits and is_narrow and not learns_mask and backends.cudnn_sdp_enabled()
    is_efficient = fits and q.dtype != torch.float64 and q.size(1) == k.size(1)
    if not by_cudnn and not (is_efficient and backends.mem_efficient_sdp_enabled()):
        return _WHOLE._op_dk(_COMPOSITE, *args, **kwargs)

    if mask is not None and mask.dtype == torch.bool:
        values = (0.0, _CUDNNS_LEAST if by_cudnn else -math.inf)
        scalars = (torch.scalar_tensor(x, dtype=q.dtype, device=q.device) for x in values)
        mask = torch.where(mask, *scalars)
    if mask is not None and not by_cudnn:
        if padding := -mask.size(-1) % _MASK_ALIGNMENT:
            mask = torch.nn.functional.pad(mask, (0, padding))[..., :-padding]
        mask = mask.expand(*q.shape[:3], k.size(2))
    learns = torch.is_grad_enabled() and any(x.requires_grad for x in operands)
    call = aten._scaled_dot_product_cudnn_attention
    call = call if by_cudnn else aten._scaled_dot_product_efficient_attention
    options = (given["dropout_p"], given["is_causal"])
    return call(q, k, v, mask, learns, *options, scale=given["scale"])[0]


def run(operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    """One of the `OPERATORS`. Its results have the layouts that Inductor expects."""
    given = _by_name(operator, args, kwargs)
    shaped = operator(*tree_map_only(torch.Tensor, _on_meta, args), **kwargs)
    results = tree_map_only(torch.Tensor, _zeros_like, shaped)
    # A backward pass must drop the same weights, so the seed is among the forward results.
    is_forward = "philox_seed" not in given
    names = [each.name for each in operator._schema.returns]
    seed = results[names.index("philox_seed")] if is_forward else given["philox_seed"]
    if is_forward and given["dropout_p"]:
        seed.copy_(torch.randint(1 << 62, (), generator=_random.DEFAULT))
    values = _computed(given, int(seed), None if is_forward else args[0].float())
    for result, value in zip(results, values, strict=False):
        if result is not None:
            result.copy_(value.sum_to_size(result.shape))
    return results


def _on_meta(tensor: Any) -> Any:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


def _zeros_like(meta: Any) -> Any:
    return torch.empty_strided(meta.shape, meta.stride(), dtype=meta.dtype).zero_()


def _computed(given: dict[str, Any], seed: int, gradient: Any) -> list[Any]:
    """The result or, given its gradient, those of the query, the key, the value and the mask."""
    q, dropout = given["query"].float(), given["dropout_p"]
    group = q.size(1) // given["key"].size(1)
    k, v = (given[name].float().repeat_interleave(group, 1) for name in ("key", "value"))
    scale = q.size(-1) ** -0.5 if given["scale"] is None else given["scale"]
    scores = q @ k.mT * scale
    if given["attn_bias"] is not None:
        scores += given["attn_bias"]
    if given["is_causal"]:
        scores += torch.full(scores.shape[-2:], -math.inf).triu(1)
    weights, kept = aten._safe_softmax(scores, -1), 1.0
    if dropout:
        draws = torch.rand(scores.shape, generator=torch.Generator().manual_seed(seed))
        kept = (draws >= dropout) / (1 - dropout)
    if gradient is None:
        return [weights * kept @ v]
    to_weights = gradient @ v.mT * kept
    to_scores = weights * (to_weights - (weights * to_weights).sum(-1, keepdim=True))
    to_k, to_v = to_scores.mT @ q * scale, (weights * kept).mT @ gradient
    in_groups = (x.unflatten(1, (-1, group)).sum(2) for x in (to_k, to_v))
    return [to_scores @ k * scale, *in_groups, to_scores]
