"""Measures how often a replayed kernel equals a card, on random kernels.

    python scripts/random_kernels.py record SEED COUNT FILE [OPTION...]   # needs a card, and CuPy
    python scripts/random_kernels.py check FILE                           # needs the mufu package

The kernels have products before loops and branches, unrolled loops, barriers and several stores, in
f32, f64, half and bf16. Half of them are compiled with fast math, and all with the given options of
NVRTC. The file holds those, the seed and the card's digests; the seed gives the kernels.
"""

import json
import os
import random
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from digests import digest, report
from numpy.typing import NDArray

THREADS, INPUTS, OUTPUTS = 256, 4, 6


@dataclass(frozen=True)
class Float:
    """A type that kernels compute in."""

    name: str
    # How a `float` becomes one, and how one becomes a `float`.
    narrow: str
    widen: str
    header: str = ""
    functions: tuple[str, ...] = ()


F32_FUNCTIONS = ("__sinf({})", "__expf(-fabsf({}))", "rsqrtf(fabsf({}) + 1.5f)", "tanhf({})")
TYPES = {
    "f32": Float("float", "{}", "{}", "", (*F32_FUNCTIONS, "fabsf({})", "fmaxf({}, 0.1f)")),
    "f64": Float("double", "(double){}", "{}", "", ("fabs({})", "sqrt(fabs({}))", "fmin({}, 2.0)")),
    "f16": Float("half", "__float2half({})", "__half2float({})", "cuda_fp16.h", ("__habs({})",)),
    "bf16": Float("nv_bfloat16", "__float2bfloat16({})", "__bfloat162float({})", "cuda_bf16.h"),
    "f16x2": Float("half2", "__float2half2_rn({})", "__low2float({})", "cuda_fp16.h"),
    "bf16x2": Float("nv_bfloat162", "__float2bfloat162_rn({})", "__high2float({})", "cuda_bf16.h"),
}
TYPE_WEIGHTS = [45, 20, 12, 12, 6, 5]


class Generator:
    """Writes one kernel."""

    def __init__(self, rng: random.Random, ty: Float) -> None:
        self.rng, self.ty = rng, ty
        self.names = ["a", "b", "c"]
        self.counters: list[str] = []
        self.declared = 0

    def constant(self) -> str:
        plain = self.rng.choice([0.5, 1.0, 2.0, 0.25, 3.0, 0.1])
        value = plain if self.rng.random() < 0.25 else round(self.rng.uniform(0.05, 1.6), 3)
        return self.ty.narrow.format(f"{value}f")

    def leaf(self) -> str:
        rng, draw = self.rng, self.rng.random()
        if draw < 0.12:
            return self.constant()
        if draw < 0.2:
            return rng.choice("pq")
        if draw < 0.35 and self.counters:
            counter = rng.choice(self.counters)
            loaded = f"x[(t + 7 * {counter}) % {INPUTS * THREADS}]"
            return loaded if draw < 0.32 else self.ty.narrow.format(f"(0.1f * {counter})")
        return rng.choice(self.names)

    def expression(self, depth: int) -> str:
        rng = self.rng
        if depth == 0:
            return self.leaf()

        def inner() -> str:
            return self.expression(rng.randint(0, depth - 1))

        functions = self.ty.functions
        forms: list[tuple[int, Callable[[], str]]] = [
            (84, lambda: f"({inner()} {rng.choice('++-***')} {inner()})"),
            (3, lambda: f"(-{inner()})"),
            (3, lambda: f"({self.condition()} ? {inner()} : {inner()})"),
            (4, lambda: f"({inner()} / ({self.square()} + {self.constant()}))"),
            (8 * bool(functions), lambda: rng.choice(functions).format(inner())),
        ]
        return rng.choices([form for _, form in forms], [weight for weight, _ in forms])[0]()

    def square(self) -> str:
        return " * ".join([self.leaf()] * 2)

    def product(self) -> str:
        return f"{self.expression(self.rng.randint(0, 1))} * {self.leaf()}"

    def condition(self) -> str:
        rng, value = self.rng, self.ty.widen.format(self.rng.choice(self.names))
        on_value = f"{value} {rng.choice('<>')} {rng.choice([0.1, -0.3, 0.6])}f"
        return rng.choice([on_value, on_value, f"(t & {rng.choice([1, 6, 32])})", "n > 12"])

    def declaration(self) -> str:
        value = self.product() if self.rng.random() < 0.65 else self.expression(2)
        self.declared += 1
        self.names.append(f"v{self.declared}")
        return f"T {self.names[-1]} = {value};"

    def update(self) -> str:
        rng = self.rng
        target = rng.choice(["sum", "sum", "other", *self.names[3:][-2:]])
        if rng.random() < 0.2:
            return f"{target} = {self.product()};"
        return f"{target} = {target} {rng.choice('++-')} {self.expression(rng.randint(1, 3))};"

    def store(self) -> str:
        row = self.rng.randrange(2, OUTPUTS)
        return f"y[{row * THREADS} + t] = {self.expression(self.rng.randint(0, 2))};"

    def exchange(self) -> str:
        text = f"tile[t] = {self.expression(1)}; __syncthreads();"
        return (
            f"{text} other = other + tile[(t + 33) % {THREADS}] * {self.leaf()}; __syncthreads();"
        )

    def branch(self, depth: int) -> str:
        text = f"if ({self.condition()}) {self.scope(depth, False)}"
        return text + f" else {self.scope(depth, False)}" * (self.rng.random() < 0.4)

    def loop(self, depth: int, is_uniform: bool) -> str:
        rng, counter = self.rng, "ijk"[len(self.counters)]
        bound = rng.choice(["n", "n", "n", "t % 5", "2", "3", "4", "8", "20"])
        pragma = rng.choice(["", "", "unroll 1", "unroll 2", "unroll 4", "unroll"])
        self.counters.append(counter)
        body = self.scope(depth, is_uniform and "t" not in bound)
        self.counters.pop()
        head = f"for (int {counter} = 0; {counter} < {bound}; {counter}++)"
        return f'_Pragma("{pragma}") ' * bool(pragma) + f"{head} {body}"

    def statement(self, depth: int, is_uniform: bool) -> str:
        """`is_uniform` tells whether all threads reach it, so that it may be a barrier."""
        forms: list[tuple[int, Callable[[], str]]] = [
            (15, self.declaration),
            (40, self.update),
            (8, self.store),
            (6 * is_uniform, self.exchange),
            (10 * depth, lambda: self.branch(depth - 1)),
            (12 * depth, lambda: self.loop(depth - 1, is_uniform)),
        ]
        return self.rng.choices([form for _, form in forms], [weight for weight, _ in forms])[0]()

    def scope(self, depth: int, is_uniform: bool) -> str:
        outer = len(self.names)
        statements = [self.statement(depth, is_uniform) for _ in range(self.rng.randint(1, 3))]
        del self.names[outer:]
        return "{ " + " ".join(statements) + " }"

    def source(self) -> str:
        rng, narrow = self.rng, self.ty.narrow.format
        statements = [self.declaration() for _ in range(rng.randint(2, 5))]
        statements += [self.statement(2, True) for _ in range(rng.randint(3, 6))]
        # Most variables count, so that the compiler does not drop the work on them.
        terms = [f" {rng.choice('+-')} {name}" for name in self.names[3:] if rng.random() < 0.6]
        statements += [f"y[t] = sum{''.join(terms)} + {self.expression(2)};"]
        statements += [f"y[{THREADS} + t] = other - {self.expression(1)};"]
        include = f"#include <{self.ty.header}>\n" * bool(self.ty.header)
        body = "\n    ".join(statements)
        return f"""{include}typedef {self.ty.name} T;
extern "C" __global__ void kernel(const T *x, T *y, float first, float second, int n) {{
    __shared__ T tile[{THREADS}];
    int t = threadIdx.x;
    T a = x[t], b = x[{THREADS} + t], c = x[{2 * THREADS} + t];
    T p = {narrow("first")}, q = {narrow("second")}, sum = {narrow("0.0f")}, other = c;
    {body}
}}
"""


@dataclass(frozen=True)
class Kernel:
    """A kernel, with its options and its launch."""

    index: int
    type: str
    source: str
    options: tuple[str, ...]
    trips: int

    def digest(self, launch: Any, array: Callable[[Any], Any] = np.asarray) -> str:
        """Runs a kernel of CuPy's or of mufu's, given that library's way to make an array."""
        lane, _, packed = self.type.partition("x")
        lanes = int(packed or 1)
        x = _inputs(lane, lanes * INPUTS * THREADS)
        y = array(np.zeros(lanes * OUTPUTS * THREADS, x.dtype))
        scalars = (np.float32(0.731), np.float32(-1.137), np.int32(self.trips))
        launch((1,), (THREADS,), (array(x), y, *scalars))
        y = y if isinstance(y, np.ndarray) else y.get()
        return digest((y.astype(np.uint32) << 16).view(np.float32) if lane == "bf16" else y)


def _inputs(lane: str, count: int) -> NDArray[Any]:
    """Numbers between -1.25 and 1.25. NumPy has no bf16, so those are bits."""
    rng = random.Random(count)
    values = np.array([rng.uniform(-1.25, 1.25) for _ in range(count)])
    if lane == "bf16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(f"float{lane[1:]}")


def generate(seed: int, count: int, options: Sequence[str] = ()) -> list[Kernel]:
    kernels = []
    for index in range(count):
        rng = random.Random(f"{seed} {index}")
        name = rng.choices(list(TYPES), TYPE_WEIGHTS)[0]
        source, fast = Generator(rng, TYPES[name]).source(), ["--use_fast_math"] * (index % 2)
        kernels.append(Kernel(index, name, source, (*fast, *options), rng.randint(1, 39)))
    return kernels


def record(seed: int, count: int, path: Path, options: Sequence[str]) -> None:
    import cupy
    import on_card

    kernels = generate(seed, count, options)
    launches = on_card.compiled([(kernel.source, kernel.options) for kernel in kernels])
    pairs = zip(kernels, launches, strict=True)
    digests = [kernel.digest(launch, cupy.asarray) for kernel, launch in pairs]
    recorded = {"seed": seed, "options": options, "digests": digests}
    path.write_text(json.dumps(recorded, indent=0) + "\n")


def verdict(kernel: Kernel, recorded: str) -> tuple[bool, list[str]]:
    """Whether the replay gives the recorded digest, and its open places."""
    import mufu

    replayed = mufu.RawKernel(kernel.source, "kernel", kernel.options)
    places = [place["name"] for place in replayed.assembler["open"]]
    return kernel.digest(replayed) == recorded, places


def recorded_kernels(path: Path) -> tuple[list[Kernel], list[str]]:
    """The kernels of a file, and the card's digest of each."""
    recorded = json.loads(path.read_text())
    digests = recorded["digests"]
    return generate(recorded["seed"], len(digests), recorded["options"]), digests


def verdicts(kernels: list[Kernel], digests: list[str]) -> list[tuple[bool, list[str]]]:
    with warnings.catch_warnings(), ThreadPoolExecutor(os.cpu_count()) as pool:
        warnings.filterwarnings("ignore", ".*these places are open")
        return list(pool.map(verdict, kernels, digests))


def check(path: Path) -> bool:
    """Prints the counts, and tells whether every miss has an open place."""
    kernels, digests = recorded_kernels(path)
    labels = [f"{kernel.index} {kernel.type}" for kernel in kernels]
    return report(labels, verdicts(kernels, digests))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record", seed, count, file, *options]:
            record(int(seed), int(count), Path(file), options)
        case ["check", file]:
            sys.exit(not check(Path(file)))
        case _:
            sys.exit(__doc__)
