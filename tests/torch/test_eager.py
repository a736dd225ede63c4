"""Code for `device="cuda"`, within `mufu.torch.cuda()`."""

import copy
import io
import threading

import pytest
import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import nn
from torch._subclasses import FakeTensorMode
from torch.cuda import is_available
from torch.utils.checkpoint import checkpoint
from triton.testing import do_bench

import mufu

CARD = torch.device("cuda", 0)


@pytest.fixture
def launches():
    with mufu.torch.cuda() as launches:
        yield launches


@triton.jit
def exponential(x, y, BLOCK: tl.constexpr):
    tl.store(y + tl.arange(0, BLOCK), tl.exp2(tl.load(x + tl.arange(0, BLOCK))))


def exp2(x):
    assert x.is_cuda
    y = torch.empty_like(x)
    exponential[(1,)](x, y, x.numel())
    return y


@pytest.mark.parametrize(
    "make",
    [
        lambda x: x.cuda(),
        lambda x: x.to("cuda:0", torch.half, non_blocking=True),
        lambda x: x.to(device=0),
        lambda x: x.to(torch.ones(1, device=CARD)),
        lambda x: x.type_as(torch.ones(1, device="cuda")),
        lambda x: x.type("torch.cuda.FloatTensor"),
        lambda x: x.pin_memory().cuda()[1:].T,
        lambda x: torch.as_tensor(x, device="cuda"),
        lambda x: torch.as_tensor(x.numpy(), device="cuda"),
        lambda x: torch.tensor([1, 2], device="cuda"),
        lambda x: torch.tensor([1, 2], device="cuda").new_tensor([3]),
        lambda x: torch.zeros_like(x, device="cuda"),
        lambda x: x.cuda().new(2, 3),
        lambda x: x.cuda().new([2, 3]),
        lambda x: nn.Linear(2, 2).to(x.cuda()).bias,
        lambda x: F.one_hot(torch.arange(3, device="cuda")),
        lambda x: torch.cat([x.cuda(), x.cuda()]).sort().indices,
        lambda x: torch.tensor(2.0) * x.cuda(),
        lambda x: x.cuda().to_sparse().to_dense(),
        lambda x: torch.vmap(lambda row: row * torch.ones(3, device=row.device))(x.cuda()),
        lambda x: copy.deepcopy(nn.Linear(2, 2).cuda()).weight,
        lambda x: copy.deepcopy(x.cuda()),
        lambda x: nn.Linear(2, 2, device="meta").to_empty(device="cuda").bias,
    ],
)
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_a_tensor_goes_to_the_card_and_its_source_stays(launches, make, mode):
    with mode():
        host = torch.ones(2, 3)
        made = make(host)
        assert (made.device, made.is_cuda, made.is_cpu, made.get_device()) == (CARD, True, False, 0)
        assert made.cuda() is made
        assert made.cpu().device.type == "cpu"
        made.detach().zero_()
        assert host.device.type == "cpu"
        assert host.sum() == 6


def test_the_host_and_the_card_differ_as_they_would(launches):
    card, host = torch.ones(2, device="cuda"), torch.zeros(2)
    assert not host.copy_(card).is_cuda
    assert not host.fill_(card[0]).is_cuda
    (number := torch.tensor(2.0, requires_grad=True)).mul(card).sum().backward()
    assert not number.grad.is_cuda
    assert not nn.utils.rnn.pack_padded_sequence(card[:, None], [2]).batch_sizes.is_cuda
    assert type("Own", (torch.Tensor,), {})(card).is_cuda
    assert not host.view_as(card).is_cuda
    assert not torch.ones_like(card, device="cpu").is_cuda
    assert repr(card.half()) == "tensor([1., 1.], device='cuda:0', dtype=torch.float16)"
    assert card.type() == "torch.cuda.FloatTensor"
    with pytest.raises(TypeError, match=r"Use Tensor.cpu\(\)"):
        card.numpy()
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        host.to("cuda:1")
    with pytest.raises(NotImplementedError, match="a CUDA graph is not modelled"):
        torch.cuda.CUDAGraph()
    with torch.device("cuda"):
        assert nn.Linear(2, 2).weight.is_cuda
        assert not torch.ones(1, device="cpu").is_cuda
    torch.save([card, host], file := io.BytesIO())
    for place, expected in [(None, [True, False]), ("cpu", [False] * 2), (CARD, [True] * 2)]:
        loaded = torch.load(io.BytesIO(file.getvalue()), map_location=place)
        assert [tensor.is_cuda for tensor in loaded] == expected


class Power(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return exp2(x), x.clone()

    @staticmethod
    def backward(context, gradient, unused):
        assert gradient.is_cuda
        assert unused.is_cuda
        return gradient * exp2(context.saved_tensors[0]) + torch.zeros(1, device="cuda")


@pytest.mark.parametrize("is_reentrant", [False, True])
def test_autograd_runs_kernels_and_returns_each_gradient_to_its_place(launches, is_reentrant):
    host = torch.full((4,), 3.0, requires_grad=True)
    checkpoint(
        lambda x: Power.apply(x)[0], host.cuda(), use_reentrant=is_reentrant
    ).sum().backward()
    assert (host.grad.tolist(), host.grad.is_cuda) == ([8.0] * 4, False)
    card = torch.tensor([1.0, 2.0], device="cuda", requires_grad=True)
    assert card.is_leaf
    assert torch.autograd.grad(Power.apply(card)[0].cpu().sum(), card)[0].is_cuda
    assert launches.kernels == {"exponential": 5}


def test_a_step_of_training_runs(launches):
    model = nn.Sequential(
        nn.Conv1d(4, 4, 1), nn.BatchNorm1d(4), nn.TransformerEncoderLayer(8, 2, 8)
    )
    optimizer, scaler = torch.optim.AdamW(model.cuda().parameters()), torch.GradScaler(init_scale=2)
    before = model[0].weight.clone()
    data = torch.utils.data.DataLoader(torch.randn(2, 4, 8), 2, pin_memory=True)
    with torch.autocast("cuda"):
        loss = model(next(iter(data)).cuda()).pow(3).mean()
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    assert not torch.equal(model[0].weight, before)
    assert optimizer.state[model[0].weight]["exp_avg"].is_cuda


def test_a_custom_operator_runs_its_code_for_the_card(launches):
    operator = torch.library.custom_op(
        "tests::exp2", exp2, mutates_args=(), device_types="cuda", schema="(Tensor x) -> Tensor"
    )
    assert operator(torch.ones(2, device="cuda")).tolist() == [2, 2]
    assert (len(launches), launches.operators) == (1, {"ones": 1})


@pytest.mark.parametrize(
    "call",
    [
        lambda narrow, wide: wide @ wide,
        lambda narrow, wide: F.linear(wide, narrow),
        lambda narrow, wide: torch.einsum("ab,bc", wide, wide),
        lambda narrow, wide: F.conv1d(wide, wide[..., None]),
        lambda narrow, wide: narrow.softmax(0),
        lambda narrow, wide: narrow.softmax(0, dtype=torch.bfloat16),
        lambda narrow, wide: narrow.sum(),
        lambda narrow, wide: narrow.norm(),
        lambda narrow, wide: narrow.mean(),
        lambda narrow, wide: narrow.exp(),
        lambda narrow, wide: narrow.clone().exp_(),
        lambda narrow, wide: narrow**2,
        lambda narrow, wide: narrow.square(),
        lambda narrow, wide: F.gumbel_softmax(narrow),
        lambda narrow, wide: wide.matrix_power(2),
        lambda narrow, wide: 1 / narrow,
        lambda narrow, wide: F.layer_norm(narrow, [4], wide[0]),
        lambda narrow, wide: F.rms_norm(narrow, [4]),
        lambda narrow, wide: F.normalize(narrow),
        lambda narrow, wide: F.gelu(narrow),
        lambda narrow, wide: F.cross_entropy(narrow, wide[0].long()),
        lambda narrow, wide: torch.addcmul(narrow, narrow, wide),
    ],
)
def test_autocast_gives_the_type_that_pytorch_gives_for_a_card(launches, call):
    def result_type():
        operands = (torch.ones(4, 4, dtype=x, device="cuda") for x in (torch.half, torch.float))
        with torch.autocast("cuda"):
            return call(*operands).dtype

    # PyTorch applies its own rules to fake tensors.
    with FakeTensorMode():
        expected = result_type()
    assert result_type() == expected


def test_the_card_has_its_own_random_numbers(launches):
    torch.manual_seed(1)
    alone = torch.rand(4)
    torch.manual_seed(1)
    state, first = torch.cuda.get_rng_state(), torch.rand(4, device="cuda")
    assert torch.equal(torch.rand(4), alone)
    assert not torch.equal(first.cpu(), alone)
    assert torch.cuda.initial_seed() == 1
    assert not torch.equal(torch.rand(4, device="cuda"), first)
    torch.cuda.set_rng_state(state)
    assert torch.equal(torch.rand(4, device="cuda"), first)
    generator = torch.Generator("cuda").manual_seed(1)
    assert isinstance(generator, torch.Generator)
    assert generator.device == CARD
    assert torch.equal(torch.rand(4, device="cuda", generator=generator), first)


def test_streams_and_events_work_and_a_time_comes_with_a_warning(launches):
    stream, start = torch.cuda.Stream(), torch.cuda.Event(enable_timing=True)
    start.record()
    with torch.cuda.stream(stream), torch.cuda.device("cuda"), torch.cuda.nvtx.range("work"):
        assert torch.cuda.current_stream() == stream
        end = stream.record_event()
    assert torch.cuda.current_stream() == torch.cuda.default_stream() != stream
    torch.cuda.synchronize()
    with pytest.warns(UserWarning, match="means nothing"):
        assert start.elapsed_time(end) > 0
    with pytest.warns(UserWarning, match="means nothing"):
        times = do_bench(lambda: exp2(torch.ones(2, device="cuda")), quantiles=[0.2, 0.8])
    assert (len(times), len(launches)) == (2, 1)


def test_the_card_is_that_of_the_target():
    with mufu.torch.cuda(80):
        driver = triton.runtime.driver.active
        assert torch.cuda.get_device_capability(driver.get_current_device()) == (8, 0)
        assert driver.utils.get_device_properties(0)["multiprocessor_count"] == 108
        assert driver.get_active_torch_device() == CARD
        assert torch.accelerator.current_accelerator().type == "cuda"
        assert torch.cuda.max_memory_allocated() == 0
        assert "Allocated memory" in torch.cuda.memory_summary()
        with mufu.torch.cuda():
            assert "H100" in torch.cuda.get_device_name()
        assert (
            ".target sm_80" in exponential.warmup(torch.float, torch.float, 2, grid=(1,)).asm["ptx"]
        )
    with pytest.raises(ValueError, match="must be one of"), mufu.torch.cuda(100):
        pass


def test_a_table_of_pointers_leads_to_its_tensors(launches):
    @triton.jit
    def gather(table, y):
        pointer = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
        tl.store(y + tl.program_id(0), tl.load(pointer))

    parts = [torch.arange(4.0, device="cuda")[index:] for index in (3, 1)]
    table = torch.tensor([part.data_ptr() for part in parts], device="cuda")
    gather[(2,)](table, y := torch.empty(2, device="cuda"))
    assert y.tolist() == [3, 1]


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_each_kind_of_work_is_counted_apart(launches, mode):
    x = torch.randn(4, 4, device="cuda", dtype=torch.half)
    with mode():
        exp2(F.dropout(x @ x.T + torch.ones(4).cuda(), training=False)[0]).cpu()
    assert (launches.kernels, launches.operators) == ({"exponential": 1}, {"add": 1})
    assert (launches.random, launches.cublas) == ({"randn": 1}, {"mm": 1})
    assert "1 kernel launch replayed" in str(launches)


def test_narrow_sums_are_rounded_once(launches):
    x = torch.ones(600, 2, dtype=torch.bfloat16, device="cuda")
    norm = nn.LayerNorm(2).to("cuda", torch.bfloat16)
    norm(x).backward(x)
    assert norm.bias.grad.tolist() == [600, 600]
    assert torch.autograd.grad(norm.bias[x[:, 0].long()].sum(), norm.bias)[0].tolist() == [0, 600]
    assert torch.mm(x.T[:, :257], x[:257], out_dtype=torch.float32)[0, 0] == 257


def test_a_product_in_fp8_takes_scales_by_rows(launches):
    x = torch.ones(16, 16, device="cuda").to(torch.float8_e4m3fn)
    scales = torch.arange(16.0, device="cuda")
    y = torch._scaled_mm(x, x.T, scales[:, None], scales[None], out_dtype=torch.bfloat16)
    assert (y[2, 3], y.dtype) == (96, torch.bfloat16)


def test_a_thread_can_enter_a_context_of_its_own(launches):
    def work():
        with mufu.torch.cuda():
            exp2(torch.ones(2, device="cuda"))

    (thread := threading.Thread(target=work)).start()
    thread.join()
    assert len(launches) == 1


def test_nothing_stays_patched():
    def state():
        owners = [torch, torch._C, torch.cuda, torch.Tensor, torch.autograd, triton.JITFunction]
        owners += [torch.cuda.CUDAGraph, torch.version, torch._dynamo.guards.GuardBuilder]
        modes = torch._C._len_torch_function_stack(), torch._C._len_torch_dispatch_stack()
        settings = torch._inductor.config.get_config_copy()
        return [dict(vars(x)) for x in owners], modes, settings, is_available(), do_bench.__code__

    with mufu.torch.cuda():
        pass
    before = state()
    with pytest.raises(KeyError), mufu.torch.cuda():
        assert is_available()
        raise KeyError(kept := torch.ones(2, device="cuda"))
    assert state() == before
    assert kept.numpy().tolist() == torch.Tensor([1, 1]).tolist()
