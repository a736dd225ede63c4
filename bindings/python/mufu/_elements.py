"""Which arrays and scalars carry an operation's elements."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._mufu import Native

_VALUES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"} | {
    f"s{bits}": f"int{bits}" for bits in (8, 16, 32, 64)
}


class Element(NamedTuple):
    """The type of an operand or a result."""

    format: str
    size: int

    @property
    def bits(self) -> np.dtype[Any]:
        return np.dtype(f"u{self.size}")

    @property
    def values(self) -> np.dtype[Any]:
        """The dtype of its values, or of its bits if there is none."""
        try:
            return np.dtype(_VALUES[self.format])
        except (KeyError, TypeError):  # NumPy knows bfloat16 only once ml_dtypes is imported.
            return self.bits

    def fits(self, dtype: np.dtype[Any]) -> bool:
        return dtype.name in (_VALUES.get(self.format), self.bits.name)

    def result_for(self, operand: "Element", given: np.dtype[Any]) -> np.dtype[Any]:
        """The dtype of this result for an operand of that dtype: bits in give bits out."""
        if self == operand:
            return given.newbyteorder("=")
        return self.values if given.name == operand.values.name else self.bits


def is_number(value: object) -> bool:
    """Whether this is a Python number, which has no width of its own; np.float64 has."""
    return isinstance(value, (int, float)) and not isinstance(value, np.generic)


def _check_operand(name: str, element: Element, dtype: np.dtype[Any]) -> None:
    if not element.fits(dtype):
        values = _VALUES.get(element.format)
        module = "ml_dtypes" if values == "bfloat16" else "np"
        cast = f"cast values with np.asarray(x).astype({module}.{values}), or " if values else ""
        raise TypeError(
            f"{name} takes {element.format}, not {dtype}, and a silent rounding would "
            f"spoil an exact replay: {cast}pass bits as np.{element.bits.name}"
        )


def _as_float(element: Element, number: float) -> float:
    """For a narrower format, a long int is cut with a sticky bit, so that it is rounded once."""
    if isinstance(number, float) or element.format == "f64":
        return float(number)
    dropped = max(int(number).bit_length() - 53, 0)
    kept, rest = divmod(int(number), 1 << dropped)
    return float((kept | (rest != 0)) << dropped)


def as_array(native: Native, operand: int, value: Any) -> NDArray[Any]:
    """An operand as an array of a dtype that fits. Only a Python number is rounded."""
    element = Element(*native.operands[operand])
    if is_number(value):
        bits = native.round(operand, _as_float(element, value))
        if bits is not None:
            return np.array(bits, element.bits)
        limits = np.iinfo(element.values)
        if not isinstance(value, int) or not limits.min <= value <= limits.max:
            raise ValueError(f"{value} is not a whole number in the range of {element.format}")
        return np.array(value, element.values)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("a masked array would lose its mask; pass x.filled() or x.data")
    array = np.asarray(value)
    _check_operand(native.name, element, array.dtype)
    return array


def as_bits(array: NDArray[Any]) -> NDArray[Any]:
    """The same memory, as unsigned integers in the same byte order."""
    return array.view(np.dtype(f"u{array.itemsize}").newbyteorder(array.dtype.byteorder))
