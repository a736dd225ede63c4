"""Measures how often a replayed function equals a card, on random functions.

    python scripts/random_functions.py record SEED COUNT FILE   # needs a card, and CuPy
    python scripts/random_functions.py check FILE               # needs the mufu package

The functions have branches, loops and f64, and half of them are compiled with fast math. Each is
inlined in a kernel that loads, calls and stores. The file is like tests/data/replay/functions.json.
"""

import json
import os
import random
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from digests import digest, operands, report

LIBRARY = ["exp", "exp2", "log", "log2", "sin", "cos", "tanh", "erf", "sqrt", "rsqrt", "fabs"]
LIBRARY += ["expm1", "log1p", "atan", "floor", "cbrt"]
INTRINSICS = ["__expf", "__logf", "__sinf", "__tanhf", "__frcp_rn", "__saturatef"]
TYPES = {"f32": "float", "f64": "double"}


class Generator:
    """Writes the body of one function of `a` and `b`."""

    def __init__(self, rng: random.Random, float_type: str) -> None:
        self.rng = rng
        self.type = TYPES[float_type]
        self.names = ["a", "b"]

    def constant(self, suffix: str) -> str:
        plain = self.rng.choice([0.5, 1.0, 2.0, 3.0, 0.25, 4.0, 10.0, 0.1])
        value = plain if self.rng.random() < 0.4 else round(self.rng.uniform(0.01, 10), 4)
        return f"{value}{suffix}"

    def expression(self, depth: int, c_type: str) -> str:
        rng, suffix = self.rng, "f" if c_type == "float" else ""
        if depth == 0 or rng.random() < 0.12:
            is_constant = rng.random() < 0.25
            return self.constant(suffix) if is_constant else f"({c_type}){rng.choice(self.names)}"

        def inner() -> str:
            return self.expression(depth - 1, c_type)

        forms: list[tuple[int, Callable[[], str]]] = [
            (52, lambda: f"({inner()} {rng.choice('++--***')} {inner()})"),
            (12, lambda: f"({inner()} / {inner()})"),
            (18, lambda: f"{rng.choice(LIBRARY)}{suffix}({inner()})"),
            (5 * (c_type == "float"), lambda: f"{rng.choice(INTRINSICS)}({inner()})"),
            (3, lambda: f"(-{inner()})"),
            (3, lambda: f"{rng.choice(['fmin', 'fmax'])}{suffix}({inner()}, {inner()})"),
            (4, lambda: f"({self.condition()} ? {inner()} : {inner()})"),
            (3, lambda: f"({c_type}){self.expression(depth - 1, rng.choice(['float', 'double']))}"),
        ]
        return rng.choices([form for _, form in forms], [weight for weight, _ in forms])[0]()

    def condition(self) -> str:
        sides = [self.expression(self.rng.randint(0, 1), self.type) for _ in range(2)]
        return f" {self.rng.choice(['<', '>', '<=', '>='])} ".join(sides)

    def value(self, most_depth: int) -> str:
        return self.expression(self.rng.randint(1, most_depth), self.type)

    def statement(self) -> str:
        rng, name = self.rng, f"t{len(self.names) - 2}"
        text = f"{self.type} {name} = {self.value(3)};"
        self.names.append(name)

        def update() -> str:
            return f"{name} {rng.choice(['=', '+=', '+=', '-=', '*='])} {self.value(2)};"

        match rng.choice(["plain", "plain", "if", "else", "return", "counted", "varying"]):
            case "if":
                text += f" if ({self.condition()}) {update()}"
            case "else":
                text += f" if ({self.condition()}) {update()} else {update()}"
            case "return":
                text += f" if ({self.condition()}) return {self.value(2)};"
            case "counted":
                text += f" for (int i = 0; i < {rng.choice([2, 3, 5, 8, 50])}; i++) {update()}"
            case "varying":
                text += f" for (int i = 0; i < 6 && {self.condition()}; i++) {update()}"
        return text

    def body(self) -> str:
        statements = [self.statement() for _ in range(self.rng.randint(0, 3))]
        # Every variable counts, and so do both operands.
        terms = [self.value(4), *self.names[2:], "(a - b)"]
        result = "".join(f"{term} {self.rng.choice('++-*')} " for term in terms[:-1]) + terms[-1]
        return " ".join([*statements, f"return {result};"])


def generate(seed: int, count: int) -> list[dict[str, Any]]:
    rng = random.Random(seed)
    functions = []
    for index in range(count):
        float_type = "f64" if rng.random() < 0.2 else "f32"
        options = ["--use_fast_math"] * (index % 2)
        body = Generator(rng, float_type).body()
        name = f"random{seed}_{index}"
        functions.append({"name": name, "type": float_type, "body": body, "options": options})
    return functions


def kernel(function: dict[str, Any]) -> str:
    c_type = TYPES[function["type"]]
    return f"""
        static __device__ __forceinline__ {c_type} f({c_type} a, {c_type} b) {{
            {function["body"]}
        }}
        extern "C" __global__ void kernel(const {c_type} *a, const {c_type} *b, {c_type} *y) {{
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            {c_type} first = a[i], second = b[i];
            y[i] = f(first, second);
        }}"""


def record(seed: int, count: int, path: Path) -> None:
    import cupy
    import on_card

    functions = generate(seed, count)
    arrays = {name: [cupy.asarray(x) for x in operands(name)] for name in TYPES}
    launches = on_card.compiled([(kernel(function), function["options"]) for function in functions])
    for function, launch in zip(functions, launches, strict=True):
        a, b = arrays[function["type"]]
        y = cupy.empty_like(a)
        launch((a.size // 256,), (256,), (a, b, y))
        function["digest"] = digest(y.get())
    path.write_text("[\n" + ",\n".join(map(json.dumps, functions)) + "\n]\n")


def verdicts(
    functions: list[dict[str, Any]], reading: str | None = None
) -> list[tuple[bool, list[str]]]:
    """Whether the replay of each function gives the recorded digest, and its open places."""
    import mufu

    arrays = {name: operands(name) for name in TYPES}

    def verdict(function: dict[str, Any]) -> tuple[bool, list[str]]:
        op = mufu.op(function["body"], function["type"], function["options"], reading)
        is_equal = digest(op(*arrays[function["type"]][: op.nin])) == function["digest"]
        return is_equal, [place["name"] for place in (op.assembler or {})["open"]]

    with warnings.catch_warnings(), ThreadPoolExecutor(os.cpu_count()) as pool:
        warnings.filterwarnings("ignore", "(?s).*these places are open")
        return list(pool.map(verdict, functions))


def check(path: Path) -> bool:
    """Prints the counts, and tells whether every miss has an open place."""
    functions = json.loads(path.read_text())
    labels = [f"{each['name']} {each['type']}" for each in functions]
    is_honest = report(labels, verdicts(functions))
    as_written = sum(is_equal for is_equal, _ in verdicts(functions, "as-written"))
    print(f"{as_written} would be equal with the PTX as written")
    return is_honest


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["record", seed, count, file]:
            record(int(seed), int(count), Path(file))
        case ["check", file]:
            sys.exit(not check(Path(file)))
        case _:
            sys.exit(__doc__)
