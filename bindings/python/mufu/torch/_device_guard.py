"""The part of PyTorch's C++ that makes a device the current one, which even a fake tensor needs.

PyTorch has an idle guard for CUDA, and puts it in place of one that counts no cards. A build for
the CPU has none to replace, and aborts at the first fake tensor that needs a gradient. So it is
given one that counts no cards, for PyTorch to replace.
"""

import contextlib
import ctypes

import torch

# The guards are an array, by the type of device.
_REGISTRY = "_ZN3c104impl26device_guard_impl_registryE"
_CUDA = 1

# A C++ object is the address of its table of methods. Each of these methods gives 0.
_ZERO = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)
_METHODS = (type(_ZERO) * 64)(*[_ZERO] * 64)
_COUNTS_NO_CARDS = ctypes.c_void_p(ctypes.addressof(_METHODS))


def provide(patches: contextlib.ExitStack) -> None:
    guards = (ctypes.c_void_p * (_CUDA + 1)).in_dll(ctypes.CDLL(torch._C.__file__), _REGISTRY)
    patches.callback(guards.__setitem__, _CUDA, guards[_CUDA])
    guards[_CUDA] = guards[_CUDA] or ctypes.addressof(_COUNTS_NO_CARDS)
    torch._C._ensureCUDADeviceGuardSet()
    if guards[_CUDA] == ctypes.addressof(_COUNTS_NO_CARDS):
        raise AttributeError("it has no idle guard for CUDA")
