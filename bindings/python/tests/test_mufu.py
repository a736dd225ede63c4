import ctypes
import doctest
import multiprocessing
import os
import pickle
import runpy
import subprocess
import sys
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import mufu
from mufu.cuda import fast_expf, fast_sincosf, fast_sinf
from mufu.ptx import div_full_f32

HERE = Path(__file__).parent
X = np.random.default_rng(0).uniform(-5, 5, (6, 40)).astype(np.float32)
LARGE = np.resize(X, 1_000_003)


def same_bits(a, b):
    return a.dtype == b.dtype and a.shape == b.shape and a.tobytes() == b.tobytes()


def one_by_one(function, *arrays):
    return np.vectorize(lambda *xs: function(*map(np.float32, xs)), otypes=[np.float32])(*arrays)


@pytest.mark.parametrize("path", sorted((HERE / "../../../tests/data").glob("*.txt")), ids=str)
def test_a_cards_vectors(path):
    op = mufu.op(path.stem)
    words = [[int(word, 16) for word in line.split()] for line in path.read_text().splitlines()]
    *operands, expected = np.array(words, np.uint64 if op.format == "f64" else np.uint32).T
    assert same_bits(op(*operands), expected)


def test_every_operation_has_a_named_function_and_a_stub():
    stubs = {}
    for layer in (mufu.ptx, mufu.cuda, mufu.sass):
        for line in Path(layer.__file__ + "i").read_text().splitlines()[2:]:
            function = getattr(layer, line.removesuffix(": Operation"))
            stubs[function.name] = function
    assert stubs == {op.name: op for op in mufu.ops()}
    assert pickle.loads(pickle.dumps(fast_sinf)) is mufu.op("__SINF")
    with pytest.raises(ValueError, match="the nearest are"):
        mufu.op("sinff")


@pytest.mark.parametrize("x", [X, X.T, X[::-2, 1::3], X[:0], X[0, 0, ...], X.astype(">f4")])
def test_any_shape_strides_and_byte_order(x):
    assert same_bits(np.asarray(fast_expf(x)), one_by_one(fast_expf, x))


def test_broadcasting_and_scalars():
    a, b = X[:, :1], X[0]
    assert same_bits(div_full_f32(a, b), one_by_one(div_full_f32, a, b))
    assert same_bits(div_full_f32(1, X), div_full_f32(np.ones_like(X), X))
    assert mufu.ptx.mul_rn_f32(-(2**60) - 2**36 - 1, 1).view(np.uint32) == 0xDD800001
    with pytest.raises(TypeError, match="mask"):
        fast_sinf(np.ma.masked_less(X, 0))
    assert type(fast_sinf(1.0)) is np.float32
    assert fast_sinf(np.uint32(0x3F800000)) == 0x3F576AA3
    with pytest.raises(ValueError, match="broadcast"):
        div_full_f32(X, X.T)


def test_out():
    expected, out = fast_sinf(X), np.zeros((6, 80), np.float32)
    view = out[:, ::2]
    assert fast_sinf(X, out=view) is view
    assert same_bits(view, expected)
    assert not out[:, 1::2].any()

    x = LARGE.copy()
    fast_sinf(x[:-1], out=x[1:])
    assert same_bits(x[1:], fast_sinf(LARGE[:-1]))
    x = X.copy()
    sin, cos = fast_sincosf(x, out=(x, None))
    assert sin is x
    assert same_bits(sin, expected)
    assert same_bits(cos, mufu.cuda.fast_cosf(X))

    with pytest.raises(TypeError, match="not float64"):
        fast_sinf(X, out=np.zeros(X.shape))
    with pytest.raises(ValueError, match="read-only"):
        fast_sinf(X, out=np.broadcast_to(np.float32(0), X.shape))


def test_tensors_that_offer_an_array():
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return X

    assert same_bits(fast_sinf(Tensor()), fast_sinf(X))


def test_half_precision():
    for op, dtype in [("ex2.approx.f16", np.float16), ("tanh.approx.bf16", ml_dtypes.bfloat16)]:
        x = X.astype(dtype)
        y = mufu.op(op)(x)
        assert y.dtype == dtype
        assert same_bits(y.view(np.uint16), mufu.op(op)(x.view(np.uint16)))
        assert same_bits(y.view(np.uint32), mufu.op(op + "x2")(x.view(np.uint32)))
    assert mufu.ptx.ex2_approx_f16(3) == 8


@pytest.mark.parametrize("x", [X.astype(np.float64), np.float64(1), [1.0], np.int32(1)])
def test_nothing_is_rounded_in_silence(x):
    with pytest.raises(TypeError, match=r"astype\(np.float32\)"):
        fast_sinf(x)


def test_threads_change_nothing_and_survive_fork():
    expected = fast_sinf(LARGE, threads=1)
    assert same_bits(fast_sinf(LARGE, threads=7), expected)
    mufu.set_num_threads(3)
    assert mufu.get_num_threads() == 3
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert same_bits(pool.apply_async(fast_sinf, (LARGE,)).get(60), expected)
    with pytest.raises(ValueError, match="at least 1"):
        mufu.set_num_threads(0)


def test_the_gil_is_released():
    """Another thread sees the output half written, which it could not while the GIL was held."""
    x, out, half_written = np.ones(1 << 25, np.float32), np.zeros(1 << 25, np.float32), False
    for _ in range(20):
        out[:] = 0
        worker = threading.Thread(target=fast_expf, args=(x,), kwargs={"out": out, "threads": 1})
        worker.start()
        while worker.is_alive():
            half_written |= bool(out[0] != 0 and out[-1] == 0)
        if half_written:
            break
    assert half_written


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the constant is x86's")
def test_the_hosts_rounding_mode_reaches_no_thread():
    libm, upward = ctypes.CDLL("libm.so.6"), 0x800
    expected = div_full_f32(LARGE, 0.7)
    libm.fesetround(upward)
    try:
        found, mode = div_full_f32(LARGE, 0.7, threads=4), libm.fegetround()
    finally:
        libm.fesetround(0)
    assert same_bits(found, expected)
    assert mode == upward


def test_explain():
    stages = mufu.explain("__sinf", 1.0)
    assert [stage["row"] for stage in stages if stage["stage"] == "row"] == [40]
    assert stages.results[0]["result"]["bits"] == "0x3f576aa3"
    assert "FMUL.RZ" in str(stages)


def test_the_back_end_can_be_forced():
    def run(name):
        command = [sys.executable, "-c", "import mufu; print(mufu.backend())"]
        environment = {**os.environ, "MUFU_BACKEND": name}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert run("scalar").stdout == "scalar\n"
    assert "unknown back end" in run("mmx").stderr


def test_the_examples(capsys):
    runpy.run_path(str(HERE / "../examples/rope.py"))
    errors = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert errors == sorted(errors)
    assert errors[0] < 1e-3
    assert errors[-1] > 0.05
    runpy.run_path(str(HERE / "../examples/softmax.py"), run_name="__main__")
    assert 0 < int(capsys.readouterr().out.split()[-2]) < 64
    assert doctest.testmod(mufu).failed == 0
