"""Compares tablegen's area model with Yosys: `calibrate_area.py fit|check PATH/TO/tablegen`.

`fit` prints the weights for tools/tablegen/src/netlist/area.rs. `check` prints the error of the
weights that tablegen was built with, on designs that had no part in the fit. Both need Yosys and
NumPy, and take some minutes.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np


def fixed(function: str, input_bits: int, target_bits: int) -> str:
    return f"{function} --input-bits {input_bits} --target-bits {target_bits} --minimize area"


def floating(function: str, kind: str, ulps: float = 1) -> str:
    return f"{function} --type {kind} --target-ulps {ulps}"


REQUESTS = {
    "fit": [
        fixed("silu", 12, 6),
        fixed("silu", 14, 11),
        fixed("silu", 18, 15),
        fixed("rcp", 10, 9),
        fixed("rcp", 16, 16),
        fixed("rsq", 14, 13),
        fixed("ex2", 12, 10) + " --degree 0",
        fixed("ex2", 18, 18),
        fixed("lg2", 14, 12) + " --degree 2",
        fixed("sin", 16, 15),
        fixed("erf(x) --from -4 --to 4", 12, 8),
        fixed("exp(-x^2) --from -4 --to 4", 14, 13),
        fixed("atan(x) --from -6 --to 6", 14, 11),
        fixed("x*tanh(log(1+exp(x))) --from -8 --to 8", 14, 10),
        fixed("sqrt(x) --from 0 --to 1", 12, 10),
        floating("rcp", "bf16"),
        floating("rsq", "f16"),
        floating("lg2", "bf16", 2),
        floating("ex2", "bf16", 0.5),
        floating("sigmoid", "f16"),
        floating("silu", "bf16"),
        floating("erf(x)", "f16", 2),
    ],
    "check": [
        fixed("gelu", 16, 8),
        fixed("gelu", 16, 12),
        fixed("tanh", 16, 12),
        fixed("sigmoid", 16, 14),
        fixed("log(1+exp(x)) --from -8 --to 8", 16, 12),
        fixed("cos(x) --from -4 --to 4", 16, 14),
        fixed("exp(x) --from -8 --to 0", 16, 16),
        floating("tanh", "bf16"),
        floating("gelu", "bf16"),
        floating("gelu", "bf16") + " --floor 1e-6",
        floating("tanh", "f16"),
        floating("gelu", "f16"),
        floating("gelu", "e4m3", 0.5),
        floating("exp", "bf16"),
        floating("rsq", "bf16"),
        floating("log", "f16"),
        floating("sin(x)", "bf16"),
        "sigmoid --type f16 --target-bits 10",
        floating("ex2", "f32", 2.38) + " --flush",
        floating("rcp", "f32", 0.98) + " --flush",
        floating("rsq", "f32", 1.5) + " --flush",
    ],
}


@dataclass
class Measured:
    gates: dict[str, int]
    estimate: int
    cells: int


def measure(tablegen: Path, requests: list[str]) -> Iterator[Measured]:
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str | Path) -> str:
            return subprocess.check_output(command, cwd=folder, text=True)

        print("estimate  Yosys  path  degree  rows  seconds  request")
        for request in requests:
            start = time.monotonic()
            found = json.loads(run(tablegen, "design", *request.split(), "--name", "d", "--json"))
            seconds = time.monotonic() - start
            run(tablegen, "export", "d.json", "--format", "sv", "--out", ".")
            script = "read_verilog -sv d_interpolator.sv; synth -flatten; stat; ltp -noff"
            log = run("yosys", "-p", script)
            cells = int(re.findall(r"Number of cells: +(\d+)", log)[-1])
            path = re.findall(r"length=(\d+)", log)[-1]
            area, degree, rows = found["area"], found["degree"], found["rows"]
            figures = f"{area['cells']:8} {cells:6} {path:>5} {degree:7} {rows:5} {seconds:8.0f}"
            print(f"{figures}  {request}", flush=True)
            yield Measured(area["gates"], area["cells"], cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=REQUESTS)
    parser.add_argument("tablegen", type=Path)
    arguments = parser.parse_args()
    designs = list(measure(arguments.tablegen.resolve(), REQUESTS[arguments.step]))
    cells = np.array([design.cells for design in designs])
    shares = np.array([design.estimate for design in designs]) / cells
    if arguments.step == "fit":
        kinds = list(designs[0].gates)
        counts = np.array([list(design.gates.values()) for design in designs]) / cells[:, None]
        # The kinds of gate come in nearly fixed shares, so a slight pull toward one cell for each
        # keeps the weights from trading off against each other.
        pull = 0.05 * np.eye(len(kinds))
        wanted = np.concatenate([np.ones(len(designs)), pull.diagonal()])
        weights = np.linalg.lstsq(np.vstack([counts, pull]), wanted, rcond=None)[0]
        print(", ".join(f"{kind}: {w:.2f}" for kind, w in zip(kinds, weights, strict=True)))
        shares = counts @ weights
    errors = np.abs(shares - 1)
    print(f"The estimate is off by {errors.mean():.1%} on average, and {errors.max():.1%} at most.")


if __name__ == "__main__":
    main()
