"""The casts of `torch.autocast("cuda")`. PyTorch makes them only for a real card's tensors, and its
rules for the CPU are others."""

from functools import reduce
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from ._placement import is_on_card, tensors_in


def _names(text: str) -> set[str]:
    return set(text.split())


_NARROWED = _names(
    """addbmm addmm addmv addr baddbmm bmm chain_matmul conv1d conv2d conv3d conv_tbc
    conv_transpose1d conv_transpose2d conv_transpose3d convolution einsum gru_cell inner
    linalg_matmul linalg_multi_dot linalg_vecdot linear lstm_cell matmul mm mv prelu rmatmul
    rnn_relu_cell rnn_tanh_cell scaled_dot_product_attention tensordot"""
)
_WIDENED = _names(
    """acos asin binary_cross_entropy_with_logits cdist cosh cosine_embedding_loss cosine_similarity
    cross_entropy dist erfinv exp expm1 frobenius_norm group_norm hinge_embedding_loss huber_loss
    interpolate kl_div l1_loss layer_norm log log10 log1p log2 logsumexp margin_ranking_loss
    mse_loss multi_margin_loss multilabel_margin_loss native_layer_norm nll_loss normalize
    nuclear_norm pdist poisson_nll_loss pow rdiv reciprocal renorm rpow rsqrt sinh smooth_l1_loss
    soft_margin_loss softplus tan triplet_margin_loss"""
)
# Only later versions widen this.
if torch._C._dispatch_has_kernel_for_dispatch_key("aten::rms_norm", "AutocastCUDA"):
    _WIDENED.add("rms_norm")
_WIDENED_UNLESS_TYPED = _names(
    """cumprod cumsum linalg_matrix_norm linalg_norm linalg_vector_norm log_softmax norm prod
    softmax softmin sum"""
)
_PROMOTED = _names(
    "addcdiv addcmul atan2 bilinear cross dot grid_sample index_put scatter_add vdot"
)


def _is_eligible(tensor: Any) -> bool:
    return tensor.is_floating_point() and tensor.dtype != torch.float64 and is_on_card(tensor)


def applied(func: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A call's arguments, in the types that autocast gives them."""
    name = getattr(func, "__name__", "").split(".")[0]
    name = name.strip("_") if name.startswith("__") else name
    values = [*args, *kwargs.values()]
    if kwargs.get("out") is not None:
        return args, kwargs
    if name in _NARROWED:
        dtype = torch.get_autocast_dtype("cuda")
    elif name in _WIDENED or (
        name in _WIDENED_UNLESS_TYPED and not any(isinstance(x, torch.dtype) for x in values)
    ):
        dtype = torch.float32
    elif name in _PROMOTED:
        dtypes = (tensor.dtype for tensor in tensors_in(values) if _is_eligible(tensor))
        dtype = reduce(torch.promote_types, dtypes, torch.get_autocast_dtype("cuda"))
    else:
        return args, kwargs
    cast: tuple[Any, dict[str, Any]] = tree_map_only(
        torch.Tensor, lambda x: x.to(dtype) if _is_eligible(x) else x, (args, kwargs)
    )
    return cast
