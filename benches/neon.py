"""An estimate of the NEON back end's cycles, as a ratio to the scalar code's, with no Arm machine.

    ./test.sh arm && python benches/neon.py      # it needs llvm-mca, as in Debian's llvm-19

QEMU lists the instructions that one call of `mufu_map` runs, and llvm-mca times that list on its
model of a core. It assumes that every branch is predicted, and that every load hits the cache.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
LIBRARY = ROOT / "target/arm/aarch64-unknown-linux-gnu/release/libmufu.a"
MCA = os.environ.get("LLVM_MCA", "llvm-mca-19")
CORES = ["neoverse-n1", "neoverse-v1", "neoverse-v2", "apple-m1"]
FUNCTIONS = ["sin.approx.f32", "cos.approx.f32", "tanh.approx.f32"] + [
    f"{name}.approx.ftz.f32" for name in ("ex2", "lg2", "rcp", "rsqrt", "sqrt")
]
COUNT = 512

PROGRAM = """
#include <stdlib.h>
#include "mufu.h"
__attribute__((noinline)) void mark(void) { __asm__ volatile(""); }
int main(int argc, char **argv) {
    static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) x[i] = 6 * (1 - drand48());
    const mufu_op *op = mufu_find(argv[1]);
    const void *operands[] = {x};
    void *results[] = {y};
    mufu_map(op, operands, results, 1);
    mark();
    int code = mufu_map(op, operands, results, COUNT);
    mark();
    return code;
}
"""


def output(*command: str | Path, text: str = "", backend: str = "") -> str:
    environment = os.environ | {"MUFU_BACKEND": backend}
    done = subprocess.run(
        command, input=text, stdout=subprocess.PIPE, text=True, check=True, env=environment
    )
    return done.stdout


def listing(program: Path) -> dict[int, str]:
    """Each instruction by its address, with one label for every target."""
    text = output("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", program)
    lines = re.findall(r"^ +([0-9a-f]+):\t(.*)", text, re.MULTILINE)
    return {int(address, 16): re.sub(r"\w+ <.*", "here", line) for address, line in lines}


def executed(program: Path, function: str, backend: str) -> list[int]:
    """The addresses of the instructions between the two marks."""
    log = program.with_suffix(".log")
    tracing = ["-singlestep", "-d", "exec,nochain", "-D", log]
    output("qemu-aarch64", *map(str, tracing), program, function, backend=backend)
    lines = log.read_text().splitlines()
    marks = [index for index, line in enumerate(lines) if line.endswith(" mark")]
    return [int(line.split("/")[1], 16) for line in lines[marks[0] : marks[-1]]]


def cycles(instructions: list[str], core: str) -> int:
    # llvm-mca would charge a hundred cycles for a call, whose callee is in the list already.
    text = "\n".join(re.sub(r"^bl(r?)\t", r"b\1\t", line) for line in instructions)
    views = ["-iterations=1", "-all-views=false", "-summary-view"]
    report = output(MCA, "-mtriple=aarch64", f"-mcpu={core}", *views, text=f"here:\n{text}\n")
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0])


def main(program: Path) -> None:
    flags = ["-O1", "-static", f"-DCOUNT={COUNT}", f"-I{ROOT}/bindings/c/include", "-o", program]
    source = ["-xc", "-", "-xnone", LIBRARY, "-lm"]
    output("aarch64-linux-gnu-gcc", *map(str, flags + source), text=PROGRAM)
    at = listing(program)
    print("| NEON, to scalar | instructions |", " | ".join(CORES), "|")
    print("|---|---|" + "---|" * len(CORES))
    for function in FUNCTIONS:
        neon, scalar = (
            [at[address] for address in executed(program, function, backend)]
            for backend in ("neon", "scalar")
        )
        ratios = [len(neon) / len(scalar)]
        ratios += [cycles(neon, core) / cycles(scalar, core) for core in CORES]
        print(f"| `{function}` |", " | ".join(f"{ratio:.2f}" for ratio in ratios), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "program")
