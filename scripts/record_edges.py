"""Records a card's results for add and fma at their edges: `record_edges.py tests/data`."""

import itertools
import sys
from pathlib import Path

import numpy as np
import nvcc

SIGN = 1 << 31
SUBNORMALS = [0, 1, 0x003F_FFFF, 0x007F_FFFF]
NORMALS = [0x0080_0000, 0x0080_0001, 0x00FF_FFFF, 0x0100_0000, 0x3380_0000, 0x3F7F_FFFF]
LARGE = [0x3F80_0000, 0x3F80_0001, 0x4B00_0000, 0x7300_0000, 0x7F7F_FFFF, 0x7F80_0000]
NANS = [0x7F80_0001, 0x7FC0_0000]


def signed(words: list[int]) -> list[int]:
    return words + [word | SIGN for word in words]


def fma_cases() -> list[tuple[int, ...]]:
    """Special operands, and results on every side of 2^-126."""
    special = [0, SIGN, 1, 0x807F_FFFF, 0x0080_0000, 0xBF80_0000, 0x7F7F_FFFF, 0x7F80_0000, *NANS]
    addends = signed([0, 1, 0x0080_0000, 0x0080_0001, 0x0100_0000])
    centres = [(0x3F80_0000, 0x0080_0000), (0x2000_0000, 0x2000_0000), (0x9A00_0000, 0x1A00_0000)]
    return list(itertools.product(special, repeat=3)) + [
        (a + i, b + j, c)
        for a, b in centres
        for i, j, c in itertools.product(range(-2, 3), range(-2, 3), addends)
    ]


def main(folder: Path) -> None:
    pairs = list(itertools.product(signed(SUBNORMALS + NORMALS + LARGE + NANS), repeat=2))
    for mnemonic, cases in [("add", pairs), ("fma", fma_cases())]:
        columns = np.array(cases, np.uint32).T
        slots = ", ".join(f"%{i}" for i in range(len(columns) + 1))
        inputs = ", ".join(f'"f"({name})' for name in "abc"[: len(columns)])
        for name in [f"{mnemonic}.rn.f32", f"{mnemonic}.rn.ftz.f32"]:
            statement = f'asm("{name} {slots};" : "=f"(y) : {inputs})'
            results = nvcc.run(statement, list(columns.view(np.float32))).view(np.uint32)
            np.savetxt(folder / f"{name}.txt", np.vstack([columns, results]).T, "%08x")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
