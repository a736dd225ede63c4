"""Records products and attention that others wrote, at random sizes and types. Needs a card.

    python scripts/triton_products.py triton/python/tutorials 0:40 launches
    mufu run launches/*/*.safetensors

The arguments are the tutorials in a checkout of Triton, some seeds, and a folder. Each seed runs
one of those tutorials, a product that torch.compile makes from its templates, or FlexAttention.
"""

import ast
import random
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
import triton
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

import mufu

ATTEMPTS = 6
HALVES = [torch.float16, torch.bfloat16]


def tutorial(folder: Path, number: str, draw: random.Random) -> Any:
    """Its definitions without its own runs. Each tuner is left with one random configuration."""
    [path] = folder.glob(f"{number}-*.py")
    tree = ast.parse(path.read_text())
    texts = [ast.unparse(node) for node in tree.body]
    ends = ("torch.manual_seed", "group_m =", "@pytest", "def cublas_matmul")
    del tree.body[next(i for i, text in enumerate(texts) if text.startswith(ends)) :]
    module = sys.modules[path.stem] = ModuleType(path.stem)
    exec(compile(tree, path, "exec"), vars(module))  # noqa: S102
    for tuner in vars(module).values():
        if isinstance(tuner, triton.runtime.Autotuner):
            tuner.configs = [draw.choice(tuner.configs)]
    return module


def normal(dtype: Any, *shape: int) -> Any:
    return torch.randn(shape, device="cuda").to(dtype)


def sizes(draw: random.Random, step: int) -> list[int]:
    return [step * draw.randint(1, 400 // step) for _ in range(3)]


def product(folder: Path, draw: random.Random) -> None:
    m, n, k = sizes(draw, draw.choice([1, 16]))
    dtype = draw.choice([*HALVES, torch.float32, torch.float8_e5m2, torch.float8_e4m3fn])
    b = normal(dtype, n, k).T if draw.random() < 0.5 else normal(dtype, k, n)
    tutorial(folder, "03", draw).matmul(normal(dtype, m, k), b, draw.choice(["", "leaky_relu"]))


def persistent(folder: Path, draw: random.Random) -> None:
    (m, n, k), dtype = sizes(draw, 16), draw.choice([torch.float16, torch.float8_e4m3fn])
    module, a, b = tutorial(folder, "09", draw), normal(dtype, m, k), normal(dtype, n, k)
    kind = draw.choice(["persistent", "tma", "tma_persistent", "descriptor_persistent"])
    if kind == "persistent":
        module.matmul_persistent(a, b.T)
    else:
        getattr(module, f"matmul_{kind}")(a, b, warp_specialize=draw.random() < 0.5)


def grouped(folder: Path, draw: random.Random) -> None:
    module, shapes = tutorial(folder, "08", draw), [sizes(draw, 128) for _ in range(3)]
    a = [normal(torch.float16, m, k) for m, _, k in shapes]
    if draw.random() < 0.5:
        module.group_gemm_fn(a, [normal(torch.float16, k, n) for _, n, k in shapes])
    else:
        module.group_gemm_tma_fn(a, [normal(torch.float16, n, k) for _, n, k in shapes])


def attention(folder: Path, draw: random.Random) -> None:
    shape = (1, draw.randint(1, 2), 128 * draw.randint(1, 3), draw.choice([16, 32, 64, 128]))
    dtype = draw.choice([torch.float16] * 3 + [torch.float8_e5m2])
    q, k, v = (normal(dtype, *shape).requires_grad_() for _ in "qkv")
    is_causal, is_specialised = draw.random() < 0.6, draw.random() < 0.4
    out = tutorial(folder, "06", draw).attention(q, k, v, is_causal, 0.3, is_specialised)
    if dtype == torch.float16:
        out.backward(torch.randn_like(out))


def template(_: Path, draw: random.Random) -> None:
    (m, n, k), dtype = sizes(draw, draw.choice([1, 8])), draw.choice([*HALVES, torch.float32])
    torch.set_float32_matmul_precision(draw.choice(["high", "high", "highest"]))
    a, b, bias = normal(dtype, 2, m, k), normal(dtype, 2, k, n), normal(dtype, n)
    work = draw.choice(
        [
            lambda: torch.nn.functional.gelu(torch.addmm(bias, a[0], b[0])),
            lambda: torch.bmm(a, b) * 0.3 + bias,
            lambda: torch.nn.functional.silu(a[0] @ a[1].T),
        ]
    )
    options = {
        "max_autotune_gemm": True,
        "max_autotune_gemm_backends": "TRITON",
        "triton.enable_persistent_tma_matmul": True,
        "test_configs.max_mm_configs": 6,
    }
    torch.compile(work, options=options)()


def flex(_: Path, draw: random.Random) -> None:
    length, width = draw.randint(20, 400), draw.choice([16, 32, 64, 96, 128])
    dtype, queries = draw.choice([*HALVES, *HALVES, torch.float32]), draw.choice([length] * 3 + [2])
    q, k, v = (normal(dtype, 1, 2, x, width).requires_grad_() for x in (queries, length, length))
    score = draw.choice(
        [
            None,
            lambda score, batch, head, i, j: 20 * torch.tanh(score / 20),
            lambda score, batch, head, i, j: score + (j - i) * 0.05 * (head + 1),
        ]
    )
    keeps = draw.choice([lambda b, h, i, j: i >= j, lambda b, h, i, j: (i - j).abs() < 70])
    mask = create_block_mask(keeps, None, None, queries, length)
    out = torch.compile(flex_attention)(q, k, v, score, mask)
    out.backward(torch.randn_like(out))


KINDS = [product, persistent, attention, template, flex, persistent, attention, grouped]


def record(tutorials: Path, seed: int, folder: Path) -> None:
    """It keeps one launch of each distinct PTX."""
    from safetensors import safe_open

    kind, draw, seen = KINDS[seed % len(KINDS)], random.Random(seed), set()
    torch.manual_seed(seed)
    torch.compiler.reset()
    with mufu.triton.record(folder / f"{seed}_{kind.__name__}") as paths:
        # Triton cannot compile every configuration for every size.
        for _ in range(ATTEMPTS):
            try:
                kind(tutorials, draw)
                break
            except Exception as error:  # noqa: BLE001
                print(f"{seed}: {kind.__name__} fails on the card: {str(error)[:200]}")
    for path in paths:
        with safe_open(path, "np") as file:
            ptx = file.get_tensor("ptx").tobytes()
        if ptx in seen:
            path.unlink()
        seen.add(ptx)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [tutorials, seeds, folder]:
            for seed in range(*map(int, seeds.split(":"))):
                record(Path(tutorials), seed, Path(folder))
        case _:
            sys.exit(__doc__)
