import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import mufu

sys.path.append(str(Path(__file__).parents[3] / "scripts"))
import digests
import instructions
import random_functions

X = np.linspace(-6, 6, 1001, dtype=np.float32)


def test_functions_give_a_cards_digests():
    functions = json.loads((digests.DATA / "functions.json").read_text())
    assert len(functions) == 481
    verdicts = list(zip(functions, random_functions.verdicts(functions), strict=True))
    assert [each["name"] for each, (is_equal, _) in verdicts if not is_equal] == []
    # The assembler takes (x * 0) * 0 for x * 0, which changes no bit, and is not one of the rules.
    assert [each["name"] for each, (_, places) in verdicts if places] == ["random1_85.default"]


@pytest.mark.filterwarnings("ignore::mufu.KernelWarning")
def test_the_prediction_gives_those_digests_too(monkeypatch):
    monkeypatch.setenv("MUFU_NVDISASM", "none")
    functions = json.loads((digests.DATA / "functions.json").read_text())
    assert all(is_equal for is_equal, _ in random_functions.verdicts(functions))


def test_those_digests_need_the_assemblers_rules():
    functions = json.loads((digests.DATA / "functions.json").read_text())
    verdicts = random_functions.verdicts(functions[-40:], "as-written")
    assert not all(is_equal for is_equal, _ in verdicts)


def test_instructions_give_a_cards_digests():
    recorded = json.loads((digests.DATA / "instructions.json").read_text())
    assert len(recorded) > 1500
    with ThreadPoolExecutor() as pool:
        ops = list(pool.map(mufu.op, recorded))
    assert {op.name: digests.digest(instructions.replayed(op)) for op in ops} == recorded


def test_a_16_bit_formula_is_computed_in_f32_and_rounded():
    formula, options = "x / (1 + expf(-x))", ["--use_fast_math"]
    x = X.astype(ml_dtypes.bfloat16)
    y = mufu.op(formula, type="bf16", options=options)(x)
    wide = mufu.op(formula, options=options)(x.astype(np.float32))
    assert y.dtype == x.dtype
    assert y.tobytes() == wide.astype(x.dtype).tobytes()


def test_a_function_broadcasts_and_gives_the_same_on_any_threads():
    difference = mufu.op("a - 2 * b", type="f64")
    a, b = X.astype(np.float64)[:, None], X.astype(np.float64)
    for threads in (1, 3):
        assert np.array_equal(difference(a, b, threads=threads), a - 2 * b)


def test_a_function_says_what_made_it_and_can_be_saved(tmp_path):
    op = mufu.op("tanhf(x) * x", options=["--ftz=true"])
    assert (op.compiler, op.options) == ("NVRTC 13.0", ("--ftz=true",))
    (tmp_path / "f.ptx").write_text(op.ptx)
    for again in (pickle.loads(pickle.dumps(op)), mufu.op(str(tmp_path / "f.ptx"))):
        assert again(X).tobytes() == op(X).tobytes()
        assert again.options == op.options


def test_bad_functions_raise():
    with pytest.raises(ValueError, match='"foo" is undefined'):
        mufu.op("foo(x)")
    with pytest.raises(ValueError, match="types"):
        mufu.op("expf", type="f8")
    with pytest.raises(ValueError, match="endless"):
        mufu.op("while (x == x) x += 1; return x;")(1.0)
