"""The two places at which PyTorch lets us see each call: as Python makes it, and as an operator."""

import contextlib
import types
from collections.abc import Iterator
from functools import cache
from typing import Any

import torch
from torch._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack
from torch.utils._python_dispatch import TorchDispatchMode

from . import _calls, _operators
from ._placement import is_on_card, is_tracing, tensors_in

_COMPOSITE = torch.DispatchKey.CompositeImplicitAutograd


class Calls(TorchFunctionMode):
    def __torch_function__(
        self, func: Any, kinds: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if torch.compiler.is_dynamo_compiling() or is_tracing():
            return func(*args, **kwargs)
        if _calls_others(func) and set(kinds) <= {torch.Tensor}:
            return _calls.run(func, args, kwargs, self._seeing_inside(func))
        return _calls.run(func, args, kwargs, func)

    def _seeing_inside(self, function: Any) -> Any:
        """PyTorch turns a mode off while it handles a call. These need it for their own calls."""

        def run(*args: Any, **kwargs: Any) -> Any:
            with self:
                return _without_overrides(function)(*args, **kwargs)

        return run


def set_compiled(function: Any, is_compiled: bool) -> None:
    """Says whether Dynamo compiles a function, and those that it calls, after a graph break."""
    action = FrameAction.DEFAULT if is_compiled else FrameAction.SKIP
    set_code_exec_strategy(function.__code__, FrameExecStrategy(action, action))


set_compiled(Calls.__torch_function__, False)

# These run the user's hooks and functions.
_calls_others = {torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad}.__contains__


def _without_overrides(function: Any) -> Any:
    """A copy of one of PyTorch's Python functions that does not hand itself to a mode."""
    never = dict.fromkeys(["has_torch_function", "has_torch_function_unary"], lambda _: False)
    copy = types.FunctionType(function.__code__, function.__globals__ | never)
    copy.__defaults__, copy.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    return copy


@cache
def _is_composite(operator: Any) -> bool:
    """Autograd takes such an operator apart before a mode sees it, but not in `inference_mode`."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return (
        isinstance(operator, torch._ops.OpOverload)
        and torch._C._dispatch_has_kernel(operator.name())
        and has_kernel(operator.name(), _COMPOSITE)
        and not has_kernel(operator.name(), torch.DispatchKey.CPU)
    )


class Operators(TorchDispatchMode):
    supports_higher_order_operators = True

    @classmethod
    def ignore_compile_internals(cls) -> bool:
        return True

    def __torch_dispatch__(
        self, func: Any, kinds: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if is_tracing():
            return func(*args, **kwargs)
        if getattr(func, "_defined_in_python", False) and not kinds:
            return self._run_custom(func, args, kwargs)
        with torch._C.DisableTorchFunction():
            if not kinds and _is_composite(func):
                with self:
                    return func._op_dk(_COMPOSITE, *args, **kwargs)
            return _operators.run(func, args, kwargs)

    def _run_custom(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """An operator of `torch.library` is the user's code, which must see the card too."""
        keys = torch.DispatchKey
        is_for_card = any(map(is_on_card, tensors_in([*args, *kwargs.values()])))
        has_own = is_for_card and operator.has_kernel_for_dispatch_key(keys.CUDA)
        with self, torch._C._EnableTorchFunction(), seeing_calls():
            key = torch.DispatchKeySet(keys.CUDA if has_own else keys.CPU)
            return operator.redispatch(key, *args, **kwargs)


def sees_calls() -> bool:
    return any(isinstance(mode, Calls) for mode in _get_current_function_mode_stack())


def seeing_calls() -> Any:
    return contextlib.nullcontext() if sees_calls() else Calls()


@contextlib.contextmanager
def entered() -> Iterator[None]:
    """Modes belong to a thread."""
    if sees_calls():
        yield
        return
    with Calls(), Operators():
        yield
