"""Runs Triton's kernels on the CPU. Triton compiles each as it would for a card."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from . import _card, _compiler, _launching, _tuning
from ._scopes import Scopes


@dataclass(eq=False)
class _Replay:
    target: int
    config: Any
    check: bool
    tuned: _tuning.Tuned = field(default_factory=dict)


@contextlib.contextmanager
def replay(target: int = 90, config: Any = 0, check: bool = True) -> Iterator[None]:
    """Within this, `kernel[grid](...)` runs on NumPy arrays or CPU tensors, with the card's bits.

    `target` is the compute capability to compile for. A kernel with `@triton.autotune` is never
    timed: it takes `config`, which is a `triton.Config`, an index into its own configurations, or a
    dictionary with one of those for each such kernel's name. A race or a read of unwritten memory
    is a `KernelWarning`, unless `check` is false.
    """
    if not isinstance(target, int):
        raise TypeError(f"`target` is a compute capability such as 90, not {target!r}")
    with _REPLAYS.opened(_Replay(target, config, check)):
        yield


def _patch(patches: contextlib.ExitStack) -> None:
    _compiler.keep_apart(patches)
    _card.stand_in(patches, lambda: _current().target)
    _launching.take_over(patches, lambda: _current().check)
    _tuning.fix(patches, lambda: (_current().config, _current().tuned))


_REPLAYS = Scopes[_Replay](_patch)


def _current() -> _Replay:
    replays = _REPLAYS.current()
    choices = [(each.target, each.config, each.check) for each in replays]
    if not choices or choices.count(choices[0]) < len(choices):
        raise RuntimeError(
            "this thread is in no mufu.triton.replay(), and it is not clear which of the other "
            "threads' it should take; enter one here"
        )
    return replays[-1]
