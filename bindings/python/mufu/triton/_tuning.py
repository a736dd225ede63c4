"""Triton's autotuner, with a stated choice in place of its timing."""

import contextlib
import copy
import math
from collections.abc import Callable
from typing import Any

from .. import _allocations
from . import _internals


class _Taken:
    """The configuration that a tuner has taken for each key. An array in a key counts by its
    identity, as a tensor does, and is kept alive for that."""

    def __init__(self) -> None:
        self._entries: dict[Any, Any] = {}

    @staticmethod
    def _hashable(key: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(id(part) if _allocations.is_array(part) else part for part in key)

    def __contains__(self, key: tuple[Any, ...]) -> bool:
        return self._hashable(key) in self._entries

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        return self._entries[self._hashable(key)][0]

    def __setitem__(self, key: tuple[Any, ...], config: Any) -> None:
        self._entries[self._hashable(key)] = (config, key)


# For each tuner.
Tuned = dict[Any, _Taken]


def fix(patches: contextlib.ExitStack, current: Callable[[], tuple[Any, Tuned]]) -> None:
    from triton.runtime import Autotuner

    run = Autotuner.run

    def run_untimed(self: Any, *args: Any, **kwargs: Any) -> Any:
        config, tuned = current()
        # The tuner's own state is left for a real card, and for other threads.
        tuner = copy.copy(self)
        tuner.cache, tuner.cache_results = tuned.setdefault(self, _Taken()), False
        _Choice(tuner, _stated(config, self.base_fn.__name__, self.configs)).take_over()
        kernel = run(tuner, *args, **kwargs)
        self.best_config = tuner.best_config
        return kernel

    _internals.patch(patches, Autotuner, "run", run_untimed)


def _stated(config: Any, kernel: str, own: list[Any]) -> Any:
    """The configuration or the index for a kernel that has its `own` to choose from."""
    from triton import Config

    if isinstance(config, dict):
        if kernel not in config:
            raise ValueError(
                f"`config` has no entry for the kernel {kernel}, only for {list(config)}. Its keys "
                "are kernels' names; options such as num_warps go in a triton.Config"
            )
        config = config[kernel]
    if isinstance(config, Config) or (isinstance(config, int) and -len(own) <= config < len(own)):
        return config
    raise ValueError(
        f"the kernel {kernel} takes a triton.Config, or an index below {len(own)}, not {config!r}"
    )


def candidates(config: Any, kernel: str, own: list[Any]) -> list[Any]:
    """Those that a kernel may take, for a tuner that has pruned its `own` already."""
    stated = _stated(config, kernel, own)
    if isinstance(stated, int):
        return own if stated == 0 else [own[stated]]
    return [stated]


class _Choice:
    """Index 0 stands for the first configuration that the tuner could take."""

    def __init__(self, tuner: Any, stated: Any) -> None:
        self.tuner, self.is_index = tuner, isinstance(stated, int)
        self.takes_any = self.is_index and stated == 0
        self.wanted = tuner.configs[stated] if self.is_index else stated
        self.prune, self.is_made = tuner.prune_configs, False

    def take_over(self) -> None:
        tuner = self.tuner
        tuner.prune_configs, tuner._bench = self._candidates, self._time
        if len(tuner.configs) == 1:
            tuner.configs = [self.wanted]
        # Triton's own hooks need PyTorch's methods. No trial runs, so there is nothing to restore.
        if not tuner.user_defined_pre_hook:
            tuner.pre_hook = self._reset
        if not tuner.user_defined_post_hook:
            tuner.post_hook = lambda named, exception: None

    def _reset(self, named: dict[str, Any], reset_only: bool = False) -> None:
        for array in (named[name] for name in self.tuner.reset_to_zero):
            if hasattr(array, "zero_"):
                array.zero_()
            else:
                _allocations.as_known_array(array)[...] = 0

    def _candidates(self, kwargs: dict[str, Any]) -> list[Any]:
        """As many as Triton's pruning leaves, with the wanted one first."""
        kept = list(self.prune(kwargs))
        if self.wanted in kept:
            kept.remove(self.wanted)
            return [self.wanted, *kept]
        if self.takes_any:
            return kept
        if self.is_index:
            raise ValueError(
                f"the kernel {self.tuner.base_fn.__name__} prunes the configuration {self.wanted} "
                "for these arguments, so a card would never take it"
            )
        return [self.wanted, *kept[1:]]

    def _time(self, *args: Any, config: Any, **kwargs: Any) -> list[float]:
        """The hooks see one trial, which compiles the kernel but does not run it."""
        from triton.compiler.errors import CompileTimeAssertionFailure
        from triton.runtime.errors import OutOfResources, PTXASError

        if self.is_made:
            return [math.inf]
        options = dict(**kwargs, **config.all_kwargs())
        named = {**self.tuner.nargs, **options}
        if config.pre_hook:
            config.pre_hook(named)
        self.tuner.pre_hook(named)
        try:
            self.tuner.fn.run(*args, **options | {"warmup": True})._init_handles()
        except Exception as error:
            self.tuner.post_hook(named, exception=error)
            is_unfit = isinstance(error, OutOfResources | CompileTimeAssertionFailure | PTXASError)
            if is_unfit and self.takes_any:
                return [math.inf]
            raise
        self.tuner.post_hook(named, exception=None)
        self.is_made = True
        return [0.0]
