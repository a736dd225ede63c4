"""Saves the launches that a GPU runs, for `mufu run`."""

import bisect
import contextlib
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .._tensor_map import TensorMap
from . import _internals
from ._scopes import Scopes

_FORMAT_VERSION = 2


@contextlib.contextmanager
def record(folder: str | os.PathLike[str], max_bytes: int = 256 << 20) -> Iterator[list[Path]]:
    """Within this, each launch of a Triton kernel is saved in `folder`, with its buffers before and
    after. It gives the list of the files, which grows.

    A launch whose buffers hold over `max_bytes` is run but not saved, with a warning. For
    `torch.compile`, the model's first call must be within this too.
    """
    recorder = _Recorder(Path(folder), max_bytes)
    with _RECORDERS.opened(recorder), contextlib.ExitStack() as patches:
        if "torch" in sys.modules:
            import torch._inductor.config as inductor

            # Its own launcher would go around Triton's, and so would the graphs in its cache.
            patches.enter_context(
                inductor.patch(use_static_cuda_launcher=False, fx_graph_cache=False)
            )
        yield recorder.paths


def _patch(patches: contextlib.ExitStack) -> None:
    from triton.backends.nvidia.driver import CudaLauncher
    from triton.compiler import CompiledKernel

    launch, run = CudaLauncher.__call__, CompiledKernel.run

    def tagged_launcher(kernel: Any) -> Any:
        launcher = run.fget(kernel)
        launcher.mufu_kernel = kernel
        return launcher

    def recorded_launch(launcher: Any, *call: Any) -> None:
        recorders, kernel = _RECORDERS.current(), getattr(launcher, "mufu_kernel", None)
        if recorders:
            recorders[-1].launch(kernel, call, lambda: launch(launcher, *call))
        else:
            launch(launcher, *call)

    _internals.patch(patches, CompiledKernel, "run", property(tagged_launcher))
    _internals.patch(patches, CudaLauncher, "__call__", recorded_launch)


_RECORDERS = Scopes["_Recorder"](_patch)


class _Recorder:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.max_bytes = folder, max_bytes
        self.paths: list[Path] = []
        # Numbers go on from those of earlier files, so none is replaced.
        numbers = (re.match(r"\d+", path.name) for path in folder.glob("*.safetensors"))
        self.first = max((int(number[0]) + 1 for number in numbers if number), default=0)

    def launch(self, kernel: Any, call: tuple[Any, ...], run: Callable[[], None]) -> None:
        import torch

        grid, values = call[:3], call[9:]
        if not all(grid):
            return run()
        try:
            if kernel is None or torch.cuda.is_current_stream_capturing():
                raise NotImplementedError(
                    "it was loaded before the recording, or is in a CUDA graph"
                )
            arguments, buffers = _described(_internals.kernel_arguments(kernel, grid, values))
            if sum(buffer.nbytes for buffer in buffers) <= self.max_bytes:
                buffers += _pointed_to(buffers)
            if sum(buffer.nbytes for buffer in buffers) > self.max_bytes:
                raise NotImplementedError(f"the buffers of {kernel.name} are over max_bytes")
        except NotImplementedError as reason:
            warnings.warn(f"a launch is not recorded: {reason}", stacklevel=2)
            return run()

        torch.cuda.synchronize()
        before = [buffer.cpu() for buffer in buffers]
        run()
        torch.cuda.synchronize()
        tensors = {"ptx": torch.frombuffer(bytearray(_ptx(kernel).encode()), dtype=torch.uint8)}
        for index, (old, buffer) in enumerate(zip(before, buffers, strict=True)):
            tensors[f"before.{index}"], new = old, buffer.cpu()
            # With no result at all, a reader could not tell that nothing changed.
            if index == 0 or not torch.equal(old.view(torch.uint8), new.view(torch.uint8)):
                tensors[f"after.{index}"] = new
        blocks, cluster = _internals.grid_of(kernel, grid)
        description = {
            "version": _FORMAT_VERSION,
            "entry": kernel.name,
            "grid": blocks,
            "block": _internals.block_of(kernel),
            "cluster": cluster,
            "cooperative": bool(kernel.metadata.launch_cooperative_grid),
            "shared": kernel.metadata.shared,
            "args": arguments,
            # An empty buffer has none of its own.
            "addresses": [hex(buffer.data_ptr()) if buffer.nbytes else None for buffer in buffers],
        }
        return self._save(kernel.name, tensors, description)

    def _save(self, name: str, tensors: dict[str, Any], description: dict[str, Any]) -> None:
        from safetensors.torch import save_file

        path = self.folder / f"{self.first + len(self.paths):05}_{name[:100]}.safetensors"
        draft = path.with_suffix(".partial")
        save_file(tensors, draft, {"launch": json.dumps(description)})
        self.paths.append(draft.replace(path))


def _ptx(kernel: Any) -> str:
    """With the decisions in the code that the card ran, unless mufu cannot replay the kernel."""
    try:
        return _internals.decided_ptx(kernel)
    except ValueError:
        return str(kernel.asm["ptx"])


def _described(arguments: list[Any]) -> tuple[list[dict[str, Any]], list[Any]]:
    """The arguments as the file has them, and the storages that they point into, flattened."""
    import torch

    described: list[dict[str, Any]] = []
    buffers: dict[int, Any] = {}
    for argument in arguments:
        if argument is None or isinstance(argument, bytes):
            described.append({"bits": "0x" + (argument or bytes(8))[::-1].hex()})
            continue
        if isinstance(argument, _internals.Scratch):
            described.append({"scratch": argument.size})
            continue
        array = argument.array if isinstance(argument, TensorMap) else argument
        tensor = array if isinstance(array, torch.Tensor) else getattr(array, "base", None)
        if tensor is None:
            raise NotImplementedError("one of its pointers is not a PyTorch tensor")
        storage = tensor.untyped_storage()
        dtype = torch.uint8 if storage.nbytes() % tensor.element_size() else tensor.dtype
        start = storage.data_ptr()
        buffers.setdefault(start, torch.empty(0, dtype=dtype, device=tensor.device).set_(storage))
        offset = tensor.storage_offset() * tensor.element_size()
        described.append({"buffer": list(buffers).index(start), "offset": offset})
        if isinstance(argument, TensorMap):
            described[-1]["tensor_map"] = argument.fields
    return described, list(buffers.values())


def _pointed_to(buffers: list[Any]) -> list[Any]:
    """The bytes of PyTorch's other allocations that 64-bit integers in these point into, as a table
    of `data_ptr()` does."""
    import torch

    tables = (x.view(torch.int64) for x in buffers if x.dtype in (torch.int64, torch.uint64))
    # No allocation lies so low, and most integers do.
    words = {word for table in tables for word in table[table >= 1 << 32].tolist()}
    if not words:
        return []
    addresses, known, found = sorted(words), {buffer.data_ptr() for buffer in buffers}, []
    for block in (x for segment in torch.cuda.memory_snapshot() for x in segment["blocks"]):
        start, size = block["address"], block["requested_size"]
        is_named = bisect.bisect_left(addresses, start) < bisect.bisect_left(
            addresses, start + size
        )
        if is_named and block["state"] == "active_allocated" and start not in known:
            interface = {"shape": (size,), "typestr": "|u1", "data": (start, False), "version": 2}
            memory = SimpleNamespace(__cuda_array_interface__=interface)
            found.append(torch.as_tensor(memory, device=buffers[0].device))
    return found
