"""PyTorch's functions and methods, as they would act with a card."""

from collections.abc import Callable
from typing import Any

import torch
import torch.utils._device as default_device
from torch import Tensor

from .._device import address
from . import _attention, _autocast
from ._placement import CARD, HOST, WISH, is_on_card, names_the_card, put_on_card, tensors_in

# These give their operand itself, or its memory, if that is where it should be.
_CONVERSIONS = {torch.as_tensor, torch.asarray}


def run(func: Any, args: Any, kwargs: dict[str, Any], call: Callable[..., Any]) -> Any:
    """`call` does what `func` does on the CPU."""
    if move := _MOVES.get(func):
        return move(*args, **kwargs)
    is_for_card = is_on_card(next(tensors_in(args[:1]), None))
    if is_for_card and (answer := _ANSWERS.get(func)):
        return answer(*args, **kwargs)
    if is_for_card and func is torch.nn.functional.scaled_dot_product_attention:
        call = _attention.on_the_cpu
    if torch.is_autocast_enabled("cuda"):
        call = _autocast.casting()(call)
    if "pin_memory" in kwargs:
        kwargs = kwargs | {"pin_memory": False}
    device = kwargs.get("device")
    if device is None and default_device.CURRENT_DEVICE is not None:
        is_factory = func in default_device._device_constructors()
        device = default_device.CURRENT_DEVICE if is_factory else None
    named = None if device is None or func is torch.device else names_the_card(device)
    if named is None and func in (Tensor.new_tensor, Tensor.new):
        named = is_for_card
    if named and device is not None:
        kwargs = kwargs | {"device": HOST}
    if func in _CONVERSIONS and named is not None:
        needs_gradient = kwargs.pop("requires_grad", None)
        result = _moved(_wishing(None, False, call, args, kwargs), named)
        return result.requires_grad_() if needs_gradient else result
    return _wishing(named, is_for_card, call, args, kwargs)


def _wishing(named: bool | None, default: bool, call: Any, args: Any, kwargs: Any) -> Any:
    before = WISH.named, WISH.default
    WISH.named, WISH.default = named, default
    try:
        result = call(*args, **kwargs)
    finally:
        WISH.named, WISH.default = before
    # The compiler turns off the mode that would see the operators.
    return put_on_card(result) if named and isinstance(result, Tensor) else result


def _moved(tensor: Any, to_card: bool) -> Any:
    """A copy, unless the tensor is there already. Its gradient goes back the other way."""
    if is_on_card(tensor) == to_card:
        return tensor
    copy = _wishing(to_card, to_card, Tensor.to, (tensor,), {"copy": True})
    if copy.grad_fn is not None:

        def move_back(gradients: Any, _: Any) -> Any:
            # Autograd makes the zeros for unused results out of nothing.
            WISH.default |= not to_card
            with torch._C.DisableTorchFunction():
                return tuple(x if x is None else _moved(x, not to_card) for x in gradients)

        copy.grad_fn.register_hook(move_back)
    return copy


def _to(tensor: Any, *args: Any, **kwargs: Any) -> Any:
    place = args[0] if args else kwargs.get("device", kwargs.get("tensor"))
    if place is None or isinstance(place, torch.dtype):
        return tensor.to(*args, **kwargs)
    to_card = is_on_card(place) if isinstance(place, Tensor) else names_the_card(place)
    if to_card and not isinstance(place, Tensor):
        args, kwargs = ((HOST, *args[1:]), kwargs) if args else (args, kwargs | {"device": HOST})
    result = _wishing(None, False, tensor.to, args, kwargs)
    return _moved(result, to_card) if result.is_cpu else result


def _cuda(tensor: Any, device: Any = None, non_blocking: bool = False, **layout: Any) -> Any:
    return _to(tensor, CARD if device is None else device, **layout)


def _type(tensor: Any, dtype: Any = None, non_blocking: bool = False) -> Any:
    if dtype is None:
        return tensor.type().replace("torch.", "torch.cuda." if is_on_card(tensor) else "torch.")
    if isinstance(dtype, torch.dtype):
        return tensor.to(dtype)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    return _moved(tensor.type(name.replace(".cuda", "")), ".cuda" in name)


def _parse_to(*args: Any, **kwargs: Any) -> Any:
    device, *others = torch._C._nn._parse_to(*args, **kwargs)
    return CARD if any(map(is_on_card, args)) else device, *others


def _gradient(tensor: Any) -> Any:
    """A number on the host may take part in the card's work, and has its gradient beside it."""
    if not is_on_card(tensor) and is_on_card(gradient := tensor.grad):
        tensor.grad = _moved(gradient, False)
    return tensor.grad


_MOVES: dict[Any, Callable[..., Any]] = {
    Tensor.to: _to,
    Tensor.cuda: _cuda,
    Tensor.cpu: lambda tensor, **layout: _to(tensor, HOST, **layout),
    torch.ops.prims.device_put.default: lambda tensor, device, *_, **__: _to(tensor, device),
    torch._C._nn._parse_to: _parse_to,
    Tensor.grad.__get__: _gradient,
    Tensor.type: _type,
    Tensor.type_as: lambda tensor, other: _to(tensor, other),
}


def _numpy(tensor: Any, *, force: bool = False) -> Any:
    if not force:
        raise TypeError(
            f"can't convert {CARD} device type tensor to numpy. "
            "Use Tensor.cpu() to copy the tensor to host memory first."
        )
    return _moved(tensor.detach(), False).numpy(force=True)


def _repr(tensor: Any, **kwargs: Any) -> str:
    text = str(Tensor.__repr__(tensor, **kwargs))
    suffixes = (text.rfind(f"{name}=") for name in ("size", "dtype", "grad_fn", "requires_grad"))
    at = min((at for at in suffixes if at > 0), default=0)
    shown = f"device='{CARD}'"
    return f"{text[:at]}{shown}, {text[at:]}" if at else f"{text[:-1]}, {shown})"


def _pointer(tensor: Any) -> int:
    return address(tensor) if tensor.numel() else 0


# For a tensor that is on the card.
_ANSWERS: dict[Any, Callable[..., Any]] = {
    Tensor.device.__get__: lambda tensor: CARD,
    Tensor.is_cuda.__get__: lambda tensor: True,
    Tensor.is_cpu.__get__: lambda tensor: False,
    Tensor.get_device: lambda tensor: CARD.index,
    Tensor.data_ptr: _pointer,
    Tensor.numpy: _numpy,
    Tensor.__array__: lambda tensor, dtype=None: _numpy(tensor),
    Tensor.__repr__: _repr,
    Tensor.__deepcopy__: lambda tensor, memo: put_on_card(Tensor.__deepcopy__(tensor, memo)),
    Tensor.record_stream: lambda tensor, stream: None,
}
