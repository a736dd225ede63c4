"""PyTorch's own operators, on the CPU. Each is counted, and its results are placed."""

from functools import cache
from typing import Any

import torch

from . import _attention, _launches, _random, _widening
from ._placement import WISH, holder_of, is_marked, mark, tensors_in

_IN_LIBRARIES = ("_scaled_mm", "_int_mm", "_grouped_mm", "scaled_dot_product", "convol")
_NO_ARITHMETIC = {"_local_scalar_dense", "lift_fresh", "_unsafe_view", "set", "resize"}


@cache
def _name_and_kind(operator: Any) -> tuple[str, str | None]:
    """The kind is the field of `Launches` that counts it."""
    name = operator.__name__.split(".")[0].removesuffix("_")
    if name in _widening.PRODUCTS or any(part in name for part in _IN_LIBRARIES):
        return name, "cublas"
    if torch.Tag.nondeterministic_seeded in getattr(operator, "tags", ()):
        return name, "random"
    is_free = getattr(operator, "is_view", False) or name in _NO_ARITHMETIC or "empty" in name
    return name, None if is_free else "operators"


def run(operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    operands = [holder_of(tensor) for tensor in tensors_in([*args, *kwargs.values()])]
    has_card_operand = any(map(is_marked, operands))
    is_on_card = has_card_operand if operands else WISH.default
    is_on_card = is_on_card if WISH.named is None else WISH.named
    if not is_on_card:
        return operator(*args, **kwargs)

    name, kind = _name_and_kind(operator)
    if kind == "random" and kwargs.get("generator") is None:
        with _random.drawing_on_the_card():
            result = operator(*args, **kwargs)
    elif name in _attention.OPERATORS:
        result = _attention.run(operator, args, kwargs)
    else:
        result = _widening.run(operator, name, args, kwargs)

    is_copy = name in ("copy", "_to_copy", "_foreach_copy")
    is_transfer = is_copy and not all(map(is_marked, operands))
    if kind and not is_transfer:
        _launches.count(kind, name)
    # A packed sequence keeps its lengths on the host.
    for tensor in tensors_in([result[0] if name == "_pack_padded_sequence" else result]):
        holder = holder_of(tensor)
        if tensor.is_cpu and all(holder is not operand for operand in operands):
            mark(holder)
    return result
