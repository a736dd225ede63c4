"""From Python's values to the bytes and the addresses that a kernel takes."""

import ctypes
import math
from typing import Any, NamedTuple

import numpy as np

from . import _allocations, _mufu
from ._allocations import View
from ._tensor_map import TensorMap

_FLOATS = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}


class Parameter(NamedTuple):
    """The `kind` is a float's type, bool, int, pointer or structure. PTX may tell no more than
    "int or pointer", or "bits"."""

    kind: str
    size: int
    description: str

    @property
    def takes_an_address(self) -> bool:
        return self.size == 8 and self.kind in ("pointer", "int or pointer", "bits")


def passed(index: int, value: Any, parameter: Parameter) -> bytes | View:
    takes = f"the kernel takes {parameter.description} as argument {index}"
    if isinstance(value, bytes | View):
        return value
    if isinstance(value, TensorMap):
        return _allocations.view_of(value.array)
    if value is None and parameter.takes_an_address:
        return bytes(8)
    if _allocations.is_array(value):
        array = _allocations.as_known_array(value)
        if not parameter.takes_an_address:
            return _array_by_value(array, parameter, takes)
        if array.ndim == 0 and parameter.kind != "pointer":
            raise TypeError(
                f"{takes}, and its PTX does not say whether that is a pointer; "
                "pass x.item() for the value, or x.reshape(1) for the address"
            )
        return _allocations.view_of(value)
    return _scalar(value, parameter, takes)


def _array_by_value(array: Any, parameter: Parameter, takes: str) -> bytes:
    view = _allocations.view_of(array)
    lowest, run, gaps = view.elements
    if parameter.kind == "structure" and run == parameter.size == array.nbytes and not gaps:
        return (
            array.tobytes("A") if isinstance(array, np.ndarray) else ctypes.string_at(lowest, run)
        )
    if math.prod(array.shape) != 1:
        raise TypeError(f"{takes}, not an array of {array.nbytes} bytes")
    element = array.reshape(())[()] if isinstance(array, np.ndarray) else array.item()
    return _scalar(element, parameter, takes)


def _scalar(value: Any, parameter: Parameter, takes: str) -> bytes:
    kind, size, _ = parameter
    is_whole = isinstance(value, int | np.integer | np.bool_)
    if isinstance(value, np.generic) and value.nbytes == size and _is_as_declared(value, kind):
        return value.tobytes()
    # ml_dtypes' floats are none of NumPy's floating types.
    is_float = isinstance(value, float | np.floating) or type(value).__module__ == "ml_dtypes"
    if kind in _FLOATS and (is_whole or is_float):
        return _rounded(int(value) if is_whole else float(value), kind)
    # Two bytes of no known type are as often a half as a short.
    is_open = kind == "bits" and size != 2
    if is_whole and (kind in ("bool", "int", "pointer", "int or pointer") or is_open):
        least, end = (0, 2) if kind == "bool" else (-(1 << 8 * size - 1), 1 << 8 * size)
        if not least <= int(value) < end:
            raise OverflowError(f"{takes}, which cannot hold {value}")
        return (int(value) % (1 << 8 * size)).to_bytes(size, "little")
    if type(value) is float and is_open and size in (4, 8):
        return _rounded(value, f"f{8 * size}")
    if type(value) is complex and kind == "structure" and size in (8, 16):
        return np.array(value, f"c{size}").tobytes()
    advice = "; pass a NumPy scalar of that size" if kind in ("structure", "bits") else ""
    raise TypeError(f"{takes}, not a {type(value).__name__}{advice}")


def _is_as_declared(value: np.generic, kind: str) -> bool:
    """Whether its bytes go as they are. A uint16 stands for the bits of a 16-bit float."""
    if kind in _FLOATS:
        return value.dtype.name in (_FLOATS[kind], "uint16")
    return kind in ("structure", "bits")


def _rounded(number: float, kind: str) -> bytes:
    if isinstance(number, float) and math.isnan(number):
        # A NaN keeps its sign and its payload's top bits, which its text has not.
        return (
            np.float32(number).tobytes()[2:]
            if kind == "bf16"
            else np.array(number, _FLOATS[kind]).tobytes()
        )
    return _mufu.rounded(number.hex() if isinstance(number, float) else str(number), kind)
