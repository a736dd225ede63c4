"""`torch.compile` within `mufu.torch.cuda()`."""

import importlib
import json
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl

import mufu

ROOT = Path(__file__).parents[2]
RECORD = json.loads((ROOT / "tests/data/torch/compiled.json").read_text())


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("compiled_blocks")


@pytest.mark.parametrize(("name", "copies_of_constants"), [("block", 0), ("mixed", 1)])
def test_the_kernels_and_the_bytes_are_the_cards(scripts, name, copies_of_constants):
    with mufu.torch.cuda() as launches:
        ours, theirs = scripts.run(name), RECORD["cases"][name]
    assert ours["results"] == theirs["results"]
    assert set(ours["kernels"]) >= set(theirs["kernels"])
    assert len(ours["kernels"]) == len(theirs["kernels"]) + copies_of_constants
    assert not launches.operators + launches.cublas


def test_what_a_kernel_takes_is_what_the_card_says(scripts):
    with mufu.torch.cuda():
        assert scripts.surroundings() == RECORD["surroundings"]


def test_code_for_the_host_or_another_card_is_not_taken_for_this_ones():
    places = []

    def noting(graph, inputs):
        places.append(next(iter(graph.graph.nodes)).meta["example_value"].device.type)
        return graph

    function = torch.compile(lambda x: x + 1, backend=noting)
    function(torch.ones(2))
    with mufu.torch.cuda():
        for _ in range(2):
            assert not function(torch.ones(2)).is_cuda
            assert function(torch.ones(2, device="cuda")).is_cuda
    with mufu.torch.cuda(80):
        function(torch.ones(2, device="cuda"))
    assert places == ["cpu", "cpu", "cuda", "cuda"]


def test_a_graph_can_make_constants_on_the_card():
    def function(x):
        return torch.where(x > 0, torch.tensor(3.0, device=x.device) * 2, x.new_tensor([4, 5]))

    with mufu.torch.cuda():
        assert torch.compile(function)(torch.tensor([1.0, 0], device="cuda")).tolist() == [6, 5]


@triton.autotune([triton.Config({"BLOCK": size}) for size in (32, 64)], [])
@triton.jit
def block_size(y, BLOCK: tl.constexpr):
    tl.store(y, BLOCK)


def test_a_users_kernel_runs_inside_a_graph_and_after_a_break():
    @torch.compiler.disable(recursive=False)
    def uncompiled(x):
        block_size[(1,)](x)
        return x

    @torch.compile(mode="reduce-overhead")
    def function(x):
        block_size[(1,)](y := torch.empty_like(x))
        return y + uncompiled(x)

    for config, expected in [(1, 128), (0, 64)]:
        with mufu.torch.cuda(config=config) as launches:
            assert function(torch.zeros(1, device="cuda")).item() == expected
        assert len(launches) == 3


@pytest.mark.parametrize(("dtype", "heads"), [(torch.half, 2), (torch.float, 4)])
def test_attention_stays_one_call_of_a_library(dtype, heads):
    def attend(q, k, v, mask):
        masked = F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True)
        return F.scaled_dot_product_attention(masked, k, v, is_causal=True, enable_gqa=True)

    with mufu.torch.cuda() as launches:
        torch.manual_seed(0)
        options = {"device": "cuda", "dtype": dtype, "requires_grad": True}
        inputs = [torch.randn(2, count, 9, 8, **options) for count in (4, heads, heads)]
        mask = torch.rand(9, 9, device="cuda") > 0.3
        results = [call(*inputs, mask) for call in (torch.compile(attend), attend)]
        gradients = [torch.autograd.grad(y, inputs, inputs[0]) for y in results]
        tolerance = 16 * torch.finfo(dtype).eps
        torch.testing.assert_close(
            *zip(results, gradients, strict=True), atol=tolerance, rtol=tolerance
        )
    assert not any("softmax" in name for name in launches.kernels)


def test_dropout_in_attention_draws_from_the_cards_generator():
    attend = torch.compile(lambda x: F.scaled_dot_product_attention(x, x, x, dropout_p=0.5))
    with mufu.torch.cuda():
        x, results = torch.randn(1, 2, 8, 8, device="cuda"), []
        for _ in range(2):
            torch.cuda.manual_seed(1)
            hosts_state = torch.get_rng_state()
            results.append(attend(x))
            assert torch.equal(torch.get_rng_state(), hosts_state)
        assert torch.equal(*results)
        assert not torch.equal(attend(x), results[0])
