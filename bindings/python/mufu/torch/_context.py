"""Puts the parts of the stand-in for a card in place, and takes them away."""

import contextlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from .. import _cards, _kernel
from .._fitting import fitting
from ..triton import _tuning, replay
from ..triton._scopes import Scopes
from . import _launches
from ._launches import Launches

_fitting = partial(fitting, "torch", "PyTorch", tried=("2.10", "2.11", "2.16"))


@contextlib.contextmanager
def cuda(target: int = 90, config: Any = 0, check: bool = True) -> Iterator[Launches]:
    """Within this, code written for `device="cuda"` runs with no GPU.

    Triton's kernels, and those of `torch.compile`, are replayed and give the card's bits. PyTorch's
    own operators run on the CPU and do not. What this gives counts both. The arguments are those of
    `mufu.triton.replay`.
    """
    if target not in _cards.CARDS:
        raise ValueError(f"`target` must be one of {list(_cards.CARDS)}, not {target!r}")
    with contextlib.ExitStack() as stack:
        with _fitting():
            from . import _inductor, _modes

            stack.enter_context(replay(target, config, check))
            stack.enter_context(_CARDS.opened((target, config)))
            stack.enter_context(_inductor.apart(_described(target, config)))
            stack.enter_context(_modes.entered())
        yield stack.enter_context(_launches.counting(Launches()))


@contextlib.contextmanager
def first_choices(config: Any = 0) -> Iterator[None]:
    """On a real card, this makes `torch.compile` and Triton's tuner choose as within `cuda`,
    and not by timing."""
    with contextlib.ExitStack() as patches:
        with _fitting():
            from . import _choices

            tuned: _tuning.Tuned = {}
            _tuning.fix(patches, lambda: (config, tuned))
            _choices.fix(patches, lambda: config)
        yield


def _patch(patches: contextlib.ExitStack) -> None:
    from . import _autocast, _choices, _inductor, _runtime, _tracing

    _tracing.list_functions()
    _runtime.stand_in(patches, lambda: _CARDS.current()[-1][0])
    _tracing.show_the_card(patches, lambda: _described(*_CARDS.current()[-1]))
    _autocast.register(patches)
    _inductor.compile_for_mufu(patches)
    _choices.fix(patches, lambda: _CARDS.current()[-1][1])
    _kernel.OBSERVERS.append(observer := partial(_launches.count, "kernels"))
    patches.callback(_kernel.OBSERVERS.remove, observer)


# Each is a target, and a `config`.
_CARDS = Scopes[tuple[int, Any]](_patch)


def _described(target: int, config: Any) -> str:
    """What decides the code that is compiled."""
    chosen = {k: str(v) for k, v in config.items()} if isinstance(config, dict) else config
    return f"sm_{target} with the configuration {chosen}"
