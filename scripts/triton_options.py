"""Records one Triton kernel on a card, under each setting that Triton passes to the assembler.

    python scripts/triton_options.py record tests/data/kernels/options   # needs a card, and PyTorch

Each setting gives a launch file of its name. `replay NAME` prints the digest that mufu gives for
it, and how the assembler's decisions are known.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import triton
import triton.language as tl
from digests import digest

import mufu

COUNT = 256

# The launch's own options, and the environment's.
SETTINGS: dict[str, tuple[dict[str, Any], dict[str, str]]] = {
    "default": ({}, {}),
    "no_fusion": ({"enable_fp_fusion": False}, {}),
    "no_fmad": ({"ptx_options": "--fmad=false"}, {}),
    "unoptimised": ({}, {"DISABLE_PTXAS_OPT": "1"}),
    "options_variable": ({}, {"PTXAS_OPTIONS": "-O0"}),
    "no_lines": ({}, {"TRITON_DISABLE_LINE_INFO": "1"}),
    "no_lines_no_fmad": ({"ptx_options": "--fmad=false"}, {"TRITON_DISABLE_LINE_INFO": "1"}),
}


@triton.jit  # type: ignore[untyped-decorator]
def quotients(x, y, COUNT: tl.constexpr):  # type: ignore[no-untyped-def]
    # Only the assembler can fuse a division's last product.
    at = tl.arange(0, COUNT)
    a, b = tl.load(x + at), tl.load(x + COUNT + at)
    tl.store(y + at, a / b + a / 37.0 - b)


def launch(name: str, array: Any = np.asarray) -> tuple[Any, Any]:
    """The compiled kernel and its results, given a library's way to make an array."""
    x = (np.arange(1, 2 * COUNT + 1) ** 2 % 8191 / 1021 + 0.1).astype(np.float32)
    y = array(np.zeros(COUNT, np.float32))
    return quotients[(1,)](array(x), y, COUNT, **SETTINGS[name][0]), y


def in_own_process(name: str, *arguments: str) -> str:
    """Triton reads some of its variables only once."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | SETTINGS[name][1] | {"TRITON_CACHE_DIR": cache}
        command = [sys.executable, __file__, *arguments]
        return subprocess.check_output(command, env=environment, text=True)


def record_one(name: str, folder: Path) -> None:
    import torch

    with mufu.triton.record(folder) as paths:
        launch(name, lambda array: torch.from_numpy(array).cuda())
    paths[0].replace(folder / f"{name}.safetensors")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record", folder]:
            for name in SETTINGS:
                in_own_process(name, "record", folder, name)
        case ["record", folder, name]:
            record_one(name, Path(folder))
        case ["replay", name]:
            with mufu.triton.replay():
                compiled, y = launch(name)
            print(digest(y), compiled.assembler["decisions"], len(compiled.assembler["open"]))
        case _:
            sys.exit(__doc__)
