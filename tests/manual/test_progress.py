"""A long launch shows its progress on a terminal, from the program and from Python."""

import os
import pty
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = """extern "C" __global__ void spin(float* x) {
    float y = x[0];
    for (int i = 0; i < 10000; i++) y = __sinf(y);
    if (y > 2) x[0] = y;
}"""
SCRIPT = """import mufu, numpy
mufu.RawKernel(open("spin.cu").read(), "spin")((2000000,), (256,), (numpy.ones(1, "f4"),))"""
PROGRAM = Path(__file__).parents[2] / "target/release/mufu"
COMMANDS = {
    "program": [PROGRAM, "run", "spin.cu", "--grid", "2000000", "--block", "256", "zeros:f32:1"],
    "python": [sys.executable, "-c", SCRIPT],
}
PATIENCE_IN_SECONDS = 120


def counts(shown):
    return {int(count) for count in re.findall(rb"spin .*?(\d+)/2000000 blocks", shown)}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_count_of_blocks_rises_on_a_terminal_and_a_file_gets_nothing(name, tmp_path):
    (tmp_path / "spin.cu").write_text(SOURCE)
    screen, terminal = pty.openpty()
    settings = {"cwd": tmp_path, "env": os.environ | {"TERM": "xterm"}}
    with (tmp_path / "log").open("wb") as log:
        runs = [subprocess.Popen(COMMANDS[name], stderr=to, **settings) for to in (log, terminal)]
    os.close(terminal)
    shown = b""
    try:
        while len(counts(shown)) < 20:
            assert select.select([screen], [], [], PATIENCE_IN_SECONDS)[0], shown
            shown += os.read(screen, 4096)
        assert runs[0].poll() is None
    finally:
        for run in runs:
            run.kill()
            run.wait()
        os.close(screen)
    assert (tmp_path / "log").read_bytes() == b""
