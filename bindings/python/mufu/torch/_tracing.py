"""Makes `torch.compile` trace what it would trace with a card.

It traces with fake tensors, which can be on a card that is not there. So a tensor with the card's
mark becomes a fake on that device, and from there on PyTorch takes its paths for CUDA.
"""

import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any
from unittest import mock

import torch
from torch._dynamo import guards, trace_rules
from torch._dynamo.variables import TorchInGraphFunctionVariable
from torch._dynamo.variables.optimizer import OptimizerVariable
from torch._dynamo.variables.torch_function import SymbolicTorchFunctionState
from torch._subclasses import fake_tensor, meta_utils
from torch.fx.experimental import proxy_tensor

from ..triton._internals import patch
from . import _attention, _backward, _device_guard, _modes
from ._placement import CARD, is_on_card, is_tracing


def list_functions() -> None:
    """Dynamo lists PyTorch's functions once, and must not keep the stand-ins among them."""
    trace_rules.get_torch_obj_rule_map()
    TorchInGraphFunctionVariable._get_handlers()


def show_the_card(patches: contextlib.ExitStack, card: Callable[[], str]) -> None:
    describe = meta_utils.MetaTensorDescriber.describe_tensor
    match = guards.GuardBuilder.TENSOR_MATCH

    def describe_with_place(describer: Any, tensor: Any, **kwargs: Any) -> Any:
        described = describe(describer, tensor, **kwargs)
        # Within another mode's operator, as in `opcheck`, the tensor itself is seen on the CPU.
        is_seen = torch._guards.TracingContext.try_get() is not None or _modes.sees_calls()
        is_placed = is_seen and is_on_card(tensor)
        return dataclasses.replace(described, device=CARD) if is_placed else described

    def place_of(tensor: Any) -> str:
        return card() if is_on_card(tensor) else "the host"

    def match_with_place(builder: Any, guard: Any, value: Any = None) -> None:
        """Else code for the host, or for another card, would be taken for this one's."""
        match(builder, guard, value)
        place = place_of(builder.get(guard))
        reason = [f"{guard.name} is on {place}"]
        origin = [guard.user_stack] if torch.__version__ >= "2.11" else []
        builder.get_guard_manager(guard).add_lambda_guard(
            lambda tensor: place_of(tensor) == place, reason, *origin
        )

    def has_users_mode(state: Any) -> bool:
        return any(not isinstance(mode.value, _modes.Calls) for mode in state.mode_stack)

    patch(patches, meta_utils.MetaTensorDescriber, "describe_tensor", describe_with_place)
    patch(patches, guards.GuardBuilder, "TENSOR_MATCH", match_with_place)
    patch(patches, SymbolicTorchFunctionState, "in_torch_function_mode", has_users_mode)
    patch(patches, fake_tensor, "init_gpu_context", lambda device: None)
    patch(patches, fake_tensor.FakeTensorMode, "avoid_device_init", True)
    _device_guard.provide(patches)
    _trace_backward(patches)
    _trace_constants(patches)
    _place_optimizers(patches)
    _attention.keep_whole(patches)
    _keep_out_of_launches(patches)


def _trace_backward(patches: contextlib.ExitStack) -> None:
    engine = torch.autograd._engine_run_backward

    def run(outputs: Any, *args: Any, accumulate_grad: bool, **kwargs: Any) -> Any:
        if accumulate_grad or not is_tracing():
            return engine(outputs, *args, accumulate_grad=accumulate_grad, **kwargs)
        seeds, _, create_graph, inputs, *_ = args
        return _backward.gradients(outputs, seeds, inputs, create_graph)

    def note_choice(context: Any, value: bool) -> None:
        """PyTorch's own attribute cannot be read."""
        context.materialize_grads = context.mufu_wants_zeros = value

    patch(patches, torch.autograd, "_engine_run_backward", run)
    patch(patches, torch.autograd.function.FunctionCtx, "set_materialize_grads", note_choice)


def _trace_constants(patches: contextlib.ExitStack) -> None:
    """The tracer computes with small constants for real. It must not take one to the card."""
    trace = proxy_tensor.proxy_call

    def trace_call(mode: Any, operator: Any, is_early: bool, args: Any, kwargs: Any) -> Any:
        if not any(
            isinstance(x, torch.device) and x.type == "cuda" for x in [*args, *kwargs.values()]
        ):
            return trace(mode, operator, is_early, args, kwargs)
        with mock.patch.object(proxy_tensor, "CONSTANT_NUMEL_LIMIT", -1):
            return trace(mode, operator, is_early, args, kwargs)

    patch(patches, proxy_tensor, "proxy_call", trace_call)


def _place_optimizers(patches: contextlib.ExitStack) -> None:
    """Dynamo makes an optimizer's state for real while it traces, and has turned the modes off."""
    for name in ("call_method", "_set_capturable"):
        patch(patches, OptimizerVariable, name, _modes.entered()(getattr(OptimizerVariable, name)))


def _keep_out_of_launches(patches: contextlib.ExitStack) -> None:
    """After a graph break, Dynamo would try to compile mufu's own functions."""
    from triton.runtime import Autotuner, JITFunction

    from .._kernel import RawKernel

    for function in (JITFunction.run, Autotuner.run, RawKernel.__call__):
        _modes.set_compiled(function, False)
        patches.callback(_modes.set_compiled, function, True)
