"""Triton's autotuner under `replay`."""

import numpy as np
import pytest
import triton
import triton.language as tl

import mufu

CONFIGS = [triton.Config({"SIZE": size}) for size in (100, 64, 128)]


@triton.jit
def add_size(y, SIZE: tl.constexpr):
    tl.static_assert(SIZE != 13)
    tl.store(y, tl.load(y) + SIZE)


def results(kernel, config=0, start=0, calls=1):
    y, found = np.full(1, start, np.int32), []
    with mufu.triton.replay(config=config):
        for _ in range(calls):
            kernel[(1,)](y)
            found.append(y[0])
    return found


def test_a_pruned_configuration_is_never_taken():
    def powers_of_two(configs, named, **kwargs):
        return configs[1:]

    pruned = triton.autotune(CONFIGS, [], {"early_config_prune": powers_of_two})(add_size)
    assert results(pruned) + results(pruned, 2) == [64, 128]
    assert pruned.best_config == CONFIGS[2] and not pruned.cache
    modelled = {"perf_model": lambda SIZE, **others: -SIZE, "top_k": 1}
    largest = triton.autotune(CONFIGS, [], modelled)(add_size)
    assert results(largest) == [128]
    with pytest.raises(ValueError, match="prunes"):
        results(largest, 1)


def test_a_configuration_that_cannot_be_built_is_passed_over():
    unfit = [triton.Config({"SIZE": 13}), triton.Config({"SIZE": 1}, num_warps=64)]
    assert results(triton.autotune([*unfit, *CONFIGS], [])(add_size)) == [100]


def test_an_array_is_reset_only_when_a_card_would_tune():
    reset = triton.autotune(CONFIGS, ["y"], reset_to_zero=["y"])(add_size)
    assert results(reset, 2, start=1000, calls=2) == [128, 256]
    alone = triton.autotune(CONFIGS[2:], [], reset_to_zero=["y"])(add_size)
    assert results(alone, start=1000) == [1128]
    restored = triton.autotune(CONFIGS, [], restore_value=["y"])(add_size)
    assert results(restored, 2, start=1000) == [1128]


def test_hooks_and_heuristics_get_the_users_arrays():
    y, seen = np.zeros(1, np.int32), {}

    def hook(name, result=None):
        return lambda named, **others: (seen.update({name: named["y"]}), result)[1]

    jitted = triton.jit(add_size.fn)
    jitted.add_pre_run_hook(lambda y, **others: seen.update(run=y))
    configs = [triton.Config({}, num_warps=n, pre_hook=hook("config")) for n in (1, 2)]
    sized = triton.heuristics({"SIZE": hook("heuristic", 5)})(jitted)
    kernel = triton.autotune(configs, [], pre_hook=hook("pre"), post_hook=hook("post"))(sized)
    with mufu.triton.replay():
        kernel[hook("grid", (1,))](y)
    assert y[0] == 5
    assert sorted(name for name, array in seen.items() if array is y) == sorted(
        ["run", "config", "heuristic", "pre", "post", "grid"]
    )
