"""Checks the table of what the frameworks run, which `mufu diff` and docs/from-source.md share.

    check_frameworks.py card [FRAMEWORK...]      runs each framework on a card
    check_frameworks.py replay FRAMEWORK...      replays the PTX that it compiles, with no card
    check_frameworks.py table                    prints the table for docs/from-source.md

Needs the mufu package with NVRTC, and the frameworks that are named. Some of Triton's functions are
those of NVRTC 11.8, so give that library's file with --old-nvrtc, or else --skip-old.
"""

import argparse
import json
import os
import sys
from importlib import metadata
from pathlib import Path
from typing import Any
from unittest import mock

import frameworks
import numpy as np
from frameworks import Floats

import mufu

TABLE = Path(__file__).parents[1] / "crates/analysis/src/diff/origins.json"
# Each framework, and the package that it runs on a card and in a replay.
PACKAGES = {
    "eager PyTorch": ("torch", None),
    "torch.compile": ("torch", "triton"),
    "Triton": ("triton", "triton"),
    "JAX": ("jax", "jax"),
}
COUNT = 1 << 18
NOTES = {"flushes_below": " †", "nvrtc": " ‡"}
LONGEST_TEXT = 80


def operand(seed: int) -> Floats:
    """A third each of small values, of values that reach exp's limits, and of random bits."""
    random = np.random.default_rng(seed)
    bits = random.integers(1 << 32, size=COUNT, dtype=np.uint32).view(np.float32)
    kinds = [random.normal(0, 2, COUNT), random.uniform(-110, 110, COUNT)]
    choices = [*(kind.astype(np.float32) for kind in kinds), bits]
    return np.choose(np.arange(COUNT) % 3, choices).astype(np.float32)


def observe(framework: str, run: dict[str, Any], operands: list[Floats], on_card: bool) -> Floats:
    if framework == "JAX":
        evaluate = frameworks.jax_on_card if on_card else frameworks.jax_replayed
        return evaluate(run["source"], operands)
    if framework == "Triton" or not on_card:
        return frameworks.triton_kernel(run.get("triton", run["source"]), operands, on_card)
    return frameworks.torch_on_card(run["source"], operands, framework == "torch.compile")


def listed(run: dict[str, Any], old_nvrtc: str | None) -> mufu.Operation:
    with mock.patch.dict(os.environ, {"MUFU_NVRTC": old_nvrtc} if "nvrtc" in run else {}):
        return mufu.op(run["text"], options=run.get("flags", []))


def check(
    operators: list[dict[str, Any]], framework: str, on_card: bool, old_nvrtc: str | None
) -> bool:
    package = PACKAGES[framework][not on_card]
    if package is None:
        sys.exit(f"{framework} has no PTX to replay; it needs a card")
    print(f"{framework}: {package} {metadata.version(package)}; {mufu.op('expf').compiler}")
    if on_card and package != "jax":
        import torch

        print(f"  on {torch.cuda.get_device_name()}")
    verdicts = []
    for operator in (each for each in operators if framework in each["runs"]):
        run = operator["runs"][framework]
        if "nvrtc" in run and not old_nvrtc:
            print(f"  {operator['name']:<12} not checked: it needs NVRTC {run['nvrtc']}")
            continue
        function = listed(run, old_nvrtc)
        operands = [operand(seed) for seed in range(function.nin)]
        ours, theirs = function(*operands), observe(framework, run, operands, on_card)
        differs = (ours.view(np.uint32) != theirs.view(np.uint32)) & ~(
            np.isnan(ours) & np.isnan(theirs)
        )
        # A row that is known to differ on subnormals must do so, and nowhere else.
        tiny = np.any([np.abs(x) < run.get("flushes_below", 0) for x in (*operands, ours)], axis=0)
        verdicts.append(not (differs & ~tiny).any() and differs.any() == ("flushes_below" in run))
        verdict = "as listed" if verdicts[-1] else "WRONG"
        print(f"  {operator['name']:<12} {verdict}: {differs.sum():,} of {COUNT:,} differ")
    return all(verdicts)


def cell(run: dict[str, Any] | None) -> str:
    if run is None:
        return "\N{EN DASH}"
    text = run["text"] if len(run["text"]) <= LONGEST_TEXT else None
    flags = "".join(f" `{flag}`" for flag in run.get("flags", []))
    shown = f"`{text}`{flags}" if text else "a long formula"
    notes = "".join(mark for key, mark in NOTES.items() if key in run)
    return shown + notes


def table(operators: list[dict[str, Any]]) -> str:
    lines = [["operator", *PACKAGES], ["---"] * (1 + len(PACKAGES))]
    for operator in operators:
        runs = operator["runs"]
        cells = {framework: cell(runs.get(framework)) for framework in PACKAGES}
        if "Triton" in runs:
            cells["Triton"] = f"{cells['Triton']} for `{runs['Triton']['source']}`"
        lines.append([operator["name"], *cells.values()])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["card", "replay", "table"])
    parser.add_argument("frameworks", nargs="*", metavar="FRAMEWORK", help=", ".join(PACKAGES))
    parser.add_argument("--old-nvrtc", metavar="FILE")
    parser.add_argument("--skip-old", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.frameworks) - set(PACKAGES):
        parser.error(f"{', '.join(unknown)}: the frameworks are {', '.join(PACKAGES)}")
    operators = json.loads(TABLE.read_text())["operators"]
    if arguments.mode == "table":
        print(table(operators))
        return True
    chosen = arguments.frameworks or PACKAGES
    runs = [run for each in operators for name, run in each["runs"].items() if name in chosen]
    if any("nvrtc" in run for run in runs) and not (arguments.old_nvrtc or arguments.skip_old):
        parser.error("some entries need NVRTC 11.8: give --old-nvrtc FILE, or --skip-old")
    on_card = arguments.mode == "card"
    verdicts = [check(operators, name, on_card, arguments.old_nvrtc) for name in chosen]
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
