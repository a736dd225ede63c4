"""Records a card's results for the kernels in tests/data/kernels/device. Needs a card, and CuPy.

python scripts/device_kernels.py tests/data/kernels/device

It writes digests.json, and a launch file with addresses, variables and clusters.
"""

import ast
import json
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from digests import DATA, digest
from instructions import noise

import mufu

FOLDER = DATA.parent / "kernels/device"
WORDS = 16384
ROW = np.dtype([("items", "u8"), ("count", "i4"), ("weight", "f4")], align=True)
MODULE = (FOLDER / "module.cu").read_text()


class Case(NamedTuple):
    file: str
    grid: tuple[int, ...]
    threads: int
    is_cooperative: bool


CASES = {
    name: Case(path.name, tuple(np.ravel(ast.literal_eval(grid))), int(threads), kind[1] == "O")
    for path in sorted(FOLDER.glob("*.cu"))
    for kind, name, grid, threads in re.findall(
        r"(KERNEL|CLUSTERED|COOPERATIVE)\((\w+), (\d+|\(.*?\)), (\d+)", path.read_text()
    )
}


def random_words() -> Any:
    return noise(0)[:WORDS].astype(np.uint32)


def result(kernel: Any, case: Case, arrays: Any = np, **launch: Any) -> Any:
    """What a kernel of CuPy's or of mufu's writes, given that library's module of arrays."""
    x, y = arrays.asarray(random_words()), arrays.zeros(WORDS, np.uint32)
    kernel(case.grid, (case.threads,), (x, y), shared_mem=1000, **launch)
    return y


class Program:
    """A CuPy program around module.cu, which runs as it is on mufu and NumPy."""

    def __init__(
        self,
        library: Any,
        arrays: Any,
        address: Callable[[Any], int],
        options: tuple[str, ...] = (),
    ) -> None:
        names = ["scale<float>", "scale<double>"]
        self.module = library.RawModule(code=MODULE, name_expressions=names, options=options)
        self.arrays = arrays
        numbers = random_words() / 2.0**32
        self.rows = [arrays.asarray(numbers[100 * i :][:64], np.float32) for i in range(4)]
        self.wide = arrays.asarray(numbers[:64])
        table = np.array([(address(x[i:]), 60 - i, i) for i, x in enumerate(self.rows)], ROW)
        self.first, self.table = table[:1], arrays.asarray(table[1:].view(np.uint8))
        self.taps = arrays.ndarray((3,), np.float32, self.module.get_global("taps"))
        self.y = arrays.zeros(8, np.float32)

    def prepare(self, stream: Any = None) -> None:
        self.taps[1:] = self.arrays.asarray([0.3, -1.7], np.float32)
        function = self.module.get_function
        function("scale<float>")((1,), (64,), (self.rows[1], np.float32(3)), stream=stream)
        function("scale<double>")((1,), (64,), (self.wide, np.float64(0.1)), stream=stream)
        function("keep")((1,), (1,), (self.rows[2],), stream=stream)

    def gather(self) -> None:
        self.module.get_function("gather")((8,), (1,), (self.first, self.table, self.y))

    def results(self, stream: Any = None) -> list[Any]:
        self.prepare(stream)
        self.gather()
        shapes, areas = self.arrays.zeros(64, np.uint64), self.arrays.zeros(64, np.float32)
        self.module.get_function("make")((1,), (64,), (shapes, self.rows[0]))
        self.module.get_function("measure")((1,), (64,), (shapes, areas))
        return [self.wide, self.y, areas, self.variable("_ZN5stats8launchesE", np.uint32)]

    def variable(self, name: str, dtype: Any) -> Any:
        return self.arrays.ndarray((1,), dtype, self.module.get_global(name))


def record_launch(program: Program, path: Path) -> None:
    from safetensors.numpy import save_file

    program.y[:] = 0
    variables = {
        "taps": program.taps,
        "kept": program.variable("kept", np.uint64),
        "_ZN5stats8launchesE": program.variable("_ZN5stats8launchesE", np.uint32),
    }
    buffers = [program.table, program.y, *program.rows, *variables.values()]
    tensors = {f"before.{i}": buffer.get() for i, buffer in enumerate(buffers)}
    program.gather()
    tensors |= {f"after.{i}": buffers[i].get() for i in (1, len(buffers) - 1)}
    ptx = mufu.RawKernel(MODULE.split("// One kernel")[0], "gather", ("-ftz=true",)).ptx
    launch = {
        "version": 2,
        "entry": "gather",
        "grid": [8, 1, 1],
        "block": [1, 1, 1],
        "cluster": [2, 1, 1],
        "args": [
            {"bits": "0x" + program.first.tobytes()[::-1].hex()},
            {"buffer": 0},
            {"buffer": 1},
        ],
        "addresses": [hex(buffer.data.ptr) for buffer in buffers],
        "variables": {name: len(buffers) - 3 + i for i, name in enumerate(variables)},
    }
    tensors["ptx"] = np.frombuffer(ptx.encode(), np.uint8)
    save_file(tensors, path, {"launch": json.dumps(launch)})


def record(folder: Path) -> None:
    import cupy
    from on_card import cubin

    digests = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, case in CASES.items():
            path = Path(scratch, case.file).with_suffix(".cubin")
            if not path.exists():
                path.write_bytes(cubin((FOLDER / case.file).read_text(), [f"-I{FOLDER}"], "sm_90a"))
            module = cupy.RawModule(path=str(path), enable_cooperative_groups=case.is_cooperative)
            runs = {digest(result(module.get_function(name), case, cupy).get()) for _ in range(20)}
            assert len(runs) == 1, f"{name} differs from one run to the next"
            digests[name] = runs.pop()
    program = Program(cupy, cupy, lambda array: array.data.ptr)
    digests["module"] = " ".join(digest(x.get()) for x in program.results(cupy.cuda.Stream()))
    record_launch(program, folder / "gather.safetensors")
    (folder / "digests.json").write_text(json.dumps(digests, indent=0) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
