"""The assembler's decisions, read from its machine code, against what a card gave."""

import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import mufu

sys.path.append(str(Path(__file__).parents[3] / "scripts"))
import digests
import random_functions
import random_kernels
import triton_options

KERNELS = digests.DATA.parent / "kernels"


def recorded(name, indices=None):
    kernels, digests = random_kernels.recorded_kernels(KERNELS / f"random/{name}.json")
    indices = indices or range(len(kernels))
    return [kernels[i] for i in indices], [digests[i] for i in indices]


@pytest.mark.parametrize(
    ("name", "indices"),
    [
        ("seed2", range(40)),
        # A product that fuses in a loop's first turn alone, and two that differ in a parameter.
        ("seed1", [731, 793, 772]),
        # Sums that the assembler computes twice, and equal ones that it merges.
        ("seed2", [100, 1550, 1720, 2178, 2308]),
        ("debug", None),
        ("unoptimised", None),
        ("assembler_no_fmad", None),
        ("fast_compile", None),
        ("no_fmad", None),
    ],
)
def test_random_kernels_give_a_cards_digests(name, indices):
    kernels, digests = recorded(name, indices)
    assert random_kernels.verdicts(kernels, digests) == [(True, [])] * len(kernels)


def test_a_kernel_that_differs_has_an_open_place_and_warns():
    [kernel], [digest] = recorded("seed1", [660])
    replayed = mufu.RawKernel(kernel.source, "kernel", kernel.options)
    [place] = replayed.assembler["open"]
    assert "mul.f32" in replayed.ptx.splitlines()[place["line"] - 1]
    with pytest.warns(mufu.KernelWarning, match=place["name"]):
        assert kernel.digest(replayed) != digest


def test_a_function_that_a_kernel_arranges_otherwise_has_an_open_place():
    function = random_functions.generate(12, 759)[-1]
    with pytest.warns(mufu.KernelWarning, match="context@"):
        mufu.op(function["body"], function["type"], function["options"])


def test_a_prediction_is_named_and_warns_only_where_it_counts(monkeypatch):
    source = "__global__ void k(float *y, float a) { *y = FORMULA; }"
    read = mufu.RawKernel(source.replace("FORMULA", "__fdividef(a, 3) - 1"))
    assert read.assembler == {"decisions": "read", "version": "13.0.88", "open": []}

    monkeypatch.setenv("MUFU_NVDISASM", "none")
    predicted, y = mufu.RawKernel(read.code), np.zeros(1, np.float32)
    assert predicted.assembler == {"decisions": "predicted", "version": None, "open": []}
    with pytest.warns(mufu.KernelWarning, match="nvidia-cuda-nvdisasm"):
        predicted(1, 1, (y, 3.0))
    with pytest.warns(mufu.KernelWarning, match="predicted"):
        assert mufu.op("__fdividef(x, 3) - 1").assembler == predicted.assembler
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        mufu.RawKernel(source.replace("FORMULA", "a + 1"))(1, 1, (y, 3.0))
        mufu.RawKernel(read.ptx)(1, 1, (y, 3.0))


@pytest.mark.parametrize("name", triton_options.SETTINGS)
def test_tritons_settings_give_a_cards_bytes(name):
    on_card = load_file(KERNELS / f"options/{name}.safetensors")["after.1"]
    printed = triton_options.in_own_process(name, "replay", name)
    assert printed.split() == [digests.digest(on_card), "read", "0"]
