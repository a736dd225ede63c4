"""`pytest --mufu`, on a small suite that was written for a card."""

import subprocess
import sys

import pytest

CONFTEST = """
import torch
assert torch.cuda.get_device_capability() == (8, 0)
"""

SUITE = """
import pytest, torch, triton, triton.language as tl

x = torch.rand(4, device="cuda")

@triton.jit
def total(x, y):
    tl.atomic_add(y, tl.load(x + tl.program_id(0)))

@pytest.mark.skipif(not torch.cuda.is_bf16_supported(), reason="needs bf16")
def test_total():
    y = torch.zeros(1, device="cuda")
    total[(4,)](x, y)
    torch.testing.assert_close(y[0], x @ torch.ones_like(x))

def test_idle():
    assert torch.ones(2).cuda().sum() == 2
"""


@pytest.mark.parametrize("options", [[], ["-n", "1"]], ids=["alone", "xdist"])
def test_the_summary_tells_what_was_replayed_from_what_was_not(tmp_path, options):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_suite.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "--mufu", "--mufu-target", "80", "-v", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    for words in [
        "PASSED (1 launch replayed)",
        "PASSED (no kernel)",
        "1 test launched kernels",
        "1 kernel launch replayed, with the card's bits",
        "1 random draw, 1 cuBLAS call",
        "1 test launched none, so nothing was replayed:\n    test_suite.py::test_idle\n",
        "1 KernelWarning, each with its first test:\n    test_suite.py::test_total: total: ",
        "2 passed",
    ]:
        assert words in done.stdout, done.stdout
