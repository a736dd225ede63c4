"""An operation that behaves as a NumPy ufunc does."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _elements, _threads
from ._mufu import Native

# Elements that are gathered at once from arrays that are not contiguous.
_BUFFER = 1 << 20


# The function that makes an operation again, and its arguments.
Recipe = tuple[Callable[..., "Operation"], tuple[Any, ...]]


class Operation:
    """An instruction, an intrinsic or a replayed function. Call it with its operands.

    A replayed function has its `ptx`, the `compiler` and the `options` that made that, and the
    `places` at which the assembler decides its bits. `assembler` says whether those were read or
    predicted, and which are open.
    """

    def __init__(self, native: Native, recipe: Recipe) -> None:
        self._native = native
        self._recipe = recipe
        self._operands = [_elements.Element(*each) for each in native.operands]
        self._results = [_elements.Element(*each) for each in native.results]
        self.name = native.name
        self.aliases = tuple(native.aliases)
        self.format = self._results[0].format
        self.sass = native.sass
        identity = json.loads(native.identity)
        self.ptx = native.ptx
        self.compiler: str | None = identity.get("compiler")
        self.options: tuple[str, ...] = tuple(identity.get("flags", ()))
        self.places: list[dict[str, Any]] = identity.get("places", [])
        self.assembler: dict[str, Any] | None = identity.get("assembler")
        self.checked_on_a_card: bool = identity["checked_on_a_card"]
        self.nin, self.nout = len(self._operands), len(self._results)
        self.__name__ = native.identifier
        self.__doc__ = f"{native.name}: {native.summary}"

    def __repr__(self) -> str:
        return f"mufu.op({', '.join(map(repr, self._recipe[1]))})"

    def __reduce__(self) -> Recipe:
        return self._recipe

    def __call__(
        self,
        *operands: ArrayLike,
        out: NDArray[Any] | tuple[NDArray[Any] | None, ...] | None = None,
        threads: int | None = None,
    ) -> Any:
        """The GPU's results, broadcast over the operands; a tuple if there are two.

        Unsigned integers are bits. A new result has the dtype of the first operand that is not a
        Python number. `out` may be an operand.
        """
        arrays = self._arrays(operands)
        outs = out if isinstance(out, tuple) else (None,) * self.nout if out is None else (out,)
        if len(outs) != self.nout:
            raise ValueError(f"{self.name} gives {self.nout} result(s), but out has {len(outs)}")
        for given, element in zip(outs, self._results, strict=True):
            if given is not None:
                if not isinstance(given, np.ndarray):
                    raise TypeError("out must be a NumPy array; for a tensor, pass tensor.numpy()")
                if not element.fits(given.dtype):
                    raise TypeError(
                        f"out must hold {element.format} or its bits, not {given.dtype}"
                    )

        count = _threads.get_num_threads() if threads is None else _threads.checked(threads)
        written = self._evaluate(arrays, outs, count)
        lead = next((i for i, x in enumerate(operands) if not _elements.is_number(x)), None)
        dtypes = (
            y.values if lead is None else y.result_for(self._operands[lead], arrays[lead].dtype)
            for y in self._results
        )
        results = tuple(
            bits.view(dtype)[()] if given is None else given
            for bits, dtype, given in zip(written, dtypes, outs, strict=True)
        )
        return results[0] if self.nout == 1 else results

    def _arrays(self, operands: Sequence[ArrayLike]) -> list[NDArray[Any]]:
        if len(operands) != self.nin:
            raise TypeError(f"{self.name} takes {self.nin} operand(s), not {len(operands)}")
        return [_elements.as_array(self._native, i, operand) for i, operand in enumerate(operands)]

    def _evaluate(
        self, arrays: list[NDArray[Any]], outs: Sequence[NDArray[Any] | None], threads: int
    ) -> Sequence[NDArray[Any]]:
        """NumPy's iterator broadcasts, allocates, swaps bytes and copies what overlaps."""
        reading: Any = ["readonly", "overlap_assume_elementwise"]
        writing: Any = ["writeonly", "allocate", "no_broadcast", "overlap_assume_elementwise"]
        iterator = np.nditer(
            [None if array is None else _elements.as_bits(array) for array in [*arrays, *outs]],
            flags=["external_loop", "buffered", "grow_inner", "zerosize_ok", "copy_if_overlap"],
            op_flags=[reading] * self.nin + [writing] * self.nout,
            op_dtypes=[element.bits for element in self._operands + self._results],
            buffersize=_BUFFER,
        )
        with iterator:
            for chunks in iterator:
                dense = [np.ascontiguousarray(chunk) for chunk in chunks]
                self._native.map(dense[: self.nin], dense[self.nin :], threads)
                for chunk, result in zip(chunks[self.nin :], dense[self.nin :], strict=True):
                    if not chunk.flags.c_contiguous:
                        chunk[...] = result
            return iterator.operands[self.nin :]
