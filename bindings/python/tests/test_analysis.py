import copy
import pickle

import ml_dtypes
import numpy as np
import pytest

import mufu

X = np.linspace(-6, 6, 1001, dtype=np.float32)


def test_accuracy_is_that_of_a_plain_loop():
    silu = mufu.op("x / (1 + expf(-x))", type="f16")
    found = mufu.accuracy(silu, -4, 4, max_ulp=1)
    x = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    x = x[np.abs(x) <= 4]
    wide = x.astype(np.float64)
    errors = np.abs(silu(x) - wide / (1 + np.exp(-wide)))
    assert found["inputs"] == x.size
    assert found.largest_absolute["error"] == pytest.approx(errors.max(), rel=1e-9)
    assert [end["value"] for end in found.trusted[0]["range"]] == ["-4", "4"]
    assert "most ulps from the true value" in str(found)
    assert all(tag in found._repr_html_() for tag in ("<table>", "<svg"))
    assert pickle.loads(pickle.dumps(found)) == copy.deepcopy(found) == found


def test_accuracy_takes_names_formulas_and_several_results():
    sin, cos = mufu.accuracy("__sincosf", 0.5, "pi/4", threads=1)
    assert (sin.result, cos.true_value) == ("sin", "cos(x)")
    assert mufu.accuracy("x", 1, 1.5, true="x + 1").largest_absolute["error"] == 1
    assert "<svg" in mufu.accuracy("a / b", 1, 2, every=4096)._repr_html_()


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("sin", {"start": 2, "stop": 1}, "reversed"),
        ("sin", {"start": float("nan")}, "NaN"),
        ("sin", {"true": "sine(x)"}, "bad expression"),
        ("sin", {"every": 0}, "every"),
        ("sin", {"max_ulp": -1}, "limit"),
        ("__int_as_float(__float_as_int(x) + 1)", {}, "--true"),
    ],
)
def test_accuracy_refuses_with_the_cause(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        mufu.accuracy(function, **arguments)


def test_diff_finds_equality_rounding_and_an_origin():
    expf = mufu.op("expf")
    assert mufu.diff(expf, X, observed=expf(X).astype(">f4")).equal

    rounded = mufu.diff(expf, X, observed=expf(X).astype(ml_dtypes.bfloat16))
    assert rounded.rounded == {"type": "bf16", "operands": False, "matches": ["expf"]}
    assert all(tag in rounded._repr_html_() for tag in ("<table>", "<svg", "rounded to bf16"))

    triton = mufu.diff(expf, X, observed=mufu.cuda.fast_expf(X))
    assert not triton.equal
    assert "exp in Triton" in str(triton)


def test_diff_broadcasts_operands_and_refuses_what_does_not_fit():
    y = mufu.op("div.full.f32")(X, 3.0)
    assert mufu.diff("div.full.f32", X, 3.0, observed=y).count == X.size
    with pytest.raises(ValueError, match="shape"):
        mufu.diff("div.full.f32", X, 3.0, observed=y[:1])
    with pytest.raises(TypeError, match="float64"):
        mufu.diff("sin", X, observed=X.astype(np.float64))
    with pytest.raises(ValueError, match="nothing to compare"):
        mufu.diff("sin", X[:0], observed=X[:0])
