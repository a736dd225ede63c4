"""Compiling kernels with NVRTC, under exactly the given options. Needs a card, and CuPy."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

# NVRTC's cache can answer with code that was built under other flags.
os.environ["CUDA_CACHE_DISABLE"] = "1"

import cupy
from cupy.cuda import nvrtc


def compiled(sources: Sequence[tuple[str, Sequence[str]]]) -> Iterator[Any]:
    """The function `kernel` of each source, given with its options. CuPy's own compiler call would
    add -ftz=true."""
    target = f"-arch=sm_{cupy.cuda.Device().compute_capability}"
    headers = [Path(folder, "nvidia/cu13/include") for folder in sys.path]
    include = [f"-I{folder}" for folder in headers if folder.is_dir()]

    def cubin(source: str, options: Sequence[str]) -> Any:
        program = nvrtc.createProgram(source, "kernel.cu", [], [])
        nvrtc.compileProgram(program, [target, *include, *options])
        return nvrtc.getCUBIN(program)

    with ThreadPoolExecutor() as pool:
        for code in pool.map(cubin, *zip(*sources, strict=True)):
            module = cupy.cuda.function.Module()
            module.load(code)
            yield module.get_function("kernel")
