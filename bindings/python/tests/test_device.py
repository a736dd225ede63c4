import functools
import gc
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mufu

sys.path.append(str(Path(__file__).parents[3] / "scripts"))
import device_kernels
from digests import digest

RECORDED = json.loads((device_kernels.FOLDER / "digests.json").read_text())

POINTERS = """
__device__ int *kept;
extern "C" __global__ void keep(int *x) { kept = x; }
extern "C" __global__ void add(int *y, int at) { *y = ++kept[at]; }
extern "C" __global__ void fill(int **table) { table[blockIdx.x][threadIdx.x] = blockIdx.x + 1; }
"""


@functools.cache
def module_of(file):
    return mufu.RawModule(path=device_kernels.FOLDER / file, options=("-arch=sm_90a",))


@pytest.mark.filterwarnings("ignore::mufu.KernelWarning", "error:.* element ")
@pytest.mark.parametrize("name", device_kernels.CASES)
def test_a_kernel_gives_the_cards_bytes_on_any_threads(name):
    case = device_kernels.CASES[name]
    kernel = module_of(case.file).get_function(name)
    kernel.enable_cooperative_groups = case.is_cooperative
    for threads in (1, 3):
        assert digest(device_kernels.result(kernel, case, threads=threads)) == RECORDED[name]


def test_a_cupy_program_gives_the_cards_bytes():
    program = device_kernels.Program(mufu, np, mufu.address, ("-ftz=true",))
    assert " ".join(map(digest, program.results(stream=object()))) == RECORDED["module"]
    assert program.module.get_global("stats::launches").tolist() == [3, 0, 0, 0]


def test_addresses_follow_the_order_of_the_arguments():
    kernel = mufu.RawKernel("__global__ void below(int *a, int *b) { *a = a < b; }")
    for is_reversed in (False, True):
        pair = [np.zeros(1, np.int32), np.zeros(1, np.int32)]
        a, b = sorted(pair, key=lambda array: array.ctypes.data, reverse=is_reversed)
        kernel(1, 1, (a, b))
        assert a[0] == 1


def test_a_read_only_view_leaves_the_rest_of_its_array_writable():
    kernel = mufu.RawKernel("__global__ void copy(const int *x, int **y) { (*y)[4] = *x; }")
    x = np.arange(7, 15, dtype=np.int32)
    kernel(1, 1, (np.broadcast_to(x[:1], 3), np.array([mufu.address(x)], np.uint64)))
    assert x[4] == 7


def test_grid_sync_needs_a_cooperative_launch_that_fits():
    kernel = module_of("groups.cu").get_function("grid_sync")
    case = device_kernels.CASES["grid_sync"]
    kernel.enable_cooperative_groups = False
    with pytest.raises(RuntimeError, match="needs a cooperative launch"):
        device_kernels.result(kernel, case)
    kernel.enable_cooperative_groups = True
    with pytest.raises(ValueError, match="at most 4224"):
        device_kernels.result(kernel, case._replace(grid=(4225,)))


def test_a_clock_is_noted_only_if_it_can_change_a_result(recwarn):
    for name in ("library_barrier", "sleep_by_the_clock"):
        case = device_kernels.CASES[name]
        device_kernels.result(module_of(case.file).get_function(name), case)
    noted = [str(x.message).split(":")[0] for x in recwarn if "clocks" in str(x.message)]
    assert noted == ["sleep_by_the_clock"]


@pytest.fixture(scope="module")
def kernels():
    module = mufu.RawModule(code=POINTERS)
    return [module.get_function(name) for name in ("keep", "add", "fill")]


def test_a_pointer_lasts_while_its_array_does(kernels):
    keep, add, _ = kernels
    x, y = np.arange(4, dtype=np.int32), np.zeros(1, np.int32)
    keep(1, 1, (x[1:],))
    add(1, 1, (y, 2))
    assert (x[3], y[0]) == (4, 4)
    with pytest.raises(RuntimeError, match=r"byte 16 of the array at 0x\w+, which has 16"):
        add(1, 1, (y, 3))
    del x
    gc.collect()
    # NumPy gives one of these the very memory that x had.
    others = [np.zeros(4, np.int32) for _ in range(10)]
    for other in others:
        with pytest.raises(RuntimeError, match="an array may have died"):
            add(1, 1, (other, 0))
    assert not np.any(others)


def test_an_address_is_one_for_all_who_have_the_memory(kernels):
    keep, add, _ = kernels
    memory, y = bytearray(16), np.zeros(1, np.int32)
    first, second = np.frombuffer(memory, np.int32), np.frombuffer(memory, np.int32)
    address = mufu.address(first)
    assert address % 256 == 0
    assert (mufu.address(second), mufu.address(first[::-1])) == (address, address + 12)
    del first
    keep(1, 1, (address,))
    add(1, 1, (y, 1))
    assert second.tolist() == [0, 1, 0, 0]
    with pytest.raises(ValueError, match="overlaps another"):
        add(1, 1, (np.frombuffer(memory, np.int32, offset=4), 1))
    with pytest.raises(TypeError, match="only an array"):
        mufu.address([1])


def test_a_storage_that_has_moved_is_dead(kernels):
    class Storage:
        device = type("Device", (), {"type": "cpu"})
        memory = np.zeros(4, np.int32)

        def data_ptr(self):
            return self.memory.ctypes.data

        def nbytes(self):
            return self.memory.nbytes

    class Tensor:
        shape, ndim, storage = (4,), 1, Storage()
        untyped_storage = staticmethod(lambda storage=storage: storage)
        element_size, storage_offset, stride = (lambda _: 4), (lambda _: 0), (lambda _: (1,))

    keep, add, _ = kernels
    y, old = np.zeros(1, np.int32), Storage.memory
    keep(1, 1, (Tensor(),))
    add(1, 1, (y, 0))
    Storage.memory = np.zeros(8, np.int32)
    with pytest.raises(RuntimeError, match="an array may have died"):
        add(1, 1, (y, 0))
    assert old[0] == 1


@pytest.mark.parametrize("threads", [1, 4])
def test_a_table_of_pointers(kernels, threads):
    rows = [np.zeros(32, np.int32) for _ in range(50)]
    table = np.array([mufu.address(row) for row in rows], np.uint64)
    kernels[2](50, 32, (table,), threads=threads)
    assert np.array_equal(rows, np.arange(1, 51).repeat(32).reshape(50, 32))
    table[7] = mufu.address(read_only := np.frombuffer(bytes(128), np.int32))
    with pytest.raises(ValueError, match=r"block \(7, 0, 0\).*read-only"):
        kernels[2](50, 32, (table,), threads=threads)
    assert not read_only.any()


def test_a_variable_is_an_array_that_outlives_its_module(kernels):
    keep, add, _ = kernels
    module = mufu.RawModule(code="__device__ int n[2] = {3, 4};", name_expressions=["&n"])
    n, y = module.get_global("&n").view(np.int32), np.zeros(1, np.int32)
    with pytest.raises(ValueError, match="no variable named m; it has n"):
        module.get_global("m")
    del module
    gc.collect()
    keep(1, 1, (n,))
    add(1, 1, (y, 1))
    add(1, 1, (n, 1))
    assert (n.tolist(), y[0]) == ([6, 6], 5)


def test_the_heap_for_malloc_can_grow():
    source = "__global__ void k(int *y) { void *volatile p = malloc(9 << 20); *y = !!p; free(p); }"
    kernel, y = mufu.RawKernel(source), np.ones(1, np.int32)
    with pytest.warns(mufu.KernelWarning, match="malloc finds no room"):
        kernel(1, 1, (y,))
    assert y[0] == 0
    try:
        mufu.set_malloc_heap_size(16 << 20)
        kernel(1, 1, (y,))
    finally:
        mufu.set_malloc_heap_size(8 << 20)
    assert y[0] == 1


def test_a_file_is_read_as_people_save_it(tmp_path):
    (tmp_path / "seven.h").write_text("#define SEVEN 7\n")
    text = '#include "seven.h"\r\n// caf\xe9\r\n__device__ char n = SEVEN;\r\n'
    for encoding in ("utf-8-sig", "latin-1"):
        (tmp_path / "k.cu").write_bytes(text.encode(encoding))
        assert mufu.RawModule(path=tmp_path / "k.cu").get_global("n").tolist() == [7]
    (tmp_path / "k.cubin").write_bytes(b"\x7fELF")
    with pytest.raises(ValueError, match="machine code"):
        mufu.RawModule(path=tmp_path / "k.cubin")


def test_memory_does_not_grow_with_a_grid_whose_blocks_wait_for_the_next():
    program = """
import mufu, numpy as np, resource
chain = mufu.RawKernel('''__global__ void k(volatile int *started) {
    __shared__ volatile int words[12000];
    words[threadIdx.x] = started[blockIdx.x] = 1;
    while (blockIdx.x + 1 < gridDim.x && !started[blockIdx.x + 1]) {}
}''')
peaks = []
for blocks in (2, 5000):
    chain(blocks, 32, (np.zeros(blocks, np.int32),))
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
print(peaks[1] - peaks[0])
"""
    grown_kib = int(subprocess.check_output([sys.executable, "-c", program]))
    assert grown_kib < 4096


def test_a_file_with_host_code_gives_instances_as_they_are_asked_for(tmp_path):
    (tmp_path / "fill.cuh").write_text("template <class T> __global__ void fill(T *y) { *y = N; }")
    (path := tmp_path / "main.cu").write_text(
        '#include <string>\n#include "fill.cuh"\nint main() {}'
    )
    kernel = mufu.RawModule(path=path, options=["-D", "N=7"]).get_function("fill<short>")
    kernel(1, 1, (y := np.zeros(1, np.int16),))
    assert (y[0], kernel.compiler) == (7, "nvcc 13.0.88")
    module = mufu.RawModule(path=tmp_path / "fill.cuh", options=["-DN=7"])
    assert module.get_function("fill<int>").compiler == "NVRTC 13.0"
    with pytest.raises(ValueError, match="would not share the module's variables"):
        mufu.RawModule(f"__device__ int N;{module.code}").get_function("fill<int>")
