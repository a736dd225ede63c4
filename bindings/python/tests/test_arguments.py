"""What a kernel gets for each kind of argument."""

import ctypes
import os
import signal
import threading
import tracemalloc
import warnings
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import mufu

HEAD = """#include <cuda_fp16.h>
#include <cuda_bf16.h>
typedef __half real; enum Colour : short { red, green }; struct Pair { int a; float b; };
"""


def kernel(parameters, body):
    index = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
    return mufu.RawKernel(f'extern "C" __global__ void k({parameters}) {{ {index} {body} }}', "k")


def echo(ty, linkage='extern "C"'):
    source = f"{HEAD} {linkage} __global__ void k(void *y, {ty} v) {{ memcpy(y, &v, sizeof v); }}"
    return mufu.RawKernel(source, "k")


def received(k, value):
    y = np.zeros(16, np.uint8)
    k(1, 1, (y, value))
    return y.tobytes()


class Tensor:
    """As much of a PyTorch tensor as mufu reads, over a NumPy array."""

    def __init__(self, base, offset, shape):
        self.base, self.offset, self.shape = base, offset, shape
        self.ndim, self.nbytes = len(shape), int(np.prod(shape)) * base.itemsize

    def untyped_storage(self):
        return SimpleNamespace(
            device=SimpleNamespace(type="cpu"),
            data_ptr=lambda: self.base.ctypes.data,
            nbytes=lambda: self.base.nbytes,
        )

    def storage_offset(self):
        return self.offset

    def element_size(self):
        return self.base.itemsize

    def stride(self):
        return (1,) * self.ndim

    def item(self):
        return self.base[self.offset].item()


@pytest.mark.parametrize(
    ("ty", "values", "expected"),
    [
        ("real", [2, 2.0, np.float32(2), np.float16(2), np.uint16(0x4000)], np.float16(2)),
        ("__nv_bfloat16", [2, np.float16(2), ml_dtypes.bfloat16(2)], np.uint16(0x4000)),
        # Through an f32, this would be rounded twice, and down.
        ("__nv_bfloat16", [1 + 2**-8 + 2**-40], np.uint16(0x3F81)),
        ("float", [3, np.int32(3), np.array(3.0), np.float32([3])], np.float32(3)),
        ("float", [-np.nan], np.uint32(0xFFC00000)),
        ("float4", [np.float32([[1, 2], [3, 4]]).T], np.float32([1, 2, 3, 4])),
        ("double", [-np.inf], np.float64(-np.inf)),
        ("long long", [np.array(3), np.array([3]), Tensor(np.arange(5), 3, ())], np.int64(3)),
        ("float2", [np.float32([1, 2]), 1 + 2j, np.array((1, 2), "f4,f4")], np.float32([1, 2])),
        ("Pair", [np.array([(1, 2)], "i4,f4")], np.array((1, 2), "i4,f4")),
        ("Colour", [1], np.int16(1)),
        ("bool", [True, np.True_], np.uint8(1)),
    ],
)
def test_a_value_takes_the_declared_type(ty, values, expected):
    k = echo(ty)
    assert [received(k, x) for x in values] == [expected.tobytes().ljust(16, b"\0")] * len(values)


def test_the_types_of_a_cpp_kernel_are_known_too():
    assert received(echo("real", ""), 2)[:2] == np.float16(2).tobytes()
    inside = 'namespace a::b { extern "C" { __global__ void k(real *y, real v) { *y = v; } } }'
    assert received(mufu.RawKernel(HEAD + inside), 2)[:2] == np.float16(2).tobytes()
    source = f"{HEAD} namespace n {{ template <class T> __global__ void k(T *y, T v) {{ *y = v; }}"
    k = mufu.RawKernel(source + " template __global__ void k(real *, real); }")
    assert received(k, 2)[:2] == np.float16(2).tobytes()


@pytest.mark.parametrize(
    ("ty", "values"),
    [
        ("int", [3.0, np.float32(3), np.array(3.0), "3"]),
        ("long long", [None, np.arange(2), np.int32([1, 2])]),
        ("float2", [3, 3.0, np.float32(3), np.float32([1, 2, 3]), None]),
        ("float *", [3.0, np.float64(3)]),
    ],
)
def test_a_value_that_does_not_fit_is_refused(ty, values):
    k = echo(ty)
    for value in values:
        with pytest.raises(TypeError, match="argument 1"):
            received(k, value)


def test_ptx_alone_takes_bytes_and_refuses_to_guess():
    half, wide = (mufu.RawKernel(echo(ty).ptx) for ty in ("real", "long long"))
    assert received(half, np.float16(2))[:2] == np.float16(2).tobytes()
    with pytest.raises(TypeError, match="NumPy scalar"):
        received(half, 2)
    with pytest.raises(TypeError, match="whether that is a pointer"):
        received(wide, np.array(3))


def test_arrays_of_any_kind_go_as_their_bytes():
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    copy = kernel("unsigned char *x, unsigned char *y", "y[i] = x[i];")
    fortran = np.asfortranarray(np.arange(4, dtype=np.int16).reshape(2, 2))
    for x in [np.arange(8) % 3 == 0, np.complex64([1 + 2j]), fortran]:
        for form in (np.asarray, Foreign):
            y = np.zeros(8, np.uint8)
            copy(1, 8, (form(x), form(y)))
            assert y.tobytes() == x.tobytes("A")


def test_an_empty_view_may_lie_anywhere():
    y = np.zeros(1, np.int32)
    kernel("int *x, int *y", "*y = 1;")(1, 1, (Tensor(np.zeros(4, np.int32), 9, (0,)), y))
    assert y[0] == 1


def test_an_access_between_the_elements_of_a_view_is_reported():
    x, y = np.arange(512, dtype=np.float32), np.zeros(256, np.float32)
    gather = kernel("float *x, float *y, int run, int gap", "y[i] = x[i + i / run * gap];")
    for view, run, gap in [(x[::2], 1, 1), (x.reshape(8, 64)[:, 32:], 32, 32), (x[::-2], 1, -3)]:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            gather(1, 256, (view, y, run, gap))
        assert np.array_equal(y, view.ravel())
        with pytest.warns(mufu.KernelWarning, match="between the elements"):
            gather(1, 64, (view, y, run, gap // 3 * 2))
    with pytest.warns(mufu.KernelWarning, match="between the elements"):
        gather(1, 64, (y, x[::2], 1, 0))


@pytest.mark.parametrize("body", ["a[i] = 7;", "b[i - 64] = 7;", "atomicAdd(a + 63, 1);"])
def test_a_read_only_view_is_never_written_through_its_base(body):
    base = np.zeros(128, np.int32)
    guarded = base[:64]
    guarded.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        kernel("int *a, int *b", body)(2, 32, (guarded, base[64:]))
    assert not base.any()
    kernel("int *a, int *b", "b[i] = a[i] + 1;")(2, 32, (guarded, base[64:]))
    assert base.sum() == 64


def test_a_read_only_memory_map_is_not_copied(tmp_path):
    with open(tmp_path / "x", "wb") as file:
        file.truncate(400 << 20)
    x, y = np.memmap(tmp_path / "x", np.int32, "r"), np.ones(1, np.int32)
    copy = kernel("int *x, int *y", "y[i] = x[i];")
    tracemalloc.start()
    copy(1, 1, (x, y))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert y[0] == 0 and peak < 1 << 20
    with pytest.raises(ValueError, match="read-only"):
        copy(100, 32, (np.ones(3200, np.int32), x[5:6]), threads=2)


def test_an_extent_of_zero_counts_as_one_as_in_cupy():
    y = np.zeros(1, np.int32)
    kernel("int *y", "*y += gridDim.x * blockDim.y;")(0, (1, 0), (y,))
    assert y[0] == 1


def test_a_block_beyond_the_launch_bounds_is_refused():
    k = mufu.RawKernel("__global__ void __launch_bounds__(64) k() {}")
    k(1, (8, 8), ())
    with pytest.raises(ValueError, match="over the 64 threads"):
        k(1, 65, ())


def test_printf_gives_the_c_librarys_digits(capsys):
    rng = np.random.default_rng(0)
    x = np.concatenate(
        [
            np.float32([0.007, *rng.standard_normal(100)]),
            rng.integers(0, 1 << 64, 100, np.uint64).view(np.float64),
            [0.0, -0.0, 0.5, 2.5, 9.9995, 99999.95, 1e-4, 5e-324, np.inf, -np.inf, np.nan, -np.nan],
        ]
    )
    formats = "%.8e|%f|%g|%.17g|%#.3g|%+012.3E|%-9.0f|% #.0e|%a|%.3A|%020.0a|%.20a|%G|%.30f"
    count, expected = formats.count("%"), []
    kernel("double *x", f'printf("{formats}\\n"{", x[i]" * count});')(1, len(x), (x,))
    for value in x:
        text = ctypes.create_string_buffer(4096)
        ctypes.CDLL(None).snprintf(text, 4096, formats.encode(), *[ctypes.c_double(value)] * count)
        expected.append(text.value.decode())
    assert capsys.readouterr().out.splitlines() == expected
    assert expected[0].startswith("7.00000022e-03")


def test_printf_takes_null_and_refuses_what_a_card_garbles(capsys):
    kernel("char *x", r'printf("%p %s\n", x, x);')(1, 1, (None,))
    assert capsys.readouterr().out == "(nil) (null)\n"
    for conversion in ("%hhd", "%zu", "%.*f"):
        with pytest.raises(RuntimeError, match="conversion"):
            kernel("", f'printf("{conversion}", 1, 2.0);')(1, 1, ())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_can_launch_what_another_thread_was_running():
    count, y = kernel("volatile int *y", "y[threadIdx.x] += 1;"), np.zeros(32, np.int32)
    thread = threading.Thread(target=count, args=(500_000, 32, (y,)))
    thread.start()
    while not y[0]:
        pass
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(20)
        try:
            count(1, 32, (y,))
        finally:
            os._exit(int(y[0] != 500_001))
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
