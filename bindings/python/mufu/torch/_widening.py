"""Operators that run in a wider type, so that a test's tolerances hold as they do on a card.

A card computes f16 and bf16 in f32 and rounds once, and it sums a softmax's row as a tree. Some of
the CPU's kernels round at each step or sum in turn, its narrow products are very slow, and a few
of its operators have no narrow form.
"""

from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from ._placement import tensors_in

PRODUCTS = {"mm", "bmm", "addmm", "baddbmm", "addbmm", "mv", "addmv", "dot", "vdot"}
PRODUCTS |= {"convolution", "convolution_backward"}
# Their results after the first are statistics, which a card keeps in f32, or go to autograd, which
# gives them their types.
_NORMS = {f"native_{kind}_norm{way}" for kind in ("layer", "group") for way in ("", "_backward")}
_SOFTMAXES = {f"_{log}softmax{way}" for log in ("", "log_") for way in ("", "_backward_data")}
_SUMS = {"nll_loss_forward", "nll_loss2d_forward", "logsumexp", "embedding_dense_backward"}
_SUMS |= {"mse_loss", "smooth_l1_loss", "huber_loss"}
_WIDENED = PRODUCTS | _NORMS | _SOFTMAXES | _SUMS
NARROW = (torch.float16, torch.bfloat16)


def run(operator: Any, name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    """`name` is the operator's, without the mark of one that works in place."""
    if operator is torch.ops.aten._scaled_mm.default and args[2].numel() > 1:
        return _scaled_product(*args, **kwargs)
    if name == "histc" and not args[0].is_floating_point():
        return operator(args[0].double(), *args[1:], **kwargs).to(args[0].dtype)
    accumulates = name in ("index_put", "_index_put_impl") and any(args[3:4])
    if name not in _WIDENED and not accumulates:
        try:
            return operator(*args, **kwargs)
        except NotImplementedError as error:
            if not str(error).endswith(("for 'Half'", "for 'BFloat16'")):
                raise
    dtypes = {tensor.dtype for tensor in tensors_in(args) if tensor.is_floating_point()}
    operands, options, dtype, wide = args, dict(kwargs), next(tensors_in(args)).dtype, torch.float32
    # Only a card has the products that name their result's type.
    if operator._overloadname.startswith("dtype"):
        *operands, dtype = args
    elif name in _SOFTMAXES and dtypes == {torch.float32}:
        wide = torch.float64
    elif dtype not in NARROW or (len(dtypes) > 1 and name not in _NORMS):
        return operator(*args, **kwargs)

    def widened(value: Any) -> Any:
        if isinstance(value, torch.Tensor) and value.is_floating_point():
            return value.to(wide)
        return wide if isinstance(value, torch.dtype) else value

    out = args[0] if operator.overloadpacket.__name__ != name else options.pop("out", None)
    result = getattr(torch.ops.aten, name)(*map(widened, operands), **options)
    if out is not None:
        return (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)
    if name in _NORMS:
        return (None if result[0] is None else result[0].to(dtype), *result[1:])
    return tree_map_only(torch.Tensor, lambda x: x.to(dtype) if x.dtype == wide else x, result)


def _scaled_product(
    a: Any, b: Any, a_scale: Any, b_scale: Any, bias: Any = None, *options: Any
) -> Any:
    """The CPU's own takes no scales by rows."""
    result = (a.float() * a_scale) @ (b.float() * b_scale) + (0 if bias is None else bias)
    return result.to(next((x for x in options if isinstance(x, torch.dtype)), a.dtype))
