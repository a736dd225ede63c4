"""The tensor cores' instructions and the tensor memory accelerator, from PTX and from CUDA C++."""

import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import mufu

ROOT = Path(__file__).parents[3]
DATA = ROOT / "tests/data/tensor"
HOPPER = ["-arch=sm_90a"]


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    import tensor_cores

    return tensor_cores


@pytest.mark.filterwarnings("error", "ignore:.*order of atomics")
def test_every_form_and_copy_gives_the_cards_digest(scripts):
    recorded = json.loads((DATA / "digests.json").read_text())
    assert {
        name: scripts.digest(run()) for name, run in scripts.replayed(scripts.SEEDS)
    } == recorded


def test_the_recorded_products_of_mma_are_equal_on_every_back_end():
    best = mufu.backend()
    for backend in {"scalar", best, "avx2" if best.startswith("avx") else best}:
        command = [sys.executable, ROOT / "scripts/recorded_products.py", DATA / "products.npz"]
        environment = os.environ | {"MUFU_BACKEND": backend}
        printed = subprocess.check_output(command, env=environment, text=True)
        assert printed == f"{backend}: 51200 of 51200 results are equal\n"


@pytest.mark.parametrize(
    ("name", "macro", "words"),
    [
        ("fragments", "NO_BARRIER", "a race on element .* of the shared variable `b`"),
        ("stored_tiles", "NO_BARRIER", "a race on .* starts a product"),
        ("stored_tiles", "NO_LAST_ROW", "a read of unwritten memory, at element 4088 "),
        ("stored_tiles", "NO_PROXY_FENCE", "no fence.proxy.async has followed"),
        ("stored_tiles", "NO_WAIT_IN_LOOP", "may still be reading.* starts a product"),
        ("stored_tiles", "NO_WAIT", "a use of an asynchronous product that was not awaited"),
        ("multicast", "NO_LOAD_WAIT", "an asynchronous copy that was not awaited"),
        ("multicast", "NO_WAIT_IN_OTHER_WARPS", "a race on .* `tile`.* copies to it.* product"),
        ("multicast", "NO_ORDER_WITH_LOAD", "a race on .* `tile`.* copies to it.* writes it"),
        ("multicast", "NO_INVALIDATION", "a copy over an mbarrier, at element 0 of .* `tile`"),
        ("multicast", "NO_STORE_WAIT", "may still be reading, at .* `results`"),
    ],
)
def test_a_hazard_of_asynchronous_work_is_found(scripts, name, macro, words):
    kernel = mufu.RawKernel(scripts.SOURCE, name, [*HOPPER, f"-D{macro}"])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        scripts.from_source(kernel)
    messages = [str(warning.message) for warning in caught]
    assert any(re.search(words, message) for message in messages), messages


def test_the_target_decides_the_arithmetic_and_only_hopper_counts_as_checked(scripts):
    form = scripts.tensor_forms.mma((16, 8, 16), ("f32", "f16", "f16", "f32"))[1]
    results = {}
    for target in ("sm_80", "sm_89", "sm_90"):
        kernel = mufu.RawKernel(form.ptx.replace("sm_90a", target))
        kernel(len(form.x), 32, (form.x, y := np.zeros(form.y_words, np.uint32)))
        results[target] = y.tobytes()
        assert kernel.checked_on_a_card == (target == "sm_90")
    assert results["sm_80"] == results["sm_89"] != results["sm_90"]
    with pytest.raises(ValueError, match="whose tensor cores give other bits"):
        mufu.RawKernel(form.ptx.replace("sm_90a", "sm_80"), options=["-arch=sm_90"])
    for target in ("sm_75", "sm_100a", "sm_120"):
        with pytest.raises(ValueError, match=f"mma for {target}, .* is not modelled"):
            mufu.RawKernel(form.ptx.replace("sm_90a", target))
    with pytest.raises(RuntimeError, match="needs all 32 of its threads, and has 20"):
        mufu.RawKernel(form.ptx)(1, 20, (form.x, y))


def test_a_tensor_map_takes_its_arrays_shape_and_may_lie_in_memory(scripts):
    fields = {"element": "u32", "shape": [5, 6], "box": [4, 8], "steps": [1, 1]}
    copy = scripts.tensor_copies.Copy("load", fields, [2, 0], 0, False, [])
    array = np.arange(1, 61, dtype=np.uint32).reshape(5, 12)[:, 4:10]
    tensor_map, expected = mufu.TensorMap(array, [4, 8]), np.pad(array[2:], [(0, 1), (0, 2)])
    kernel, x = mufu.RawKernel(scripts.tensor_copies.ptx(copy)), np.zeros(5000, np.uint32)
    for given in (tensor_map, tensor_map.tobytes()):
        kernel(1, 32, (given, None, tile := x.copy()))
        assert np.array_equal(tile[:32].reshape(4, 8), expected)
    with pytest.raises(RuntimeError, match="there is no tensor map at that address"):
        kernel(1, 32, (bytes(128), None, x))
    with pytest.raises(RuntimeError, match="out of bounds"):
        kernel(1, 32, (mufu.TensorMap(array, [4, 8], shape=[6, 6]), None, x))
    # An H100 stops at each of these too.
    for change, words in [
        ({"start": [0, 1]}, "no multiple of 16 bytes"),
        ({"start": [-1, 0], "action": "store"}, "cannot start at"),
        ({"tile_offset": 16}, "misaligned"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            ptx = scripts.tensor_copies.ptx(copy._replace(**change))
            mufu.RawKernel(ptx)(1, 32, (tensor_map, None, x))


@pytest.mark.parametrize(
    ("shape", "box", "options", "words"),
    [
        ((8, 6), [4, 4], {}, "strides that 16 divides"),
        ((8, 8), [4, 3], {}, "rows are a multiple of 16 bytes"),
        ((8, 8), [4], {}, "a box with 2"),
        ((8, 8), [300, 4], {}, "a box of 1 to 256"),
        ((8, 8), [4, 16], {"swizzle": 32}, "that hold a row's 64"),
        ((8, 8), [4, 4], {"fill": "one"}, "fills with"),
        ((8, 8), [4, 4], {"element": "f8"}, "no elements of type f8"),
        ((2, 8, 8), [4, 4], {"corners": [[5], [-5]]}, "cannot have the corners"),
        ((), [], {}, "1 to 5 axes"),
        ((8, 8), [-4, 4], {}, "cannot be negative"),
    ],
)
def test_a_tensor_map_that_the_driver_would_refuse_is_refused(shape, box, options, words):
    with pytest.raises(ValueError, match=words):
        mufu.TensorMap(np.zeros(shape, np.float32), box, **options)
