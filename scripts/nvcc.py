"""Compiling a kernel with nvcc and running it. Needs a card, nvcc and CuPy."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray


def version() -> str:
    """The line in which nvcc gives its release."""
    text = subprocess.check_output(["nvcc", "--version"], text=True)
    return next(line for line in text.splitlines() if "release" in line)


def compile_kernel(source: str, flags: Sequence[str] = ()) -> Any:
    """The function `kernel` of `source`. CuPy's own compiler call would add -ftz=true."""
    with tempfile.TemporaryDirectory() as folder:
        cu, cubin = Path(folder, "kernel.cu"), Path(folder, "kernel.cubin")
        cu.write_text(source)
        subprocess.run(
            ["nvcc", "-arch=native", "-cubin", "-w", *flags, "-o", cubin, cu], check=True
        )
        return cupy.RawModule(path=str(cubin)).get_function("kernel")


def run(
    statement: str, operands: Sequence[NDArray[np.float32]], flags: Sequence[str] = ()
) -> NDArray[np.float32]:
    """Runs a statement that sets the float `y` from `a`, `b` and `c`, on each element."""
    count = len(operands[0])
    loads = "".join(f"float {'abc'[k]} = x[{k * count} + i];" for k in range(len(operands)))
    source = f"""extern "C" __global__ void kernel(const float *x, float *results) {{
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < {count}) {{ {loads} float y; {statement}; results[i] = y; }}
    }}"""
    results = cupy.empty(count, np.float32)
    arguments = (cupy.asarray(np.concatenate(operands)), results)
    compile_kernel(source, flags)((count // 256 + 1,), (256,), arguments)
    return np.asarray(results.get())
