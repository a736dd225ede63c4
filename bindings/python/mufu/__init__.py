"""NVIDIA's special-function unit (MUFU) in software, bit for bit.

>>> import numpy as np, mufu
>>> mufu.cuda.fast_sinf(np.float32([1, 1e-7]))
array([0.8414709, 0.       ], dtype=float32)
>>> float(mufu.op("div.full.f32")(4.6875, 0.9375))
5.000000476837158
"""

from . import cuda, ptx, sass, triton
from . import torch as torch  # It stays out of `__all__`, where it would hide PyTorch.
from ._analysis import Accuracy, Diff, accuracy, diff
from ._catalog import backend, op, ops
from ._device import address, set_malloc_heap_size
from ._explain import Explanation, explain
from ._kernel import RawKernel
from ._module import RawModule
from ._mufu import __version__
from ._operation import Operation
from ._tensor_map import TensorMap
from ._threads import get_num_threads, set_num_threads
from ._warnings import KernelWarning

__all__ = [
    "Accuracy",
    "Diff",
    "Explanation",
    "KernelWarning",
    "Operation",
    "RawKernel",
    "RawModule",
    "TensorMap",
    "__version__",
    "accuracy",
    "address",
    "backend",
    "cuda",
    "diff",
    "explain",
    "get_num_threads",
    "op",
    "ops",
    "ptx",
    "sass",
    "set_malloc_heap_size",
    "set_num_threads",
    "triton",
]
