import re
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import mufu

sys.path.append(str(Path(__file__).parents[3] / "scripts"))
import barrier_mutants

# Each of its kernels has a mistake, unless SOUND is defined.
TWINS = Path(__file__).parents[3] / "tests/data/kernels/hazards/twins.cu"
RACE, UNWRITTEN = "a race on", "a read of unwritten memory"
UNAWAITED, OVERRUN = "an asynchronous copy that was not awaited", "an index out of bounds"
FOUND = {
    "reversal": (RACE, "the shared variable `tile`"),
    "reused_tile": (RACE, "the shared variable `tile`"),
    "shared_histogram": (RACE, "the shared variable `bins`"),
    "global_histogram": (RACE, "argument 1"),
    "lanes_of_a_warp": (RACE, "the shared variable `sums`"),
    "volatile_lanes": (RACE, "the shared variable `sums`"),
    "stencil_in_place": (RACE, "argument 1"),
    "neighbouring_blocks": (RACE, "argument 1"),
    "two_writers": (RACE, "element 0 of argument 1"),
    "last_block": (RACE, "the variable `partial`"),
    "ticket_before_barrier": (RACE, "argument 1"),
    "hash_table": (RACE, "argument 1"),
    "flag_between_warps": (RACE, "the shared variable `message`"),
    "lock": (RACE, "argument 1"),
    "named_barrier": (RACE, "the shared variable `tile`"),
    "mbarrier": (RACE, "the shared variable `tile`"),
    "cluster": (RACE, "the shared variable `tile`"),
    "half_a_tile": (UNWRITTEN, "the shared variable `tile`"),
    "padding": (UNWRITTEN, "the shared variable `tile`"),
    "sine_of_padding": (UNWRITTEN, "element 100 of the shared variable `tile`"),
    "unwritten_count": (UNWRITTEN, "the shared variable `count`"),
    "padded_structure": (UNWRITTEN, "the shared variable `pairs`"),
    "bit_fields": (UNWRITTEN, "the shared variable `fields`"),
    "unzeroed_sum": (UNWRITTEN, "the shared variable `total`"),
    "local_array": (UNWRITTEN, "a local array"),
    "early_read": (UNAWAITED, "the shared variable `tile`"),
    "wrong_group": (UNAWAITED, "the shared variable `tile`"),
    "early_bulk_read": (UNAWAITED, "the shared variable `tile`"),
    "next_shared_array": (OVERRUN, "element 128 of the shared variable `first`"),
    "next_local_array": (OVERRUN, "a local array"),
}


@pytest.fixture(scope="module")
def faulty():
    return mufu.RawModule(path=TWINS)


@pytest.fixture(scope="module")
def sound():
    return mufu.RawModule(path=TWINS, options=("-DSOUND",))


def hazards(module, name, **settings):
    x, y = np.random.default_rng(0).integers(0, 1000, 4096, np.int32), np.zeros(4096, np.int32)
    cluster = 2 if name == "cluster" else None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", mufu.KernelWarning)
        module.get_function(name)(8, 128, (x, y), cluster=cluster, **settings)
    return [str(each.message) for each in caught if " element " in str(each.message)]


def test_each_kernel_has_a_case():
    assert re.findall(r"^KERNEL\((\w+)\)", TWINS.read_text(), re.MULTILINE) == list(FOUND)


@pytest.mark.parametrize("name", FOUND)
def test_a_mistake_is_found_alike_on_any_threads(faulty, name):
    found = hazards(faulty, name, threads=1)
    assert any(all(words in each for words in FOUND[name]) for each in found), found
    assert all("twins.cu:" in each for each in found)
    assert hazards(faulty, name, threads=3) == found
    assert hazards(faulty, name, check=False) == []


@pytest.mark.parametrize("name", FOUND)
def test_its_sound_twin_has_no_report(sound, name):
    assert hazards(sound, name, threads=1) == hazards(sound, name, threads=3) == []


def test_a_report_names_both_accesses_once_for_an_unrolled_loop():
    kernel = mufu.RawKernel("""extern "C" __global__ void shift(float *x) {
        __shared__ float tile[4][64];
        for (int row = 0; row < 4; row++) tile[row][threadIdx.x] = x[64 * row + threadIdx.x];
        for (int row = 0; row < 4; row++) x[64 * row + threadIdx.x] = tile[row][63 - threadIdx.x];
    }""")
    with pytest.warns(mufu.KernelWarning) as caught:
        kernel(1, 64, (np.arange(256, dtype=np.float32),))
    (report,) = caught
    assert str(report.message) == (
        "shift: a race on element 63 of the shared variable `tile`: block (0, 0, 0), thread "
        "(63, 0, 0) writes it at kernel:3, and block (0, 0, 0), thread (0, 0, 0) reads it at "
        "kernel:4, with no barrier between"
    )


def test_every_mutant_whose_result_depends_on_the_order_of_warps_is_flagged():
    slow = ("tree_reduction", "hillis_steele_scan", "blelloch_scan")
    counts = [barrier_mutants.count(x) for x in barrier_mutants.subjects() if x.name not in slow]
    assert [each.missed for each in counts] == [0] * len(counts)
    assert not any(each.is_flagged_whole for each in counts)
    assert all(each.order_matters > 0 for each in counts)
