import pickle

import numpy as np

import mufu

x = np.float32([1, 1e-7])
assert mufu.cuda.fast_sinf(x).view(np.uint32).tolist() == [0x3F576AA3, 0]
assert mufu.sass.sin(np.uint32(0)) == 0
sin, cos = mufu.cuda.fast_sincosf(x, out=(None, np.empty_like(x)), threads=1)
assert cos.dtype == np.float32
assert cos[1] == 1

div = mufu.op(name="DIV.FULL.F32")
assert isinstance(div, mufu.Operation)
assert div is mufu.ptx.div_full_f32
assert div in mufu.ops()
assert (div.name, div.aliases, div.format, div.nin, div.nout) == ("div.full.f32", (), "f32", 2, 1)
assert (div.__name__, repr(div)) == ("div_full_f32", "mufu.op('div.full.f32')")
assert "MUFU.RCP" in div.sass
assert float(div(4.6875, 0.9375)) == 5.000000476837158
assert pickle.loads(b"cmufu._catalog\nop\n(Vdiv.full.f32\ntR.") is div

explanation = mufu.explain("__sinf", 1.0)
assert isinstance(explanation, mufu.Explanation)
assert (explanation.operation, explanation.operands[0]["bits"]) == ("__sinf", "0x3f800000")
assert (explanation[2]["stage"], explanation[2]["row"]) == ("row", 40)
assert set(explanation.results[0]["error"]) == {"reduction", "table", "arithmetic"}

for call, error in [
    (lambda: mufu.op("sinn"), ValueError),
    (lambda: div(x.astype("f8"), 1), TypeError),
]:
    try:
        call()
    except error:
        continue
    raise AssertionError(error)

mufu.set_num_threads(mufu.get_num_threads())
assert isinstance(mufu.backend(), str)
assert isinstance(mufu.__version__, str)
print("kept")
