"""The table of what the frameworks run, as far as it can be checked with no card and no JAX."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def script(*arguments):
    command = [sys.executable, "-B", ROOT / "scripts/check_frameworks.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_manual_shows_the_table():
    table = script("table").stdout
    assert table.count("\n") > 25
    assert table in (ROOT / "docs/from-source.md").read_text()


def test_tritons_code_gives_the_listed_bits():
    done = script("replay", "Triton", "torch.compile", "--skip-old")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("as listed") == 45
