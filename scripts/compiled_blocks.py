"""Compares what `torch.compile` makes and computes under mufu with a card, forward and backward.

    python scripts/compiled_blocks.py record tests/data/torch/compiled.json    # needs a card
    python scripts/compiled_blocks.py check tests/data/torch/compiled.json

Later words name cases. A name that is no case here is a model of `transformers`, such as `llama`.
Those call cuBLAS, so only their kernels are compared.
"""

import hashlib
import json
import math
import sys
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch._inductor.utils import fresh_cache
from torch.nn.attention.flex_attention import flex_attention
from torch.utils.checkpoint import checkpoint

import mufu

# With these, a product is one of Inductor's templates, and no call of cuBLAS.
WITHOUT_CUBLAS = {"max_autotune_gemm": True, "max_autotune_gemm_backends": "TRITON"}
WIDTH, HEADS = 128, 2


def drawn(name: str, *shape: int, dtype: Any = torch.float32, scale: float = 1.0) -> Any:
    """The values come from integers, so that they are the same on every machine."""
    steps = np.random.RandomState(zlib.crc32(name.encode())).randint(-2000, 2000, shape)
    return torch.tensor(steps * (scale / 1024)).to("cuda", dtype).requires_grad_()


def rotated(x: Any) -> Any:
    half, length = x.shape[-1] // 2, x.shape[-2]
    rates = 10000.0 ** (-torch.arange(half, device=x.device) / half)
    angles = torch.arange(length, device=x.device)[:, None] * rates
    first, second = x.float().chunk(2, -1)
    turned = [
        first * angles.cos() - second * angles.sin(),
        first * angles.sin() + second * angles.cos(),
    ]
    return torch.cat(turned, -1).to(x.dtype)


def plain_attention(q: Any, k: Any, v: Any) -> Any:
    future = torch.ones(q.shape[-2], q.shape[-2], dtype=torch.bool, device=q.device).triu(1)
    return (q @ k.mT / 8).masked_fill(future, -math.inf).softmax(-1) @ v


def capped_attention(q: Any, k: Any, v: Any) -> Any:
    return flex_attention(q, k, v, lambda score, *place: 20 * torch.tanh(score / 20))


def block(attend: Any, x: Any, norms: Any, qkv: Any, out: Any, up: Any, down: Any) -> Any:
    """Llama's kind: RMSNorm, rotary positions, causal attention and SwiGLU."""
    heads = F.linear(F.rms_norm(x, [WIDTH], norms[0]), qkv).unflatten(-1, (3, HEADS, -1))
    q, k, v = heads.permute(2, 0, 3, 1, 4)
    x = x + F.linear(attend(rotated(q), rotated(k), v).transpose(1, 2).flatten(2), out)
    gate, value = F.linear(F.rms_norm(x, [WIDTH], norms[1]), up).chunk(2, -1)
    return x + F.linear(F.silu(gate) * value, down)


def block_inputs(dtype: Any) -> list[Any]:
    shapes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 2 * WIDTH)]
    weights = [drawn(str(shape), *shape, dtype=dtype, scale=1 / 16) for shape in shapes]
    return [drawn("x", 2, 72, WIDTH, dtype=dtype), drawn("norms", 2, WIDTH, dtype=dtype), *weights]


class Clipped(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, limit: float, x: Any) -> Any:
        context.limit = limit
        return x.sin(), x.cos()

    @staticmethod
    def backward(context: Any, first: Any, second: Any) -> Any:
        return None, (first + second).clamp(-context.limit, context.limit)


def mixed(x: Any, gain: Any, bias: Any, weight: Any) -> Any:
    """Autocast, a checkpoint, a function with its own gradient, and a sum that is split."""
    with torch.autocast("cuda", torch.bfloat16):
        hidden = F.linear(F.layer_norm(x, [96], gain, bias), weight)
        hidden = checkpoint(lambda x: F.gelu(x).tanh(), hidden, use_reentrant=False)
        scores = Clipped.apply(0.01, hidden)[0] * torch.tensor([0.5, 2.0] * 32, device="cuda")
        return scores.log_softmax(-1) * scores.square().mean()


def mixed_inputs() -> list[Any]:
    return [drawn("x", 1500, 96), drawn("gain", 96), drawn("bias", 96), drawn("weight", 64, 96)]


CASES: dict[str, tuple[Any, Callable[[], list[Any]], dict[str, Any]]] = {
    "block": (partial(block, plain_attention), partial(block_inputs, torch.bfloat16), {}),
    "block_f32": (partial(block, plain_attention), partial(block_inputs, torch.float32), {}),
    "flex": (partial(block, capped_attention), partial(block_inputs, torch.float16), {}),
    "mixed": (mixed, mixed_inputs, {}),
    "dynamic": (mixed, mixed_inputs, {"dynamic": True}),
}


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def results_of(name: str) -> list[str]:
    function, make_inputs, options = CASES[name]
    inputs = make_inputs()
    y = torch.compile(function, fullgraph=True, options=WITHOUT_CUBLAS, **options)(*inputs)
    y.backward(drawn("gradient", *y.shape, dtype=y.dtype).detach())
    results = (x.detach().cpu().contiguous() for x in [y, *(x.grad for x in inputs)])
    return [digest(x.view(torch.uint8).numpy().tobytes()) for x in results]


def train_model(name: str) -> list[str]:
    import transformers

    sizes = {"hidden_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"num_key_value_heads": 2, "intermediate_size": 256, "vocab_size": 500}
    config = transformers.AutoConfig.for_model(name, pad_token_id=0, **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config).to("cuda", torch.bfloat16)
    tokens = torch.arange(2 * 40, device="cuda").view(2, 40)
    torch.compile(model)(tokens, labels=tokens, use_cache=False).loss.backward()
    return []


def run(name: str) -> dict[str, list[str]]:
    """The digests of a case's results, and of each kernel's source with its configuration."""
    torch.compiler.reset()
    with (
        fresh_cache(),
        mock.patch.object(triton, "compile", wraps=triton.compile) as compile_kernel,
    ):
        results = results_of(name) if name in CASES else train_model(name)
    kernels = set()
    for (source,), settings in compile_kernel.call_args_list:
        chosen = [settings["options"][key] for key in ("num_warps", "num_stages")]
        text = repr([source.fn.src, source.signature, source.constants, source.attrs, chosen])
        # A name tells where the kernel comes from, and its place among the others.
        kernels.add(digest(text.replace(source.name, "").encode()))
    return {"results": results, "kernels": sorted(kernels)}


@triton.jit  # type: ignore[untyped-decorator]
def sines(x, BLOCK: tl.constexpr):  # type: ignore[no-untyped-def]
    tl.store(x + tl.arange(0, BLOCK), tl.cumsum(tl.sin(tl.load(x + tl.arange(0, BLOCK)))))


def surroundings() -> dict[str, Any]:
    """What PyTorch and Triton say of the card, and of kernels that take few and many registers."""
    kernels = [
        sines.warmup(torch.float32, size, grid=(1,), num_warps=warps, maxnreg=most)
        for size, warps, most in [(128, 4, None), (2048, 2, None), (2048, 2, 32), (4096, 1, None)]
    ]
    for kernel in kernels:
        kernel._init_handles()
    card = torch.cuda.get_device_properties()
    names = [name for name in dir(card) if not name.startswith(("_", "pci", "uuid"))]
    return {
        "torch": {name: getattr(card, name) for name in names},
        "triton": triton.runtime.driver.active.utils.get_device_properties(0),
        "kernels": [[x.n_regs, x.n_spills, x.n_max_threads] for x in kernels],
    }


def main(command: str, file: str, *names: str) -> int:
    path = Path(file)
    if command == "record":
        with mufu.torch.first_choices():
            cases = {name: run(name) for name in names or CASES}
        path.write_text(json.dumps({"surroundings": surroundings(), "cases": cases}, indent=1))
        return 0
    cases, misses = json.loads(path.read_text())["cases"], 0
    for name in names or cases:
        with mufu.torch.cuda() as launches:
            ours, theirs = run(name), cases[name]
        same = len(set(ours["kernels"]) & set(theirs["kernels"]))
        equal = sum(a == b for a, b in zip(ours["results"], theirs["results"], strict=True))
        print(f"{name}: {same} of {len(theirs['kernels'])} kernels are the same, with ", end="")
        print(f"{len(ours['kernels']) - same} others; ", end="")
        print(f"{equal} of {len(theirs['results'])} results; {launches}")
        misses += ours["results"] != theirs["results"] or same < len(theirs["kernels"])
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
