import json
import os
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import mufu

sys.path.append(str(Path(__file__).parents[3] / "scripts"))
import cooperation
import digests


def kernel(parameters, body, before=""):
    index = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
    return mufu.RawKernel(f"{before} __global__ void k({parameters}) {{ {index} {body} }}", "k")


@pytest.mark.filterwarnings("ignore::mufu.KernelWarning")
@pytest.mark.parametrize("name", cooperation.NAMES)
def test_threads_cooperate_as_on_a_card(name):
    recorded = json.loads((digests.DATA.parent / "kernels/cooperation.json").read_text())
    y = cooperation.result(mufu.RawKernel(cooperation.SOURCE, name))
    assert digests.digest(y) == recorded[name]


def test_numbers_take_their_parameters_types():
    parameters = "double *y, float a, double b, int c, long long d, char e, int *null, P p"
    body = (
        "y[0] = a; y[1] = b; y[2] = c; y[3] = d; y[4] = (signed char)e; y[5] = !null; y[6] = p.b;"
    )
    k, y = kernel(parameters, body, "struct P { int a; float b, c; };"), np.zeros(7)
    p = np.array((1, 2.5, 3), "i4,f4,f4")
    k((1,), (1,), (y, 0.1, 3, np.int64(-4), 1 << 40, -1, None, p))
    assert y.tolist() == [np.float32(0.1), 3, -4, 1 << 40, -1, 1, 2.5]
    with pytest.raises(TypeError, match="argument 3"):
        k(1, 1, (y, 1, 1, 1.5, 1, 1, None, p))
    with pytest.raises(OverflowError):
        k(1, 1, (y, 1, 1, 1 << 32, 1, 1, None, p))
    with pytest.raises(TypeError, match="takes 8 argument"):
        k(1, 1, (y,))
    with pytest.raises(ValueError, match="block"):
        k(1, 2048, (y, 1, 1, 1, 1, 1, None, p))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_blocks_that_read_each_others_results_go_in_order(threads):
    chain, x = kernel("int *from, int *to", "to[i] = from[i] + 1;"), np.zeros(32 * 301, np.int32)
    with pytest.warns(mufu.KernelWarning, match=r"a race .* block \(1, 0, 0\)"):
        chain(300, 32, (x, x[32:]), threads=threads)
    assert np.array_equal(x, np.arange(301).repeat(32))
    chain(301, 32, (x, x), threads=threads)
    assert np.array_equal(x, np.arange(301).repeat(32) + 1)


@pytest.mark.parametrize("threads", [2, 7])
@pytest.mark.parametrize("distance", [1, 9, 150, 2999])
def test_a_late_block_reads_what_a_distant_one_wrote(threads, distance):
    body = "x[i] = blockIdx.x < 3000 ? i : x[i - 32 * distance] + 1;"
    x, expected = np.zeros((4000, 32), np.int32), np.arange(4000 * 32).reshape(4000, 32)
    for block in range(3000, 4000):
        expected[block] = expected[block - distance] + 1
    kernel("int *x, int distance", body)(4000, 32, (x, distance), threads=threads, check=False)
    assert np.array_equal(x, expected)


@pytest.mark.parametrize("threads", [2, 7])
def test_no_block_after_a_fault_leaves_a_write(threads):
    x = np.zeros((4000, 32), np.int32)
    with pytest.raises(RuntimeError, match=r"block \(2500, 0, 0\)"):
        kernel("int *x", "x[blockIdx.x == 2500 ? -1 : i] = 1;")(4000, 32, (x,), threads=threads)
    assert x[:2500].all() and not x[2500:].any()


def test_float_atomics_take_one_order_and_say_so():
    x, total = np.random.default_rng(0).standard_normal(640, np.float32), np.zeros(1, np.float32)
    with pytest.warns(mufu.KernelWarning, match="order of atomics"):
        kernel("float *x, float *y", "atomicAdd(y, x[i]);")(10, 64, (x, total), threads=4)
    assert total[0] == np.add.accumulate(x)[-1]


def test_a_modules_variables_last_between_launches():
    count, y = kernel("int *y", "*y = ++n;", "__device__ int n = 40;"), np.zeros(1, np.int32)
    count(1, 1, (y,))
    count(1, 1, (y,))
    assert y[0] == 42


def test_printf_prints_in_order(capsys):
    body = r'printf("%d %5.2f %s %c %llx %g%%\n", i - 1, i / 3.0f, "ab", 65 + i, 1LL << 40, 1e-5);'
    kernel("", body)(2, 2, (), threads=2)
    lines = [f"{i - 1} {i / 3:5.2f} ab {chr(65 + i)} 10000000000 1e-05%" for i in range(4)]
    assert capsys.readouterr().out.splitlines() == lines


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y[i] = 1;", r"block \(1, 0, 0\), thread \(36, 0, 0\).*out of bounds.*byte 400"),
        ("y[i - 1] = 1;", r"block \(0, 0, 0\), thread \(0, 0, 0\).*byte -4"),
        ("*(int *)((char *)y + i) = 1;", r"thread \(1, 0, 0\).*misaligned"),
        ("__shared__ int s[8]; s[i] = i; __syncthreads(); *y = s[3];", "of shared memory"),
        ("assert(i != 70);", r"block \(1, 0, 0\), thread \(6, 0, 0\).*`i != 70`"),
        ('if (i < 32) asm("bar.sync 1;"); else asm("bar.sync 2;");', "never reach"),
    ],
)
def test_a_fault_names_its_block_thread_and_line(body, message):
    with pytest.raises(RuntimeError, match=r"PTX line \d+: .*" + message):
        kernel("int *y", body)(2, 64, (np.zeros(100, np.int32),))


def test_a_read_only_array_is_never_written():
    y = np.frombuffer(bytes(4), np.int32)
    with pytest.raises(ValueError, match="read-only"):
        kernel("int *y", "*y = 1;")(1, 1, (y,))
    assert y[0] == 0


def test_ctrl_c_stops_a_launch():
    # A job that a script starts in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    endless = kernel("int *y", "y[threadIdx.x] += 1;")
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        endless((1 << 30, 60000), 32, (np.zeros(32, np.int32),))
