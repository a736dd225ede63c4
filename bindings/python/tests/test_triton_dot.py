"""Triton's `tl.dot`, its descriptors and its specialised warps."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import triton

import mufu

ROOT = Path(__file__).parents[3]
RECORDED = json.loads((ROOT / "tests/data/tensor/triton.json").read_text())

pytestmark = pytest.mark.filterwarnings(
    "error", "ignore:.*order of atomics", "ignore:TRITON_DEFAULT_FP_FUSION"
)


@pytest.fixture
def dots(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import triton_dots

    return triton_dots


def make(data, dtype):
    return data.view(getattr(ml_dtypes, dtype, dtype))


@pytest.mark.skipif(triton.__version__ != "3.6.0", reason="the digests are of that Triton's code")
@pytest.mark.parametrize("name", RECORDED)
def test_a_kernel_gives_the_cards_digest(dots, name):
    assert list(dots.CASES) == list(RECORDED)
    with mufu.triton.replay():
        assert dots.digest(dots.CASES[name](make).view(np.uint8)) == RECORDED[name]


@pytest.mark.parametrize("target", [80, 89, 90])
def test_descriptors_give_a_close_product_for_every_target(dots, target):
    with mufu.triton.replay(target):
        c = dots.described("f16", [64, 64, 32], make)
    a, b, _ = dots.matrices(make, ("f16", 100, 80), ("f16", 72, 80), ("f32", 100, 72))
    a, b = a.astype(float), b.astype(float).T
    assert np.all(abs(c - a @ b) <= 2.0**-20 * (abs(a) @ abs(b)))


def test_specialised_warps_change_no_bit(dots):
    with mufu.triton.replay():
        plain, specialised = (dots.persistent(each, make) for each in (False, True))
    assert plain.tobytes() == specialised.tobytes()


def test_blackwell_is_refused_by_name(dots):
    with mufu.triton.replay(100), pytest.raises(ValueError, match=r"tcgen05.* is not modelled"):
        dots.CASES["f16"](make)
