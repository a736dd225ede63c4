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


def fits(native: Native, dtype: np.dtype[Any]) -> bool:
    return dtype.name in (_FLOATS.get(native.format), bits_dtype(native).name)


def _check_operand(native: Native, dtype: np.dtype[Any]) -> None:
    if not fits(native, dtype):
        floats, bits = _FLOATS.get(native.format), bits_dtype(native).name
        module = "ml_dtypes" if floats == "bfloat16" else "np"
        cast = f"cast values with np.asarray(x).astype({module}.{floats}), or " if floats else ""
        raise TypeError(
            f"{native.name} takes {native.format}, not {dtype}, and a silent rounding would "
            f"spoil an exact replay: {cast}pass bits as np.{bits}"
        )


def _as_float(native: Native, number: float) -> float:
    """For a narrower format, a long int is cut with a sticky bit, so that it is rounded once."""
    if isinstance(number, float) or native.format == "f64":
        return float(number)
    dropped = max(int(number).bit_length() - 53, 0)
    kept, rest = divmod(int(number), 1 << dropped)
    return float((kept | (rest != 0)) << dropped)


def as_array(native: Native, value: Any) -> NDArray[Any]:
    """An operand as an array of a dtype that fits. Only a Python number is rounded."""
    if is_number(value):
        return np.array(native.round(_as_float(native, value)), bits_dtype(native))
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; pass x.filled() or x.data")
    array = np.asarray(value)
    _check_operand(native, array.dtype)
    return array


def as_bits(array: NDArray[Any]) -> NDArray[Any]:
    """The same memory, as unsigned integers in the same byte order."""
    return array.view(np.dtype(f"u{array.itemsize}").newbyteorder(array.dtype.byteorder))
