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


def cubin(source: str, options: Sequence[str], target: str | None = None) -> bytes:
    """CuPy's own compiler call would add -ftz=true."""
    target = target or f"sm_{cupy.cuda.Device().compute_capability}"
    places = ["nvidia/cu13/include", "nvidia/cu13/include/cccl"]
    headers = [Path(folder, place) for folder in sys.path for place in places]
    headers.append(Path("/usr/local/cuda/include"))
    include = [f"-I{folder}" for folder in headers if folder.is_dir()]
    program = nvrtc.createProgram(source, "kernel.cu", [], [])
    nvrtc.compileProgram(program, [f"-arch={target}", *include, *options])
    return bytes(nvrtc.getCUBIN(program))


def compiled(sources: Sequence[tuple[str, Sequence[str]]]) -> Iterator[Any]:
    """The function `kernel` of each source, given with its options."""
    with ThreadPoolExecutor() as pool:
        for code in pool.map(cubin, *zip(*sources, strict=True)):
            module = cupy.cuda.function.Module()
            module.load(code)
            yield module.get_function("kernel")
