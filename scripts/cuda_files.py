"""Compiles CUDA files as they lie in their repositories, and loads each of their kernels.

python scripts/cuda_files.py -Icuda-samples/Common cuda-samples/Samples/0_Introduction/*/*.cu
"""

import re
import sys

import mufu


def outcome(path: str, options: list[str]) -> tuple[bool, str]:
    try:
        module = mufu.RawModule(path=path, options=options)
    except (ValueError, RuntimeError) as error:
        return False, " ".join(str(error).splitlines()[:3])
    refusals, compiler = [], None
    for name in (names := re.findall(r"\.entry ([\w$]+)", module.ptx)):
        try:
            compiler = module.get_function(name).compiler
        except (ValueError, RuntimeError) as error:
            refusals.append(str(error))
    loaded = f"{len(names) - len(refusals)} of {len(names)} kernels load, from {compiler}"
    return bool(names) and not refusals, "; ".join([loaded, *refusals[:1]])


def main(words: list[str]) -> int:
    options, paths = ([x for x in words if x.startswith("-") == is_it] for is_it in (True, False))
    whole = 0
    for path in paths:
        is_whole, told = outcome(path, options)
        print(f"{path}: {told[:400]}", flush=True)
        whole += is_whole
    print(f"{whole} of {len(paths)} compile, and all their kernels load")
    return int(whole < len(paths))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
