"""Follows pages of the manual as a reader would, each in an empty folder.

A block of `sh` or `python` must succeed. A block whose fence names a file is saved as that file.
In a `console` block, each line below a command must be part of what the command prints.
The command must succeed, unless its comment says with which status it exits.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *(
        ROOT / f"docs/{name}.md"
        for name in ("kernels", "pytorch", "device", "tensor-cores", "hazards", "assembler")
    ),
]
PAGES += sorted(ROOT.glob("docs/guides/*.md"))
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def shell(script, folder):
    folders = [ROOT / "target/release", Path(sys.executable).parent, os.environ["PATH"]]
    return subprocess.run(
        ["bash", "-ec", script],
        check=False,
        cwd=folder,
        env=os.environ | {"PATH": os.pathsep.join(map(str, folders))},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def check_console(text, folder):
    for command, *expected in (part.splitlines() for part in re.split(r"(?m)^\$ ", text)[1:]):
        done = shell(command, folder)
        status = re.search(r"# exits with (\d+)$", command)
        assert done.returncode == (int(status[1]) if status else 0), f"{command}: {done.stdout}"
        for line in expected:
            assert line.strip() in done.stdout or line.strip() == "...", done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_can_be_followed(page, tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/data").symlink_to(ROOT / "tests/data")
    # The commands that install and test are what has led here.
    blocks = [block for block in BLOCK.findall(page.read_text()) if "./test.sh" not in block[2]]
    assert blocks
    for language, name, text in blocks:
        if name or language == "python":
            (tmp_path / (name or "example.py")).write_text(text)
        if language == "console":
            check_console(text, tmp_path)
        elif not name and language != "yaml":
            done = shell("python example.py" if language == "python" else text, tmp_path)
            assert done.returncode == 0, done.stdout
