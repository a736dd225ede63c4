"""Which arrays and scalars carry an operation's elements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._mufu import Native

_FLOATS = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}


def bits_dtype(native: Native) -> np.dtype[Any]:
    return np.dtype(f"u{native.size}")


def default_dtype(native: Native) -> np.dtype[Any]:
    """The dtype of a result when every operand is a Python number."""
    try:
        return np.dtype(_FLOATS[native.format])
    except (KeyError, TypeError):  # NumPy knows bfloat16 only once ml_dtypes is imported.
        return bits_dtype(native)


def is_number(value: object) -> bool:
    """Whether this is a Python number, which has no width of its own; np.float64 has."""
    return isinstance(value, (int, float)) and not isinstance(value, np.generic)


def check_dtype(native: Native, dtype: np.dtype[Any]) -> None:
    floats, bits = _FLOATS.get(native.format), bits_dtype(native).name
    if dtype.name not in (floats, bits):
        module = "ml_dtypes" if floats == "bfloat16" else "np"
        cast = f"cast values with np.asarray(x).astype({module}.{floats}), or " if floats else ""
        raise TypeError(
            f"{native.name} takes {native.format}, not {dtype}, and a silent rounding would "
            f"spoil an exact replay: {cast}pass bits as np.{bits}"
        )


def as_array(native: Native, value: Any) -> NDArray[Any]:
    """An operand as an array of a dtype that fits. Only a Python number is rounded."""
    if is_number(value):
        return np.array(native.round(value), bits_dtype(native))
    array = np.asarray(value)
    check_dtype(native, array.dtype)
    return array


def as_bits(array: NDArray[Any]) -> NDArray[Any]:
    """The same memory, as unsigned integers in the same byte order."""
    return array.view(np.dtype(f"u{array.itemsize}").newbyteorder(array.dtype.byteorder))
