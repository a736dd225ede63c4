"""One evaluation, stage by stage."""

import json
from typing import Any

from numpy.typing import ArrayLike

from . import _elements
from ._catalog import op
from ._operation import Operation


class Explanation(list[dict[str, Any]]):
    """The stages in order, each with its `stage`, its `text` and its numbers. Print it to read it.

    `results` has each result, its true value, and the parts of its error. `places` are those at
    which the assembler decided the bits, and `assembler` says how they are known.
    """

    def __init__(self, fields: dict[str, Any], text: str) -> None:
        super().__init__(fields["stages"])
        self.operation: str = fields["operation"]
        self.operands: list[dict[str, str]] = fields["operands"]
        self.results: list[dict[str, Any]] = fields["results"]
        self.places: list[dict[str, Any]] = fields.get("places", [])
        self.assembler: dict[str, Any] | None = fields.get("assembler")
        self._text = text

    def __str__(self) -> str:
        return self._text


def explain(name: str | Operation, *operands: ArrayLike) -> Explanation:
    """Walks one value for each operand through an operation, or the one with this name."""
    operation = name if isinstance(name, Operation) else op(name)
    arrays = operation._arrays(operands)
    if any(array.size != 1 for array in arrays):
        raise ValueError("explain takes one value for each operand")
    fields, text = operation._native.explain([_elements.as_bits(array).item() for array in arrays])
    return Explanation(json.loads(fields), text)
