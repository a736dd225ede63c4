"""Checks the CUDA lines of docs/from-source.md on a card: `check_compilers.py PATH/TO/mufu`.

Needs nvcc and CuPy.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import nvcc
from numpy.typing import NDArray

COUNT = 1 << 20
FAST = ["--use_fast_math"]
CUDA = [
    ("expf(a)", FAST, "__expf.ftz"),
    ("a / b", FAST, "div.approx.ftz.f32"),
    ("sqrtf(a)", FAST, "sqrt.approx.ftz.f32"),
    ("sinf(a)", FAST, "__sinf.ftz"),
    ("logf(a)", FAST, "__logf.ftz"),
    ("__expf(a)", [], "__expf"),
    ("a / b", ["-prec-div=false"], "div.full.f32"),
    ("sqrtf(a)", ["-prec-sqrt=false"], "sqrt.approx.f32"),
    ("expf(a)", [], None),
]
# What to compare with where `diff` should find no operation, and name the library's function.
NEAREST = {"expf(a)": "__expf"}


def operand(seed: int) -> NDArray[np.float32]:
    """Half ordinary values, half random bits."""
    random = np.random.default_rng(seed)
    bits = random.integers(1 << 32, size=COUNT // 2, dtype=np.uint32).view(np.float32)
    return np.concatenate([random.uniform(-110, 110, COUNT // 2).astype(np.float32), bits])


def check(program: str, source: str, op: str | None, arrays: list[NDArray[Any]]) -> bool:
    """Whether `mufu diff` finds what it should. The arrays are a, b and the card's result."""
    with tempfile.TemporaryDirectory() as folder:
        for name, array in zip("aby", arrays, strict=True):
            np.save(Path(folder, name), array)
        inputs = ["--input", "a.npy"] + (["--input", "b.npy"] if "b" in source else [])
        command = [program, "diff", op or NEAREST[source], *inputs, "--observed", "y.npy"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    lines = [line for line in run.stdout.splitlines() if not line.startswith(" ")]
    print(f"{source}: {' '.join(lines)} {run.stderr}")
    return run.returncode == 0 if op else "give mufu: expf" in run.stdout


def main(program: str) -> bool:
    a, b = operand(1), operand(2)
    print(nvcc.version())
    verdicts = []
    for source, flags, op in CUDA:
        y = nvcc.run(f"y = {source}", [a, b], flags)
        verdicts.append(check(program, source, op, [a, b, y]))
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(0 if main(str(Path(sys.argv[1]).resolve())) else 1)
