"""Runs a library's own tests with `pytest --mufu` or on a card, and compares the two.

    python scripts/library_tests.py run liger path/to/Liger-Kernel here.xml --mufu
    python scripts/library_tests.py run liger path/to/Liger-Kernel card.xml -n 8    # needs a card
    python scripts/library_tests.py compare card.xml here.xml

Later words go to pytest. The library is not changed: this only leaves out its largest cases and
those for several cards, and on a card takes each tuner's first configuration, as mufu does.
"""

import contextlib
import math
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import mufu


class Library(NamedTuple):
    pattern: str
    subjects: str
    largest: int
    """The most that the product of a case's sizes may be."""


LIBRARIES = {
    "liger": Library(
        "test/transformers/test_{}.py",
        "rms_norm layer_norm rope swiglu geglu cross_entropy fused_linear_cross_entropy softmax",
        50_000_000,
    ),
    "fla": Library("tests/ops/test_{}.py", "gla retention delta hgrn linear_attn", 1_000_000),
    "attorch": Library(
        "tests/test_{}.py",
        "act_layers cross_entropy_loss_layer dropout_layer glu_layer layer_norm_layer "
        "nll_loss_layer p_loss_layers rms_norm_layer softmax_layers",
        8_200,
    ),
}
SIZES = {"B", "T", "H", "V", "D", "K", "expand_ratio", "bs", "sl", "hd", "bsz", "batch_size"}
SIZES |= {"seq_len", "size", "hidden_size", "intermediate_size", "n_rows", "n_cols", "out_dim"}
SIZES |= {"num_q_heads", "head_dim"}


def is_affordable(parameters: dict[str, Any]) -> bool:
    sizes = [value for name, value in parameters.items() if name in SIZES]
    shapes = [math.prod(value) for name, value in parameters.items() if name.endswith("shape")]
    size = math.prod([*sizes, *shapes, *parameters.get("cu_seqlens", [])[-1:]])
    return size <= LIBRARIES[os.environ["LIBRARY"]].largest and "world_size" not in parameters


def pytest_collection_modifyitems(items: list[Any]) -> None:
    items[:] = [x for x in items if not hasattr(x, "callspec") or is_affordable(x.callspec.params)]


def pytest_configure(config: Any) -> None:
    if not config.getoption("mufu"):
        config.add_cleanup((stack := contextlib.ExitStack()).close)
        stack.enter_context(mufu.torch.first_choices())


def run(name: str, checkout: str, results: str, *words: str) -> int:
    library, here = LIBRARIES[name], Path(__file__)
    files = [library.pattern.format(subject) for subject in library.subjects.split()]
    folders = [".", "src", str(here.parent), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"LIBRARY": name, "PYTHONPATH": os.pathsep.join(folders)}
    options = ["-q", "-o", "addopts=", "-p", here.stem, f"--junitxml={Path(results).resolve()}"]
    command = [sys.executable, "-m", "pytest", *options, *words, *files]
    return subprocess.run(command, cwd=checkout, env=environment, check=False).returncode


def outcomes(path: str) -> dict[str, tuple[str, str]]:
    """Each test's outcome, and its message."""

    def outcome(case: ElementTree.Element) -> tuple[str, str]:
        marks = (mark for mark in case if mark.tag in ("failure", "error", "skipped"))
        return next(((mark.tag, mark.get("message", "")) for mark in marks), ("passed", ""))

    cases = ElementTree.parse(path).iter("testcase")
    return {f"{case.get('classname')}::{case.get('name')}": outcome(case) for case in cases}


def compare(card_path: str, here_path: str) -> int:
    card, here = outcomes(card_path), outcomes(here_path)
    pairs = Counter[tuple[str, str]]()
    for test, (theirs, _) in card.items():
        ours, message = here.get(test, ("missing", ""))
        pairs[theirs, ours] += 1
        if ours != theirs:
            print(f"{test}: {theirs} on the card, {ours} here: {message[:200]}")
    for (theirs, ours), count in sorted(pairs.items()):
        print(f"{count} {theirs} on the card, and {ours} here")
    return int(any(theirs == "passed" and ours != "passed" for theirs, ours in pairs))


if __name__ == "__main__":
    sys.exit(run(*sys.argv[2:]) if sys.argv[1] == "run" else compare(*sys.argv[2:]))
