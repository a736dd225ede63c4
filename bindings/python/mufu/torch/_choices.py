"""Where Inductor would choose by timing, it takes its first candidate that fits the card."""

import contextlib
from collections.abc import Callable
from typing import Any

from torch._inductor import config, select_algorithm
from torch._inductor.runtime.hints import HeuristicType
from torch._inductor.runtime.triton_heuristics import CachingAutotuner
from triton.runtime.errors import OutOfResources, PTXASError

from ..triton import _tuning
from ..triton._internals import patch

_SETTINGS = {
    # What an earlier run has timed must not count, nor be replaced.
    "autotune_local_cache": False,
    "autotune_remote_cache": False,
    "fx_graph_cache": False,
    "fx_graph_remote_cache": False,
    # Each of these would time a rewritten graph against the plain one.
    "shape_padding": False,
    "benchmark_fusion": False,
    "dynamic_scale_rblock": False,
    # Other processes would not have these patches.
    "compile_threads": 1,
}


def fix(patches: contextlib.ExitStack, users_config: Callable[[], Any]) -> None:
    compile_all = CachingAutotuner._precompile_worker
    select = select_algorithm.AlgorithmSelectorCache.__call__

    def compile_first(tuner: Any) -> None:
        if tuner.configs and tuner.heuristic_type == HeuristicType.USER_AUTOTUNE:
            tuner.configs = _tuning.candidates(users_config(), tuner.fn.__name__, tuner.configs)
        for candidate in (tuner.configs or [])[:-1]:
            with contextlib.suppress(OutOfResources, PTXASError):
                tuner._precompile_config(candidate).make_launcher()
                tuner.configs = [candidate]
                break
        else:
            tuner.configs = tuner.configs and tuner.configs[-1:]
        compile_all(tuner)

    def select_first(cache: Any, name: str, choices: Any, *args: Any, **kwargs: Any) -> Any:
        return select(cache, name, choices[:1], *args, **kwargs)

    patches.enter_context(config.patch(_SETTINGS))
    patch(patches, CachingAutotuner, "_precompile_worker", compile_first)
    patch(patches, CachingAutotuner, "coordinate_descent_tuning", lambda _, first, *a, **k: first)
    patch(patches, select_algorithm.AlgorithmSelectorCache, "__call__", select_first)
