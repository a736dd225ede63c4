"""A function's errors, and a comparison of its results with a card's."""

import json
import math
import operator
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _elements, _threads
from ._catalog import op
from ._operation import Operation

_MOST_STRIDE = 1 << 24


class _Result(dict[str, Any]):
    """The fields of the command's JSON, as keys and as attributes."""

    def __init__(self, fields: str, text: str, html: str) -> None:
        super().__init__(json.loads(fields))
        self._text, self._html = text, html

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


class Accuracy(_Result):
    """One result's errors. Print it, or show it in a notebook for a table and a plot."""


class Diff(_Result):
    """How observed results differ from the model's, and what explains that."""

    @property
    def equal(self) -> bool:
        return bool(self["differences"]["count"] == 0)


def _end(value: float | str | None) -> str | None:
    """A hex float is read exactly, so that the number is rounded only once."""
    return value if value is None or isinstance(value, str) else float(value).hex()


def accuracy(
    function: str | Operation,
    start: float | str | None = None,
    stop: float | str | None = None,
    *,
    true: str | None = None,
    max_abs: float | None = None,
    max_rel: float | None = None,
    max_ulp: float | None = None,
    every: int = 1,
    threads: int | None = None,
) -> Any:
    """The function's errors from `start` to `stop`, both included; a tuple if it has two results.

    `true` is a formula for the true value; by default that is the function in exact arithmetic.
    Each `max_` limit adds to `trusted` the widest range about the function's centre that keeps it.
    `every` tries only one input in that many.
    """
    operation = function if isinstance(function, Operation) else op(function)
    limits = [max_abs, max_rel, max_ulp]
    if not all(limit is None or 0 <= limit < math.inf for limit in limits):
        raise ValueError("a limit must be a finite number, and not negative")
    if not 1 <= operator.index(every) <= _MOST_STRIDE:
        raise ValueError(f"every must be from 1 to {_MOST_STRIDE}, not {every}")
    request = {
        "start": _end(start),
        "stop": _end(stop),
        "formula": true,
        "every": every,
        "limits": limits,
    }
    count = _threads.get_num_threads() if threads is None else _threads.checked(threads)
    results = tuple(Accuracy(*views) for views in operation._native.accuracy(request, count))
    return results[0] if len(results) == 1 else results


def _observed(element: _elements.Element, values: ArrayLike) -> NDArray[Any]:
    """Results in 16 bits are widened for an f32 function, which loses nothing."""
    array = np.asarray(values)
    if element.format == "f32" and array.dtype.name in ("float16", "bfloat16"):
        return array.astype(np.float32)
    if not element.fits(array.dtype):
        raise TypeError(f"observed must hold {element.format} or its bits, not {array.dtype}")
    return array


def diff(
    function: str | Operation, *operands: ArrayLike, observed: ArrayLike | tuple[ArrayLike, ...]
) -> Diff:
    """Compares a card's results with the model's, bit for bit, and seeks any difference's cause.

    The operands are broadcast to the shape of `observed`, which is a tuple for two results.
    """
    operation = function if isinstance(function, Operation) else op(function)
    given = observed if isinstance(observed, tuple) else (observed,)
    if len(given) != operation.nout:
        raise ValueError(
            f"{operation.name} gives {operation.nout} result(s), but observed has {len(given)}"
        )
    results = [_observed(*pair) for pair in zip(operation._results, given, strict=True)]
    shape = results[0].shape
    arrays = [*operation._arrays(operands), *results]
    if np.broadcast_shapes(*(array.shape for array in arrays)) != shape:
        raise ValueError(f"observed has the shape {shape}, which is smaller than the operands'")
    words = [_elements.as_bits(array).astype(f"<u{array.itemsize}") for array in arrays]
    flat = [np.broadcast_to(array, shape).tobytes() for array in words]
    return Diff(*operation._native.diff(flat, [str(folder) for folder in sys.path]))
