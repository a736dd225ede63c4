"""Keeps what Triton compiles for mufu apart from its work for a card, or for another target."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from . import _internals

# The key under which the other process hands over its PTX, in the metadata.
_PTX = "mufu_ptx"

_INTERPRETED = (
    "with TRITON_INTERPRET=1, Triton does not compile its kernels, and its interpreter's bits are "
    "not a card's; unset that variable before Triton is imported"
)


def keep_apart(patches: contextlib.ExitStack) -> None:
    from triton import knobs
    from triton.backends.nvidia.compiler import CUDABackend
    from triton.runtime.interpreter import InterpretedFunction

    def refuse(*args: Any, **kwargs: Any) -> None:
        raise RuntimeError(_INTERPRETED)

    if knobs.runtime.interpret:
        refuse()
    digest, lower, translate = CUDABackend.hash, CUDABackend.make_llir, CUDABackend.make_ptx

    def lower_afresh(backend: Any, module: Any, metadata: Any, *others: Any) -> Any:
        # Triton fixes its code for casts between floats at a process's first such cast, for that
        # kernel's target. So those get a process of their own, and leave this one's choice open.
        if "tt.fp_to_fp" not in (text := str(module)):
            return lower(backend, module, metadata, *others)
        return _in_own_process(backend.target, text, metadata, others)

    def translate_unless_done(backend: Any, code: str, metadata: Any, *others: Any) -> Any:
        return metadata.pop(_PTX, None) or translate(backend, code, metadata, *others)

    _internals.patch(patches, InterpretedFunction, "run", refuse)
    # This is a part of every key in Triton's cache on disk.
    _internals.patch(patches, CUDABackend, "hash", lambda backend: f"{digest(backend)}-mufu")
    _internals.patch(patches, CUDABackend, "make_llir", lower_afresh)
    _internals.patch(patches, CUDABackend, "make_ptx", translate_unless_done)


def _in_own_process(target: Any, text: str, metadata: Any, others: tuple[Any, ...]) -> Any:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "kernel.ttgir").write_text(text, "utf-8")
        (folder / "call").write_bytes(pickle.dumps((target, metadata, others)))
        command = [sys.executable, "-c", f"import {__name__} as this; this.lower_in()", name]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        done = subprocess.run(command, env=environment, stderr=subprocess.PIPE, check=False)
        if done.returncode:
            message = done.stderr.decode(errors="replace")
            raise RuntimeError(f"Triton could not compile the kernel:\n{message}")
        code, found = pickle.loads((folder / "answer").read_bytes())
    metadata.update(found)
    return code


def lower_in() -> None:
    """That other process's work, in the folder that its argument names."""
    from triton._C.libtriton import ir
    from triton.backends.nvidia.compiler import CUDABackend

    folder = Path(sys.argv[1])
    target, metadata, others = pickle.loads((folder / "call").read_bytes())
    backend, context = CUDABackend(target), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    module = ir.parse_mlir_module(str(folder / "kernel.ttgir"), context)
    module.context = context
    code = backend.make_llir(module, metadata, *others)
    # Lowering sets LLVM up for this step, so both must be in one process.
    metadata[_PTX] = backend.make_ptx(code, metadata, others[0], target.arch)
    (folder / "answer").write_bytes(pickle.dumps((code, metadata)))
