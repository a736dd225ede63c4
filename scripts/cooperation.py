"""Records a card's digests of the kernels in tests/data/kernels/cooperation.cu.

python scripts/cooperation.py tests/data/kernels/cooperation.json   # needs a card, and CuPy
"""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from digests import DATA, digest
from instructions import noise

SOURCE = (DATA.parent / "kernels/cooperation.cu").read_text()
NAMES = re.findall(r"^KERNEL\((\w+)\)", SOURCE, re.MULTILINE)


def result(kernel: Any, array: Callable[[Any], Any] = np.asarray) -> Any:
    """What a kernel of CuPy's or of mufu's writes, given that library's way to make an array."""
    x, y = array(noise(0)[:4096].astype(np.uint32)), array(np.zeros(4096, np.uint32))
    kernel((2, 2, 2), (8, 4, 4), (x, y), shared_mem=512)
    return y


if __name__ == "__main__":
    import cupy

    results = {name: result(cupy.RawKernel(SOURCE, name), cupy.asarray).get() for name in NAMES}
    Path(sys.argv[1]).write_text(
        json.dumps({name: digest(y) for name, y in results.items()}, indent=0) + "\n"
    )
