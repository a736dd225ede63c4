import numpy as np
import pytest
import triton
import triton.language as tl

import mufu


@triton.jit
def scale(x, y, n, stride, factor, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, tl.load(x + at * stride, at < n) * factor, at < n)


@triton.autotune([triton.Config({"BLOCK": 32}), triton.Config({"BLOCK": 64})], key=[])
@triton.jit
def block_size(y, BLOCK: tl.constexpr):
    tl.store(y, BLOCK)


def test_views_and_aliases_reach_their_own_elements():
    x = np.arange(600, dtype=np.float32)
    with mufu.triton.replay():
        scale[lambda meta: (triton.cdiv(100, meta["BLOCK"]),)](
            x[1::2], x[400:], 100, 2, 0.5, BLOCK=64
        )
    assert np.array_equal(x, [*range(400), *np.arange(1, 200, 2) / 2, *range(500, 600)])


def test_alignment_is_that_of_the_view_in_its_allocation():
    x, y = np.ones(1028, np.float32), np.zeros(1024, np.float32)
    with mufu.triton.replay():
        aligned, shifted = (scale[(1,)](x[i:], y, 1024, 1, 2.0, BLOCK=1024) for i in (4, 1))
    assert "ld.global.v4" in aligned.asm["ptx"]
    assert "ld.global.v4" not in shifted.asm["ptx"]
    assert (y == 2).all()


@pytest.mark.parametrize(
    ("config", "size"), [(0, 32), ({"block_size": 1}, 64), (triton.Config({"BLOCK": 8}), 8)]
)
def test_autotuning_takes_the_stated_configuration(config, size):
    y = np.zeros(1, np.int32)
    with mufu.triton.replay(config=config):
        block_size[(1,)](y)
    assert y[0] == size


@pytest.mark.parametrize("config", [2, {"num_warps": 8}, {"block_size": {"BLOCK": 8}}])
def test_a_configuration_that_is_not_the_kernels_is_refused(config):
    with pytest.raises(ValueError, match="kernel block_size"), mufu.triton.replay(config=config):
        block_size[(1,)](np.zeros(1, np.int32))


def test_a_target_is_a_number():
    with pytest.raises(TypeError, match="such as 90"), mufu.triton.replay(target="sm_90"):
        pass


def test_a_fault_names_the_source_line_and_triton_is_left_as_it_was():
    x, run = np.ones(10, np.float32), triton.runtime.JITFunction.run
    with (
        pytest.raises(RuntimeError, match=r"test_triton.py:12.*out of bounds"),
        mufu.triton.replay(),
    ):
        scale[(1,)](x, x, 20, 1, 2.0, BLOCK=32)
    assert triton.runtime.JITFunction.run is run


def test_a_version_that_does_not_fit_is_named(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "9.9")
    monkeypatch.delattr(triton.compiler.CompiledKernel, "_init_handles")
    with pytest.raises(RuntimeError, match=r"Triton 9\.9 does not fit"), mufu.triton.replay():
        pass
