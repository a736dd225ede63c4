import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import triton
import triton.language as tl
from triton.language.extra import libdevice

import mufu

sys.path.append(str(Path(__file__).parents[3] / "scripts"))
import triton_waits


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


@pytest.mark.filterwarnings("ignore::mufu.KernelWarning")
def test_tables_of_pointers_waits_and_clusters_give_the_cards_bytes():
    with mufu.triton.replay():
        results = triton_waits.results(np.asarray, mufu.address)
    folder = Path(__file__).parents[3] / "tests/data/kernels/device"
    for name, y in zip(["pointer_table", "turns_in_reverse", "in_clusters"], results, strict=True):
        recorded = safetensors.numpy.load_file(folder / f"triton_{name}.safetensors")
        assert y.tobytes() == recorded["after.1"].tobytes()


@triton.jit
def centre(x, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    row = tl.load(x + at)
    tl.store(x + at, libdevice.tanh(row) - tl.sum(row))


@pytest.mark.filterwarnings("error::mufu.KernelWarning")
def test_a_race_is_a_warning_but_spare_threads_are_none():
    x = np.arange(64, dtype=np.float32)
    with mufu.triton.replay():
        centre[(1,)](x, 16)
        with pytest.warns(mufu.KernelWarning, match=r"a race .* at test_triton.py:\d+"):
            scale[(1,)](x[1:], x, 63, 1, 2.0, BLOCK=64)
    with mufu.triton.replay(check=False):
        scale[(1,)](x[1:], x, 63, 1, 2.0, BLOCK=64)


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
    x, run = np.ones(10, np.float32), triton.runtime.Autotuner.run
    with (
        pytest.raises(RuntimeError, match=r"test_triton.py:24.*out of bounds"),
        mufu.triton.replay(),
    ):
        scale[(1,)](x, x, 20, 1, 2.0, BLOCK=32)
    assert triton.runtime.Autotuner.run is run


def test_a_version_that_does_not_fit_is_named(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "9.9")
    monkeypatch.delattr(triton.compiler.CompiledKernel, "_init_handles")
    with pytest.raises(RuntimeError, match=r"Triton 9\.9 does not fit"), mufu.triton.replay():
        pass


@triton.jit
def narrow(x, y):
    at = tl.arange(0, 128)
    tl.store(y + at, tl.load(x + at).to(tl.float8e5).to(tl.float16))


@pytest.mark.parametrize("targets", [(80, 90), (90, 80)])
def test_each_target_gets_its_own_code(targets, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    x, y, kernel = np.full(128, 1.125, np.float16), np.zeros(128, np.float16), triton.jit(narrow.fn)
    for target in targets:
        with mufu.triton.replay(target):
            compiled = kernel[(1,)](x, y)
        assert compiled.assembler["decisions"] == "read"
        assert ("e5m2x2" in compiled.asm["ptx"]) == (target == 90)
        # Triton's own code for a card without that instruction used to round a tie up.
        rounds_up = target == 80 and triton.__version__ < "3.9"
        assert y[0] == (1.25 if rounds_up else 1.0)


def test_such_a_kernel_may_be_the_first_of_a_process(tmp_path):
    code = f"""import runpy, mufu, numpy as np
x = np.full(128, 1.125, np.float16)
with mufu.triton.replay():
    runpy.run_path({__file__!r})["narrow"][(1,)](x, x)
print(x[0])"""
    environment = os.environ | {"TRITON_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment) == b"1.0\n"


def test_a_card_finds_nothing_of_a_replay_in_tritons_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    x = np.ones(128, np.float16)
    with mufu.triton.replay():
        ours = triton.jit(narrow.fn)[(1,)](x, x)
        again = triton.compile(ours.src, ours.metadata.target)
    cards = triton.compile(ours.src, ours.metadata.target)
    assert cards.hash != again.hash
    assert cards.asm["ptx"] == again.asm["ptx"]


def test_the_interpreter_is_refused(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    interpreted, x = triton.jit(narrow.fn), np.ones(128, np.float16)
    with pytest.raises(RuntimeError, match="TRITON_INTERPRET"), mufu.triton.replay():
        pass
    monkeypatch.delenv("TRITON_INTERPRET")
    with pytest.raises(RuntimeError, match="TRITON_INTERPRET"), mufu.triton.replay():
        interpreted[(1,)](x, x)


def test_overlapping_threads_keep_their_own_choices():
    run, both_in, first_out = triton.runtime.Autotuner.run, threading.Barrier(2), threading.Event()

    def chosen(config):
        y = np.zeros(1, np.int32)
        with mufu.triton.replay(config=config):
            both_in.wait(60)
            assert config == 0 or first_out.wait(60)
            block_size[(1,)](y)
        first_out.set()
        return y[0]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(chosen, [0, 1])) == [32, 64]
        assert triton.runtime.Autotuner.run is run
        y = np.zeros(1, np.int32)
        with mufu.triton.replay(config=1):
            pool.submit(block_size[(1,)], y).result()
        assert y[0] == 64


def test_the_launchers_hooks_are_called(monkeypatch):
    calls, y = [], np.zeros((), np.int32)
    for name in ("launch_enter_hook", "launch_exit_hook"):
        monkeypatch.setattr(triton.knobs.runtime, name, lambda told: calls.append(int(y)))
    with mufu.triton.replay():
        block_size[(1,)](y)
    assert calls == [0, 32]
